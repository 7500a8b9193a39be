#pragma once

// Loops over runs of elements. No pointer needs to be aligned. The float32 loops are vectorised for
// the processor that they run on, and give the same bits on every one.

#include <cstddef>

#include "onnx_surgeon/raw_elements.h"

namespace onnx_surgeon::detail {

bool is_plain_type(DataType dtype);

void multiply(float* values, std::size_t count, float factor);
void multiply(float* values, const float* factors, std::size_t count);
float largest_finite(const float* values, std::size_t count);

}  // namespace onnx_surgeon::detail
