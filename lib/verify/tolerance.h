#pragma once

#include "onnx_surgeon/compare.h"

namespace onnx_surgeon {

/// Throws on a tolerance that is negative or NaN.
void require_valid(const Tolerance& tolerance);

}  // namespace onnx_surgeon
