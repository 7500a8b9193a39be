#pragma once

// Element types.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "onnx_surgeon/export.h"

namespace onnx_surgeon {

/// Element types, numbered as in ONNX. Numbers newer than this list pass through unchanged.
enum class DataType : std::int32_t {
  undefined = 0,
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  uint16 = 4,
  int16 = 5,
  int32 = 6,
  int64 = 7,
  string = 8,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  complex64 = 14,
  complex128 = 15,
  bfloat16 = 16,
  float8e4m3fn = 17,
  float8e4m3fnuz = 18,
  float8e5m2 = 19,
  float8e5m2fnuz = 20,
  uint4 = 21,
  int4 = 22,
  float4e2m1 = 23,
  float8e8m0 = 24,
  uint2 = 25,
  int2 = 26,
  float6e2m3 = 27,
  float6e3m2 = 28,
};

/// NumPy's spelling: "float32", "int64", "bool".
ONNX_SURGEON_API std::string to_string(DataType dtype);
/// The reverse; nullopt for a name that is not known.
ONNX_SURGEON_API std::optional<DataType> parse_data_type(std::string_view name);

/// Zero for strings and unknown types.
ONNX_SURGEON_API std::size_t bit_width(DataType dtype);
ONNX_SURGEON_API bool is_floating(DataType dtype);
ONNX_SURGEON_API bool is_integer(DataType dtype);

/// The element type of a C++ arithmetic type.
template <class T>
  requires std::is_arithmetic_v<T> && (sizeof(T) <= 8)
constexpr DataType data_type_of() {
  using enum DataType;
  constexpr bool is_signed = std::is_signed_v<T>;
  if constexpr (std::is_same_v<T, bool>) {
    return boolean;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? float32 : float64;
  } else if constexpr (sizeof(T) == 1) {
    return is_signed ? int8 : uint8;
  } else if constexpr (sizeof(T) == 2) {
    return is_signed ? int16 : uint16;
  } else if constexpr (sizeof(T) == 4) {
    return is_signed ? int32 : uint32;
  } else {
    return is_signed ? int64 : uint64;
  }
}

}  // namespace onnx_surgeon
