#pragma once

#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon::nms {

/// The Div nodes by which `boxes` are scaled back to the original picture. There are none unless
/// those are the only way in which a side input reaches the boxes: decoding may need it too.
std::vector<Node> scale_divisions(const Graph& graph, Value boxes);

/// The side inputs that `boxes` depend on.
std::vector<Value> side_inputs_of(const Graph& graph, Value boxes);

}  // namespace onnx_surgeon::nms
