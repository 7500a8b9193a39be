// DFT, from its definition: the constants that models transform are short.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "eval/kernels.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

std::size_t signal_axis(Call& call) {
  const std::size_t rank = call.input(0).rank();
  std::int64_t axis = -2;
  if (call.opset() < 20) {
    axis = call.integer("axis", 1);
  } else if (call.has(2)) {
    axis = call.single_int(2);
  }
  require(call.opset() < 20 || call.has(2) || rank == 3, "runtimes differ on the default axis");
  require(axis_in(axis, rank) + 1 < rank, "the last axis holds real and imaginary parts");
  return axis_in(axis, rank);
}

Results fold_dft(Call& call) {
  const Tensor& signal = call.input(0);
  const std::size_t axis = signal_axis(call);
  const std::int64_t parts = signal.dims().back();
  require(signal.size() > 0 && parts <= 2, "the input is no signal");
  const bool inverse = call.flag("inverse");
  const bool one_sided = call.flag("onesided");
  require(!one_sided || (!inverse && parts == 1), "only a real, forward transform is one-sided");
  const std::int64_t length = call.has(1) ? call.single_int(1) : signal.dims()[axis];
  require(length > 0, "the length is not positive");

  Ints dims = part(signal.dims(), 0, signal.rank() - 1);
  const Lines from(dims, axis);
  dims[axis] = one_sided ? length / 2 + 1 : length;
  Reals result = zeros_for(call, signal.dtype(), joined(dims, {2}));
  const Lines to(dims, axis);
  const std::int64_t terms = std::min(length, from.length);
  call.spend(32 * static_cast<double>(result.size()) * static_cast<double>(terms));
  const Reals values = reals(signal);
  require_finite(values);
  const double turn = (inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
  const double scale = inverse ? 1 / static_cast<double>(length) : 1;
  for (std::int64_t k = 0; k < to.length; ++k) {
    for (std::int64_t n = 0; n < terms; ++n) {
      const double angle = turn * static_cast<double>(k * n % length);
      const double cosine = scale * std::cos(angle);
      const double sine = scale * std::sin(angle);
      for (std::int64_t line = 0; line < from.count(); ++line) {
        const double real = values[from.at(line, n) * parts];
        const double imaginary = parts == 2 ? values[from.at(line, n) * 2 + 1] : 0;
        result[to.at(line, k) * 2] += real * cosine - imaginary * sine;
        result[to.at(line, k) * 2 + 1] += real * sine + imaginary * cosine;
      }
    }
  }
  return from_reals(call, signal.dtype(), joined(dims, {2}), result);
}

}  // namespace

void add_fourier(Kernels& kernels) { kernels.add("DFT", {17}, fold_dft); }

}  // namespace onnx_surgeon::eval
