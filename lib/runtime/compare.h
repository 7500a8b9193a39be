#pragma once

#include <string>

#include "onnx_surgeon/verify.h"

namespace onnx_surgeon::runtime {

/// Floats of different widths are compared by value; any other difference in type is a mismatch.
Comparison compare(std::string name, const Tensor& want, const Tensor& got,
                   const VerifyOptions& options);

/// How many elements are NaN.
std::size_t count_nans(const Tensor& tensor);

}  // namespace onnx_surgeon::runtime
