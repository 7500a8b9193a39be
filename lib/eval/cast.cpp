// Cast, CastLike and BitCast.

#include <algorithm>
#include <array>
#include <cmath>

#include "eval/elements.h"
#include "eval/kernels.h"
#include "eval/minifloat.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

template <class Wide>
Tensor cast_integers(Call& call, const Tensor& source, DataType to) {
  TensorBuilder result(call, to, source.dims());
  const ElementView cells(source);
  std::array<Wide, chunk_size> buffer;
  for (std::int64_t done = 0; done < result.size(); done += chunk_size) {
    const std::span<Wide> chunk(buffer.data(), std::min(chunk_size, result.size() - done));
    widen(source.dtype(), cells.at(done), chunk);
    narrow(to, chunk, result.at(done));
  }
  return result.finish();
}

Tensor cast_to_tiny_float(Call& call, const Tensor& source, DataType to, bool saturate) {
  const Minifloat& format = *Minifloat::of(to);
  const double largest = format.largest();
  const bool infinity_disputed =
      format.specials == Minifloat::Specials::nan_is_negative_zero && call.opset() < 24;
  return map_reals(call, source, to, [&](std::span<double> values) {
    for (double& value : values) {
      require(rounded_to(DataType::float32, value) == value || std::isnan(value),
              "runtimes round to this type either directly or through float32");
      if (!saturate) continue;
      require(!infinity_disputed || !std::isinf(value), "runtimes saturate infinity differently");
      value = std::clamp(value, -largest, largest);
    }
  });
}

bool is_number(DataType dtype) {
  return is_floating(dtype) || is_integer(dtype) || dtype == DataType::boolean;
}

Tensor cast_tensor(Call& call, const Tensor& source, DataType to) {
  const DataType from = source.dtype();
  const bool saturate = call.flag("saturate", true);
  call.ignore("round_mode");  // Only for casts to float8e8m0, which are refused.
  if (from == to) return source;
  require(from != DataType::string && to != DataType::string,
          "runtimes read and write numbers as text differently");
  require(is_number(from) && is_number(to) && to != DataType::float8e8m0,
          "it does not convert between these types");
  if (is_real(from) && is_real(to)) {
    call.reserve(to, source.dims());
    return source.cast(to);
  }
  if (is_floating(to) && !is_real(to)) return cast_to_tiny_float(call, source, to, saturate);
  if (is_floating(from)) return map_reals(call, source, to, [](std::span<double>) {});
  return is_signed_integer(from) ? cast_integers<std::int64_t>(call, source, to)
                                 : cast_integers<std::uint64_t>(call, source, to);
}

Results fold_cast(Call& call) {
  return cast_tensor(call, call.input(0), call.dtype("to", DataType::undefined));
}

Results fold_cast_like(Call& call) {
  return cast_tensor(call, call.input(0), call.input(1).dtype());
}

Results fold_bit_cast(Call& call) {
  const Tensor& source = call.input(0);
  const DataType to = call.dtype("to", DataType::undefined);
  require(bit_width(to) != 0 && bit_width(to) == bit_width(source.dtype()),
          "the types differ in width");
  call.reserve(to, source.dims());
  const auto bytes = source.bytes();
  require(to != DataType::boolean || std::all_of(bytes.begin(), bytes.end(),
                                                 [](std::byte x) { return x <= std::byte{1}; }),
          "a boolean would be neither 0 nor 1");
  return Tensor(to, source.dims(), {bytes.begin(), bytes.end()});
}

}  // namespace

void add_casts(Kernels& kernels) {
  kernels.add("Cast", {6}, fold_cast);
  kernels.add("CastLike", {15}, fold_cast_like);
  kernels.add("BitCast", {26}, fold_bit_cast);
}

}  // namespace onnx_surgeon::eval
