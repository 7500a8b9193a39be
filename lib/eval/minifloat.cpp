#include "eval/minifloat.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "eval/call.h"

namespace onnx_surgeon::eval {
namespace {

constexpr int double_bias = 1023;
constexpr int double_mantissa_bits = 52;

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + double_bias)
                               << double_mantissa_bits);
}

}  // namespace

const Minifloat* Minifloat::of(DataType dtype) {
  using enum Specials;
  static constexpr Minifloat e4m3fn{8, 3, 7, 0x7E, nan_is_all_ones};
  static constexpr Minifloat e4m3fnuz{8, 3, 8, 0x7F, nan_is_negative_zero};
  static constexpr Minifloat e5m2{8, 2, 15, 0x7B, ieee};
  static constexpr Minifloat e5m2fnuz{8, 2, 16, 0x7F, nan_is_negative_zero};
  static constexpr Minifloat e2m3{6, 3, 1, 0x1F, none};
  static constexpr Minifloat e3m2{6, 2, 3, 0x1F, none};
  static constexpr Minifloat e2m1{4, 1, 1, 0x7, none};
  switch (dtype) {
    case DataType::float8e4m3fn:
      return &e4m3fn;
    case DataType::float8e4m3fnuz:
      return &e4m3fnuz;
    case DataType::float8e5m2:
      return &e5m2;
    case DataType::float8e5m2fnuz:
      return &e5m2fnuz;
    case DataType::float6e2m3:
      return &e2m3;
    case DataType::float6e3m2:
      return &e3m2;
    case DataType::float4e2m1:
      return &e2m1;
    default:
      return nullptr;
  }
}

double Minifloat::decode(std::uint32_t code) const {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const std::uint32_t sign_bit = 1U << (bits - 1);
  const std::uint32_t magnitude = code & (sign_bit - 1);
  const double sign = (code & sign_bit) != 0 ? -1 : 1;
  if (specials == Specials::nan_is_negative_zero && code == sign_bit) return nan;
  if (magnitude > largest_code) {
    const bool infinite = specials == Specials::ieee && magnitude == largest_code + 1;
    return infinite ? sign * std::numeric_limits<double>::infinity() : nan;
  }
  // Subnormal numbers share the first normal exponent, without its leading one.
  const std::uint32_t exponent = std::max(magnitude >> mantissa_bits, 1U);
  const std::uint32_t significand = magnitude - ((exponent - 1) << mantissa_bits);
  return sign * significand * power_of_two(static_cast<int>(exponent) - bias - mantissa_bits);
}

std::uint32_t Minifloat::encode(double value) const {
  const std::uint32_t sign_bit = 1U << (bits - 1);
  const std::uint32_t sign = std::signbit(value) ? sign_bit : 0;
  const bool unsigned_zero = specials == Specials::nan_is_negative_zero;
  if (std::isnan(value)) {
    require(specials != Specials::none, "the result's type has no NaN");
    if (unsigned_zero) return sign_bit;
    const std::uint32_t quiet = specials == Specials::ieee ? 1U << (mantissa_bits - 1) : 0;
    return sign | (largest_code + 1) | quiet;
  }
  const double size = std::min(std::abs(value), power_of_two(bias + 3));
  const auto field = static_cast<int>(std::bit_cast<std::uint64_t>(size) >> double_mantissa_bits);
  const int exponent = std::max(field - double_bias, 1 - bias);
  // A significand that rounds up to the next power of two carries into the exponent by itself.
  const std::uint32_t magnitude =
      (static_cast<std::uint32_t>(exponent + bias - 1) << mantissa_bits) +
      static_cast<std::uint32_t>(std::rint(size * power_of_two(mantissa_bits - exponent)));
  if (magnitude > largest_code) {
    if (unsigned_zero) return sign_bit;
    return sign | (specials == Specials::none ? largest_code : largest_code + 1);
  }
  return magnitude == 0 && unsigned_zero ? 0 : sign | magnitude;
}

}  // namespace onnx_surgeon::eval
