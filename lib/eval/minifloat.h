#pragma once

// The floating-point types of 8 bits and fewer.

#include <cstdint>

#include "onnx_surgeon/data_type.h"

namespace onnx_surgeon::eval {

struct Minifloat {
  /// Which bit patterns are not finite numbers.
  enum class Specials { ieee, nan_is_all_ones, nan_is_negative_zero, none };

  /// Null for any other type.
  static const Minifloat* of(DataType dtype);

  double decode(std::uint32_t code) const;
  /// Rounds to nearest even. What is too large becomes infinity, or else NaN, or else the largest.
  std::uint32_t encode(double value) const;
  double largest() const { return decode(largest_code); }

  int bits;
  int mantissa_bits;
  int bias;
  std::uint32_t largest_code;
  Specials specials;
};

}  // namespace onnx_surgeon::eval
