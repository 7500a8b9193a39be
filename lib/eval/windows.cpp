// Operators that slide a window over an image: convolutions and pools.

#include <algorithm>
#include <cmath>

#include "eval/kernels.h"
#include "eval/layout.h"
#include "eval/numbers.h"
#include "eval/sliding.h"

namespace onnx_surgeon::eval {
namespace {

const Ints& spatial_input_dims(Call& call) {
  const Tensor& x = call.input(0);
  require(x.rank() >= 3 && x.size() > 0 && is_real(x.dtype()), "the input is no image");
  return x.dims();
}

Results fold_convolution(Call& call, bool transposed) {
  const Ints& x_dims = spatial_input_dims(call);
  const Ints& w_dims = call.input_like_first(1).dims();
  require(w_dims.size() == x_dims.size() && call.input(1).size() > 0, "the weights do not fit");
  const std::int64_t groups = call.integer("group", 1);
  require(groups > 0 && w_dims[0] % groups == 0, "the channels do not divide into groups");
  // The weights' first axis goes with the positions of the window, and their second with what it
  // covers. A transposed convolution reads the former and writes the latter.
  const std::int64_t covered_channels = checked_multiply(w_dims[1], groups);
  require(x_dims[1] == (transposed ? w_dims[0] : covered_channels), "the channels do not match");
  const Ints kernel = part(w_dims, 2, w_dims.size());
  require(call.ints("kernel_shape").value_or(kernel) == kernel, "kernel_shape is not the weights'");
  const Sliding sliding =
      transposed ? Sliding::transposed(call, kernel) : Sliding::over(call, kernel);
  const std::int64_t channels = transposed ? covered_channels : w_dims[0];
  const Ints dims = joined({x_dims[0], channels}, transposed ? sliding.image : sliding.positions);
  Reals y = zeros_for(call, call.input(0).dtype(), dims);
  const std::int64_t positions = product_from(sliding.positions, 0);
  const std::int64_t pixels = product_from(sliding.image, 0);
  call.spend(2 * static_cast<double>(call.input(1).size()) * static_cast<double>(x_dims[0]) *
             static_cast<double>(positions));
  const Reals x = reals(call.input(0));
  const Reals w = reals(call.input(1));
  require_finite(w);

  const std::int64_t taps = product_from(kernel, 0);
  sliding.for_each_tap(call, [&](std::int64_t tap, const Ints& covered) {
    for (std::int64_t row = 0; row < x_dims[0] * w_dims[0]; ++row) {
      const std::int64_t filter = row % w_dims[0];
      const std::int64_t first_channel = row / (w_dims[0] / groups) * w_dims[1];
      for (std::int64_t c = 0; c < w_dims[1]; ++c) {
        const double weight = w[(filter * w_dims[1] + c) * taps + tap];
        for (std::int64_t p = 0; p < positions; ++p) {
          if (covered[p] < 0) continue;
          const std::int64_t position = row * positions + p;
          const std::int64_t pixel = (first_channel + c) * pixels + covered[p];
          y[transposed ? pixel : position] += weight * x[transposed ? position : pixel];
        }
      }
    }
  });
  if (call.has(2)) {
    require(call.input_like_first(2).dims() == Ints{channels}, "the bias does not fit");
    const Reals bias = reals(call.input(2));
    const std::int64_t run = product_from(dims, 2);
    for (std::int64_t i = 0; i < std::ssize(y); ++i) y[i] += bias[i / run % channels];
  }
  return from_reals(call, call.input(0).dtype(), dims, y);
}

/// A pool's input and result.
struct Pool {
  /// Dilations and ceil_mode came to the pools in different opsets.
  Pool(Call& owner, int ceil_since, int dilations_since)
      : call(owner),
        x_dims(spatial_input_dims(call)),
        sliding(Sliding::over(call, call.ints("kernel_shape").value_or(Ints()),
                              call.opset() >= ceil_since && call.flag("ceil_mode"))),
        dims(joined({x_dims[0], x_dims[1]}, sliding.positions)),
        y(zeros_for(call, call.input(0).dtype(), dims)),
        x(reals(call.input(0))) {
    require(call.opset() >= dilations_since || !call.attribute("dilations"),
            "it has no dilations in this opset");
    call.spend(4 * static_cast<double>(y.size()) *
               static_cast<double>(element_count(sliding.kernel)));
  }

