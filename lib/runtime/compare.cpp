#include "runtime/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace onnx_surgeon::runtime {
namespace {

bool is_plain_float(const Tensor& tensor) {
  return tensor.is_plain() && is_floating(tensor.dtype());
}

double error_between(double want, double got) {
  if (want == got || (std::isnan(want) && std::isnan(got))) return 0;
  if (!std::isfinite(want) || !std::isfinite(got)) return std::numeric_limits<double>::infinity();
  return std::abs(got - want);
}

Ints position_of(std::size_t index, const Ints& dims) {
  Ints position(dims.size());
  for (std::size_t axis = dims.size(); axis-- > 0;) {
    position[axis] = static_cast<std::int64_t>(index) % dims[axis];
    index /= static_cast<std::size_t>(dims[axis]);
  }
  return position;
}

void compare_numbers(const Tensor& want, const Tensor& got, const VerifyOptions& options,
                     Comparison& result) {
  const std::vector<double> wanted = want.to_doubles();
  const std::vector<double> found = got.to_doubles();
  // Doubles cannot tell large integers apart, so those are compared by their bytes.
  const bool exact = !is_floating(want.dtype());
  const std::size_t width = bit_width(want.dtype()) / 8;
  const auto want_bytes = want.bytes();
  const auto got_bytes = got.bytes();
  std::size_t worst = 0;
  double worst_error = -1;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const double error = error_between(wanted[i], found[i]);
    result.largest_error = std::max(result.largest_error, error);
    const bool close =
        exact ? std::ranges::equal(want_bytes.subspan(i * width, width),
                                   got_bytes.subspan(i * width, width))
              : error == 0 || (std::isfinite(error) &&
                               error <= options.atol + options.rtol * std::abs(wanted[i]));
    if (close) continue;
    ++result.mismatches;
    if (error > worst_error) {
      worst = i;
      worst_error = error;
    }
  }
  result.agrees = result.mismatches == 0;
  result.summary = fmt::format("largest error {:.3g}", result.largest_error);
  if (result.agrees) return;
  result.summary += fmt::format(
      ", {} of {} elements differ; at {}, {:.7g} became {:.7g}", result.mismatches, wanted.size(),
      to_string(position_of(worst, want.dims())), wanted[worst], found[worst]);
}

}  // namespace

Comparison compare(std::string name, const Tensor& want, const Tensor& got,
                   const VerifyOptions& options) {
  Comparison result{.name = std::move(name)};
  const bool comparable =
      want.dtype() == got.dtype() || (is_plain_float(want) && is_plain_float(got));
  if (!comparable || want.dims() != got.dims()) {
    result.agrees = false;
    result.summary = to_string(want.type()) + " became " + to_string(got.type());
  } else if (want == got) {
    result.summary = "identical";
  } else if (want.is_plain()) {
    compare_numbers(want, got, options, result);
  } else {
    result.agrees = false;
    result.summary = "the " + to_string(want.dtype()) + " elements are not the same";
  }
  return result;
}

std::size_t count_nans(const Tensor& tensor) {
  if (!is_plain_float(tensor)) return 0;
  return static_cast<std::size_t>(
      std::ranges::count_if(tensor.to_doubles(), [](double value) { return std::isnan(value); }));
}

}  // namespace onnx_surgeon::runtime
