#include "eval/numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "eval/elements.h"
#include "eval/minifloat.h"
#include "onnx_surgeon/raw_elements.h"

namespace onnx_surgeon::eval {
namespace {

/// Kernels that need a whole tensor widened take no more than this: 2 GiB of doubles.
constexpr std::size_t max_widened = std::size_t{1} << 28;

template <class Stored, class Wide, class Convert = std::identity>
void load_as(const std::byte* cells, std::span<Wide> values, Convert convert = {}) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    Stored stored;
    std::memcpy(&stored, cells + i * sizeof stored, sizeof stored);
    values[i] = static_cast<Wide>(+convert(stored));
  }
}

template <class Stored, class Wide, class Convert = std::identity>
void store_as(std::span<const Wide> values, std::byte* cells, Convert convert = {}) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto stored = static_cast<Stored>(convert(values[i]));
    std::memcpy(cells + i * sizeof stored, &stored, sizeof stored);
  }
}

template <class Wide>
void load_integers(DataType dtype, const std::byte* cells, std::span<Wide> values) {
  using enum DataType;
  switch (dtype) {
    case int64:
      return load_as<std::int64_t>(cells, values);
    case int32:
      return load_as<std::int32_t>(cells, values);
    case int16:
      return load_as<std::int16_t>(cells, values);
    case int8:
      return load_as<std::int8_t>(cells, values);
    case uint64:
      return load_as<std::uint64_t>(cells, values);
    case uint32:
      return load_as<std::uint32_t>(cells, values);
    case uint16:
      return load_as<std::uint16_t>(cells, values);
    case uint8:
    case uint4:
    case uint2:
      return load_as<std::uint8_t>(cells, values);
    case int4:
      return load_as<std::uint8_t>(cells, values, [](int x) { return (x ^ 8) - 8; });
    case int2:
      return load_as<std::uint8_t>(cells, values, [](int x) { return (x ^ 2) - 2; });
    case boolean:
      return load_as<std::uint8_t>(cells, values, [](int x) { return x != 0; });
    default:
      refuse("it does not take elements of type " + to_string(dtype));
  }
}

template <class Wide>
void store_integers(DataType dtype, std::span<const Wide> values, std::byte* cells) {
  if (dtype == DataType::boolean) {
    return store_as<std::uint8_t>(values, cells, [](Wide x) { return x != 0; });
  }
  // Not through a double, which would round twice.
  if (dtype == DataType::float32) return store_as<float>(values, cells);
  if (!is_integer(dtype)) {
    const Reals converted(values.begin(), values.end());
    return narrow(dtype, converted, cells);
  }
  switch (bit_width(dtype)) {
    case 64:
      return store_as<std::uint64_t>(values, cells);
    case 32:
      return store_as<std::uint32_t>(values, cells);
    case 16:
      return store_as<std::uint16_t>(values, cells);
    default:
      return store_as<std::uint8_t>(values, cells);
  }
}

void store_truncated(DataType dtype, std::span<const double> values, std::byte* cells) {
  const bool is_signed = is_signed_integer(dtype);
  const auto bits = static_cast<int>(bit_width(dtype));
  const double end = std::ldexp(1.0, is_signed ? bits - 1 : bits);
  std::vector<std::uint64_t> integers(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double whole = std::trunc(values[i]);
    require(whole >= (is_signed ? -end : 0) && whole < end,
            "a value does not fit the integer type, so the result is undefined");
    require(bits >= 8 || whole == values[i], "runtimes round differently to packed integers");
    integers[i] = is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(whole))
                            : static_cast<std::uint64_t>(whole);
  }
  narrow(dtype, integers, cells);
}

template <class Wide>
std::vector<Wide> widened(const Tensor& tensor) {
  require(tensor.size() <= max_widened, "an input is too large for this operator's kernel");
  std::vector<Wide> values(tensor.size());
  widen(tensor.dtype(), ElementView(tensor).at(0), values);
  return values;
}

}  // namespace

bool is_real(DataType dtype) {
  using enum DataType;
  return dtype == float32 || dtype == float64 || dtype == float16 || dtype == bfloat16;
}

bool is_whole(DataType dtype) { return is_integer(dtype) && bit_width(dtype) >= 8; }

bool is_signed_integer(DataType dtype) {
  using enum DataType;
  return dtype == int64 || dtype == int32 || dtype == int16 || dtype == int8 || dtype == int4 ||
         dtype == int2;
}

void widen(DataType dtype, const std::byte* cells, std::span<double> values) {
  if (dtype == DataType::float32) return load_as<float>(cells, values);
  if (dtype == DataType::float64) return load_as<double>(cells, values);
  if (is_real(dtype)) {
    return convert_elements(dtype, cells, DataType::float64, std::as_writable_bytes(values).data(),
                            values.size());
  }
  if (dtype == DataType::float8e8m0) {
    return load_as<std::uint8_t>(cells, values, [](int code) {
      return code == 255 ? std::nan("") : std::ldexp(1.0, code - 127);
    });
  }
  const Minifloat* format = Minifloat::of(dtype);
  if (!format) return load_integers(dtype, cells, values);
  const auto decode = [format](std::uint32_t code) { return format->decode(code); };
  load_as<std::uint8_t>(cells, values, decode);
}

void widen(DataType dtype, const std::byte* cells, std::span<std::int64_t> values) {
  load_integers(dtype, cells, values);
}