  /// Calls `visit(output, source)` for all that each window covers; `source` is an index into `x`
  /// or else `Sliding::padding` or `Sliding::beyond`.
  void for_each(const std::function<void(std::int64_t, std::int64_t)>& visit) const {
    const std::int64_t pixels = product_from(x_dims, 2);
    std::vector<bool> sees_image(product_from(dims, 2));
    sliding.for_each_tap(call, [&](std::int64_t /*tap*/, const Ints& covered) {
      std::int64_t output = 0;
      for (std::int64_t plane = 0; plane < x_dims[0] * x_dims[1]; ++plane) {
        for (const std::int64_t pixel : covered) {
          visit(output++, pixel < 0 ? pixel : plane * pixels + pixel);
        }
      }
      for (std::size_t p = 0; p < covered.size(); ++p) {
        if (covered[p] >= 0) sees_image[p] = true;
      }
    });
    for (const bool sees : sees_image) require(sees, "a window covers nothing but padding");
  }

  Tensor finish() const { return from_reals(call, call.input(0).dtype(), dims, y); }

  Call& call;
  Ints x_dims;
  Sliding sliding;
  Ints dims;
  Reals y;
  Reals x;
};

Results fold_max_pool(Call& call) {
  Pool pool(call, 10, 10);
  require_finite(pool.x);
  Ints sources(pool.y.size(), -1);
  pool.for_each([&](std::int64_t output, std::int64_t source) {
    if (source < 0 || (sources[output] >= 0 && pool.x[source] <= pool.y[output])) return;
    pool.y[output] = pool.x[source];
    sources[output] = source;
  });
  const bool column_major = call.opset() >= 8 && call.flag("storage_order");
  if (!call.wants(1)) return pool.finish();
  require(!column_major, "column-major indices are not supported");
  return {pool.finish(), from_wholes(call, DataType::int64, pool.dims, sources)};
}

Results fold_average_pool(Call& call) {
  Pool pool(call, 10, 19);
  const bool counts_padding = call.opset() >= 7 && call.flag("count_include_pad");
  const std::vector<WindowAxis>& axes = pool.sliding.axes;
  const bool is_even = std::ranges::all_of(axes, [&](const WindowAxis& axis) {
    return axis.pad_before == axes.front().pad_before && axis.pad_after == axis.pad_before;
  });
  // From opset 19 on, ONNX Runtime takes one axis's padding for another's when it counts.
  require(!counts_padding || call.opset() < 19 || axes.size() == 1 || is_even,
          "runtimes count uneven padding differently");
  Reals counts(pool.y.size());
  pool.for_each([&](std::int64_t output, std::int64_t source) {
    require(source != Sliding::beyond || !counts_padding,
            "runtimes count a window that overhangs the padding differently");
    if (source >= 0) pool.y[output] += pool.x[source];
    if (source >= 0 || (counts_padding && source == Sliding::padding)) ++counts[output];
  });
  for (std::size_t i = 0; i < counts.size(); ++i) pool.y[i] /= counts[i];
  return pool.finish();
}

Results fold_lp_pool(Call& call) {
  Pool pool(call, 18, 18);
  const auto p = static_cast<double>(call.integer("p", 2));
  require(p >= 1, "p is not positive");
  for (double& value : pool.x) value = std::pow(std::abs(value), p);
  pool.for_each([&](std::int64_t output, std::int64_t source) {
    if (source >= 0) pool.y[output] += pool.x[source];
  });
  for (double& value : pool.y) value = std::pow(value, 1 / p);
  return pool.finish();
}

}  // namespace

void add_windows(Kernels& kernels) {
  kernels.add("Conv", {1}, +[](Call& call) { return fold_convolution(call, false); });
  kernels.add("ConvTranspose", {1}, +[](Call& call) { return fold_convolution(call, true); });
  kernels.add("MaxPool", {1}, fold_max_pool);
  kernels.add("AveragePool", {1}, fold_average_pool);
  kernels.add("LpPool", {2}, fold_lp_pool);
}

}  // namespace onnx_surgeon::eval
