#pragma once

// Writing a composite operator in simpler ones of the same opset.

#include <optional>
#include <vector>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/inference.h"

namespace onnx_surgeon {

/// One value for each output of `node`, or nullopt if it has no other form. It is ONNX's own body
/// for the operator, except where that is inexact or wasteful.
ONNX_SURGEON_API std::optional<std::vector<Value>> write_out_operator(const Node& node,
                                                                      const Inference& facts,
                                                                      Builder& build);

/// Call it on each node that was written. Where a body reshapes to sizes that it has read, a 0
/// among them is a size.
ONNX_SURGEON_API void allow_computed_zeros(const Node& node, const Inference& facts);

}  // namespace onnx_surgeon
