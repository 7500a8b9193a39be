#pragma once

// ONNX's checker.

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

/// Runs ONNX's full checker, strict shape inference included, on the model as it would be saved,
/// without reading its weights. Throws `invalid_model`; the hint names a pass that mends the fault.
ONNX_SURGEON_API void check(const Model& model);

}  // namespace onnx_surgeon
