#include "ir/numeric.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "onnx_surgeon/error.h"

namespace onnx_surgeon::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's bytes are used as they are");

struct Half {
  std::uint16_t bits;
};
struct BrainFloat {
  std::uint16_t bits;
};
struct Boolean {
  std::uint8_t byte;
};

float widen(BrainFloat x) { return std::bit_cast<float>(std::uint32_t{x.bits} << 16U); }
std::uint8_t widen(Boolean x) { return x.byte != 0 ? 1 : 0; }
float widen(Half x) {
  const std::uint32_t sign = (x.bits & 0x8000U) << 16U;
  const std::uint32_t rest = x.bits & 0x7fffU;
  std::uint32_t bits = (rest << 13U) + (112U << 23U);
  if (rest < 0x400) bits = std::bit_cast<std::uint32_t>(static_cast<float>(rest) * 0x1p-24F);
  if (rest >= 0x7c00) bits = (rest << 13U) | (rest > 0x7c00 ? 0x7fc00000U : 0x7f800000U);
  return std::bit_cast<float>(sign | bits);
}
template <class T>
T widen(T x) {
  return x;
}

Half to_half(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t rest = bits & 0x7fffffffU;
  std::uint32_t result = 0x7c00;
  if (rest > 0x7f800000) {
    result = 0x7e00U | ((rest >> 13U) & 0x3ffU);
  } else if (rest < 0x38800000) {
    result = static_cast<std::uint32_t>(std::nearbyint(std::bit_cast<float>(rest) * 0x1p24F));
  } else if (rest < 0x47800000) {
    result = (rest - (112U << 23U) + 0xfffU + ((rest >> 13U) & 1U)) >> 13U;
  }
  return {static_cast<std::uint16_t>(((bits >> 16U) & 0x8000U) | result)};
}

BrainFloat to_brain_float(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t rounded =
      std::isnan(value) ? bits | 0x400000U : bits + 0x7fffU + ((bits >> 16U) & 1U);
  return {static_cast<std::uint16_t>(rounded >> 16U)};
}

/// Rounds to odd, after which a second rounding to fewer bits is still correct.
float to_float_for_narrowing(double value) {
  const auto near = static_cast<float>(value);
  auto bits = std::bit_cast<std::uint32_t>(near);
  if (std::isnan(value) || static_cast<double>(near) == value) return near;
  if (std::abs(static_cast<double>(near)) > std::abs(value)) --bits;
  return std::bit_cast<float>(bits | 1U);
}

/// Rounds a long integer to odd, for the same reason.
template <class From>
double to_double_for_narrowing(From value) {
  if constexpr (std::is_integral_v<From> && sizeof(From) == 8) {
    constexpr From low_bits = 0x7ff;
    if (std::abs(static_cast<double>(value)) >= 0x1p53 && (value & low_bits) != 0) {
      value = (value & ~low_bits) | (low_bits + 1);
    }
  }
  return static_cast<double>(value);
}

template <class To, class From>
To narrow(From value) {
  if constexpr (std::is_same_v<To, Boolean>) {
    return {static_cast<std::uint8_t>(value != 0)};
  } else if constexpr (std::is_same_v<To, Half>) {
    return to_half(to_float_for_narrowing(static_cast<double>(value)));
  } else if constexpr (std::is_same_v<To, BrainFloat>) {
    return to_brain_float(to_float_for_narrowing(to_double_for_narrowing(value)));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    return value <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(value);
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
  }
}

template <class From, class To>
void convert_each(const void* in, void* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, static_cast<const std::byte*>(in) + i * sizeof(From), sizeof(From));
    const To result = narrow<To>(widen(value));
    std::memcpy(static_cast<std::byte*>(out) + i * sizeof(To), &result, sizeof(To));
  }
}

template <class Visit>
void with_element_type(DataType dtype, const Visit& visit) {
  switch (dtype) {
      // clang-format off
    case DataType::float16: return visit(Half{});
    case DataType::bfloat16: return visit(BrainFloat{});
    case DataType::float32: return visit(float{});
    case DataType::float64: return visit(double{});
    case DataType::int8: return visit(std::int8_t{});
    case DataType::int16: return visit(std::int16_t{});
    case DataType::int32: return visit(std::int32_t{});
    case DataType::int64: return visit(std::int64_t{});
    case DataType::uint8: return visit(std::uint8_t{});
    case DataType::uint16: return visit(std::uint16_t{});
    case DataType::uint32: return visit(std::uint32_t{});
    case DataType::uint64: return visit(std::uint64_t{});
    case DataType::boolean: return visit(Boolean{});
    default: return;
      // clang-format on
  }
}

/// Goes by way of `Wide`, which holds any `from` exactly, so that 169 loops need not be compiled.
template <class Wide>
void convert_through(DataType from, const std::byte* in, DataType to, std::byte* out,
                     std::size_t count) {
  std::array<Wide, 512> wide;
  for (std::size_t at = 0; at < count; at += wide.size()) {
    const std::size_t size = std::min(wide.size(), count - at);
    with_element_type(
        from, [&]<class T>(T) { convert_each<T, Wide>(in + at * sizeof(T), wide.data(), size); });
    with_element_type(
        to, [&]<class T>(T) { convert_each<Wide, T>(wide.data(), out + at * sizeof(T), size); });
  }
}

