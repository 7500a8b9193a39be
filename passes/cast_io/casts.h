#pragma once

// Changing the element type of one input or output, with as few Casts as will do.

#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::casting {

/// Bool, an integer of 8 to 64 bits, or a float of 16 to 64 bits.
bool is_plain(DataType dtype);
/// Whether every number of the plain type `narrow` is also one of `wide`.
bool holds_all(DataType wide, DataType narrow);
/// Whether both are integers, or both floats.
bool are_akin(DataType a, DataType b);

/// Declares `input` as `dtype`. The nodes that need its old type read a Cast, and the result says
/// whether there are any.
bool cast_input(Value input, DataType dtype);

/// What `output` as `dtype` is best cast from: itself, or what it was cast from.
Value source_for(const Inference& facts, Value output, DataType dtype);

}  // namespace onnx_surgeon::casting
