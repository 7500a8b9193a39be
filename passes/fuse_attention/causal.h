#pragma once

#include "mask_bounds.h"

namespace onnx_surgeon::attention {

/// Whether adding `mask` to `length` by `length` scores hides each query's later keys, and does
/// nothing else.
bool is_causal_mask(Value mask, const Dim& length, const Sizes& sizes, MaskBounds& bounds);

}  // namespace onnx_surgeon::attention