// Each of these converts whole vectors, and returns how many elements that was.
#if defined(__x86_64__)
bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("f16c"); }

[[gnu::target("avx2,f16c")]] std::size_t narrow_vectors(const std::byte* in, std::byte* out,
                                                        std::size_t count) {
  for (std::size_t i = 0; i + 8 <= count; i += 8) {
    const __m256 wide = _mm256_loadu_ps(reinterpret_cast<const float*>(in + 4 * i));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + 2 * i),
                     _mm256_cvtps_ph(wide, _MM_FROUND_TO_NEAREST_INT));
  }
  return count / 8 * 8;
}

[[gnu::target("avx2,f16c")]] std::size_t widen_vectors(const std::byte* in, std::byte* out,
                                                       std::size_t count) {
  for (std::size_t i = 0; i + 8 <= count; i += 8) {
    const __m128i half = _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + 2 * i));
    _mm256_storeu_ps(reinterpret_cast<float*>(out + 4 * i), _mm256_cvtph_ps(half));
  }
  return count / 8 * 8;
}
bool has_half_vectors() { return has_avx2(); }
#elif defined(__aarch64__)
std::size_t narrow_vectors(const std::byte* in, std::byte* out, std::size_t count) {
  for (std::size_t i = 0; i + 4 <= count; i += 4) {
    float32x4_t wide;
    std::memcpy(&wide, in + 4 * i, sizeof wide);
    const float16x4_t half = vcvt_f16_f32(wide);
    std::memcpy(out + 2 * i, &half, sizeof half);
  }
  return count / 4 * 4;
}

std::size_t widen_vectors(const std::byte* in, std::byte* out, std::size_t count) {
  for (std::size_t i = 0; i + 4 <= count; i += 4) {
    float16x4_t half;
    std::memcpy(&half, in + 2 * i, sizeof half);
    const float32x4_t wide = vcvt_f32_f16(half);
    std::memcpy(out + 4 * i, &wide, sizeof wide);
  }
  return count / 4 * 4;
}
bool has_half_vectors() { return true; }
#else
std::size_t narrow_vectors(const std::byte*, std::byte*, std::size_t) { return 0; }
std::size_t widen_vectors(const std::byte*, std::byte*, std::size_t) { return 0; }
bool has_half_vectors() { return false; }
#endif

/// Runs `loop`, compiled for the widest vectors that this processor has.
template <class Loop>
auto vectorised(const Loop& loop) {
#if defined(__x86_64__)
  if (has_avx2()) {
    return [&]() __attribute__((target("avx2"), flatten)) { return loop(); }();
  }
#endif
  return loop();
}

}  // namespace

bool is_plain_type(DataType dtype) {
  bool plain = false;
  with_element_type(dtype, [&](auto) { plain = true; });
  return plain;
}

void multiply(float* values, std::size_t count, float factor) {
  vectorised([=] {
    for (std::size_t i = 0; i < count; ++i) values[i] *= factor;
  });
}

void multiply(float* values, const float* factors, std::size_t count) {
  vectorised([=] {
    for (std::size_t i = 0; i < count; ++i) values[i] *= factors[i];
  });
}

float largest_finite(const float* values, std::size_t count) {
  // Magnitudes are ordered as their bits are, and integer maxima vectorise where float ones do not.
  return std::bit_cast<float>(vectorised([=] {
    std::int32_t largest = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const std::int32_t bits = std::bit_cast<std::int32_t>(values[i]) & 0x7fffffff;
      largest = std::max(largest, bits & -static_cast<std::int32_t>(bits < 0x7f800000));
    }
    return largest;
  }));
}

}  // namespace onnx_surgeon::detail

namespace onnx_surgeon {

void convert_elements(DataType from, const std::byte* in, DataType to, std::byte* out,
                      std::size_t count) {
  using namespace detail;
  using enum DataType;
  if (!is_plain_type(from) || !is_plain_type(to)) {
    throw Error(ErrorCode::unsupported,
                "cannot convert " + to_string(from) + " to " + to_string(to));
  }
  if (count == 0) return;
  std::size_t done = 0;
  if (from == float32 && to == float16 && has_half_vectors()) done = narrow_vectors(in, out, count);
  if (from == float16 && to == float32 && has_half_vectors()) done = widen_vectors(in, out, count);
  in += done * bit_width(from) / 8;
  out += done * bit_width(to) / 8;
  count -= done;
  if (from == to) {
    std::memcpy(out, in, count * bit_width(from) / 8);
  } else if (is_floating(from)) {
    convert_through<double>(from, in, to, out, count);
  } else if (from == uint64) {
    convert_through<std::uint64_t>(from, in, to, out, count);
  } else {
    convert_through<std::int64_t>(from, in, to, out, count);
  }
}

}  // namespace onnx_surgeon