void widen(DataType dtype, const std::byte* cells, std::span<std::uint64_t> values) {
  load_integers(dtype, cells, values);
}

void narrow(DataType dtype, std::span<const double> values, std::byte* cells) {
  // Processors give the NaN of 0 / 0 different signs.
  const auto one_nan = [](double x) {
    return std::isnan(x) ? std::numeric_limits<double>::quiet_NaN() : x;
  };
  if (dtype == DataType::float32) return store_as<float>(values, cells, one_nan);
  if (dtype == DataType::float64) return store_as<double>(values, cells, one_nan);
  if (is_real(dtype)) {
    std::vector<std::byte> wide(values.size_bytes());
    store_as<double>(values, wide.data(), one_nan);
    return convert_elements(DataType::float64, wide.data(), dtype, cells, values.size());
  }
  if (dtype == DataType::boolean) {
    return store_as<std::uint8_t>(values, cells, [](double x) { return x != 0; });
  }
  if (is_integer(dtype)) return store_truncated(dtype, values, cells);
  const Minifloat* format = Minifloat::of(dtype);
  if (!format) refuse("it cannot make elements of type " + to_string(dtype));
  const auto encode = [format](double value) { return format->encode(value); };
  store_as<std::uint8_t>(values, cells, encode);
}

void narrow(DataType dtype, std::span<const std::int64_t> values, std::byte* cells) {
  store_integers(dtype, values, cells);
}

void narrow(DataType dtype, std::span<const std::uint64_t> values, std::byte* cells) {
  store_integers(dtype, values, cells);
}

void require_fit(DataType dtype, std::span<const std::int64_t> values) {
  if (dtype == DataType::int64) return;
  const bool is_signed = is_signed_integer(dtype);
  const std::size_t shift = std::min<std::size_t>(bit_width(dtype) - (is_signed ? 1 : 0), 63);
  for (const std::int64_t value : values) {
    const std::int64_t high = value >> shift;
    require(high == 0 || (is_signed && high == -1), "an integer overflows");
  }
}

void require_ordered(std::span<const double> values) {
  for (const double value : values) require(!std::isnan(value), "runtimes order NaN differently");
}

void require_finite(std::span<const double> values) {
  for (const double value : values) {
    require(std::isfinite(value), "runtimes treat infinity and NaN differently here");
  }
}

double rounded_to(DataType dtype, double value) {
  std::array<std::byte, sizeof value> element{};
  narrow(dtype, std::span(&value, 1), element.data());
  widen(dtype, element.data(), std::span(&value, 1));
  return value;
}

Reals reals(const Tensor& tensor) {
  require(is_real(tensor.dtype()), "it takes floating-point elements");
  return widened<double>(tensor);
}

Ints wholes(const Tensor& tensor) {
  Ints values = widened<std::int64_t>(tensor);
  if (tensor.dtype() == DataType::uint64) require_fit(DataType::uint64, values);
  return values;
}

Reals as_doubles(const Tensor& tensor) {
  Reals values = widened<double>(tensor);
  if (!is_integer(tensor.dtype())) return values;
  for (const double value : values) {
    require(std::abs(value) < exact_integer_limit, "an integer is too large to compute exactly");
  }
  return values;
}

std::vector<Reals> exact_factors(const std::vector<Tensor>& tensors, double terms) {
  std::vector<Reals> factors;
  double bound = terms;
  for (const Tensor& tensor : tensors) {
    factors.push_back(as_doubles(tensor));
    if (is_real(tensor.dtype())) continue;
    double largest = 1;
    for (const double value : factors.back()) largest = std::max(largest, std::abs(value));
    bound *= largest;
    require(bound < exact_integer_limit, "an integer is too large to compute exactly");
  }
  return factors;
}

Ints order_keys(const Tensor& tensor) {
  if (!is_real(tensor.dtype())) return wholes(tensor);
  const Reals values = reals(tensor);
  require_ordered(values);
  Ints keys(values.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto magnitude = std::bit_cast<std::int64_t>(std::abs(values[i]));
    keys[i] = values[i] < 0 ? -magnitude : magnitude;
  }
  return keys;
}

Reals zeros_for(Call& call, DataType dtype, const Ints& dims) {
  const std::size_t count = call.reserve(dtype, dims);
  require(count <= max_widened, "the result is too large for this operator's kernel");
  return Reals(count);
}

Tensor from_reals(Call& call, DataType dtype, Ints dims, const Reals& values) {
  TensorBuilder result(call, dtype, std::move(dims));
  narrow(dtype, values, result.at(0));
  return result.finish();
}

Tensor from_wholes(Call& call, DataType dtype, Ints dims, const Ints& values) {
  if (is_integer(dtype)) require_fit(dtype, values);
  TensorBuilder result(call, dtype, std::move(dims));
  narrow(dtype, values, result.at(0));
  return result.finish();
}

Tensor map_reals(Call& call, const Tensor& source, DataType dtype,
                 const std::function<void(std::span<double>)>& change) {
  TensorBuilder result(call, dtype, source.dims());
  const ElementView cells(source);
  std::array<double, chunk_size> buffer;
  for (std::int64_t done = 0; done < result.size(); done += chunk_size) {
    const std::span<double> chunk(buffer.data(), std::min(chunk_size, result.size() - done));
    widen(source.dtype(), cells.at(done), chunk);
    change(chunk);
    narrow(dtype, chunk, result.at(done));
  }
  return result.finish();
}

}  // namespace onnx_surgeon::eval
