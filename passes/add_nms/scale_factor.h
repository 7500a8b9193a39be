#pragma once

#include <optional>
#include <vector>

#include "onnx_surgeon/descriptions.h"

namespace onnx_surgeon::nms {

/// The Div nodes by which `boxes` are scaled back to the original picture. There are none unless
/// those are the only way in which a side input reaches the boxes: decoding may need it too.
std::vector<Node> scale_divisions(const Graph& graph, Value boxes);

/// The side inputs that `boxes` depend on.
std::vector<Value> side_inputs_of(const Graph& graph, Value boxes);

/// What `boxes` mean, given their units before any side input acts on them. Nothing can be said if
/// they depend on side inputs, and Paddle's `scale_factor` is not among those.
std::optional<BoxDescription> description_of(Value boxes, BoxUnits units);

}  // namespace onnx_surgeon::nms
