#pragma once

// In a Reshape's target, 0 copies the input's size, unless `allowzero` of opset 14 is set. So a
// computed target goes wrong on an empty tensor.

#include "conversion.h"

namespace onnx_surgeon::opset {

/// Whether `target` gives one result whether or not its zeros copy from `from`.
bool is_same_if_zeros_copy(const Inference& facts, const std::optional<Shape>& from,
                           const std::optional<Shape>& target);

/// `value` in a form from which a Reshape to `target` can copy its zeros.
Value with_zeros_to_copy(Conversion& conversion, Value value, Value target);

}  // namespace onnx_surgeon::opset
