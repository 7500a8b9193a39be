// GridSample, in any number of dimensions.

#include <algorithm>
#include <cmath>

#include "eval/filter.h"
#include "eval/kernels.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

/// A pixel that a sample draws on.
struct Tap {
  std::int64_t pixel;
  double weight;
};

class Sampler {
 public:
  explicit Sampler(Call& call)
      : padding_(call.text("padding_mode", "zeros")), aligned_(call.flag("align_corners")) {
    std::string_view mode = call.text("mode", "linear");
    if (mode.starts_with("bi")) mode.remove_prefix(2);
    nearest_ = mode == "nearest";
    filter_.cubic = mode == "cubic";
    require(nearest_ || filter_.cubic || mode == "linear", "the mode is unknown");
    require(padding_ == "zeros" || padding_ == "border" || padding_ == "reflection",
            "padding_mode is unknown");
  }

  /// Extends `taps` by one more axis, on which the sample lies at `position`, from -1 to 1.
  std::vector<Tap> along(const std::vector<Tap>& taps, double position, std::int64_t size) const {
    require(std::abs(position) <= 100, "a sample lies far outside the image");
    require(!filter_.cubic || padding_ == "zeros" || std::abs(position) <= 1,
            "runtimes differ on cubic samples outside the image");
    double x = coordinate(position, size);
    if (nearest_) {
      x = std::nearbyint(x);
      require(x == std::nearbyint(coordinate(static_cast<float>(position), size)),
              "a pixel depends on rounding");
    }
    const std::int64_t radius = filter_.cubic ? 2 : 1;
    const auto below = static_cast<std::int64_t>(std::floor(x));
    std::vector<Tap> result;
    for (std::int64_t at = below - radius + 1; at <= below + radius; ++at) {
      const double weight = filter_.weight(static_cast<double>(at) - x);
      const auto pixel = pixel_at(at, size);
      if (weight == 0 || !pixel) continue;
      for (const Tap& tap : taps)
        result.push_back({tap.pixel * size + *pixel, tap.weight * weight});
    }
    return result;
  }

 private:
  template <class T>
  T coordinate(T position, std::int64_t size) const {
    const auto length = static_cast<T>(size);
    return aligned_ ? (position + 1) / 2 * (length - 1) : ((position + 1) * length - 1) / 2;
  }

  std::optional<std::int64_t> pixel_at(std::int64_t at, std::int64_t size) const {
    if (at >= 0 && at < size) return at;
    if (padding_ == "zeros") return std::nullopt;
    if (padding_ == "border") return std::clamp<std::int64_t>(at, 0, size - 1);
    const std::int64_t period = aligned_ ? 2 * (size - 1) : 2 * size;
    require(period > 0, "one pixel cannot be reflected about its centre");
    const std::int64_t phase = (at % period + period) % period;
    return phase < size ? phase : period - phase - (aligned_ ? 0 : 1);
  }

  std::string_view padding_;
  bool aligned_;
  bool nearest_;
  Filter filter_;
};

Results fold_grid_sample(Call& call) {
  const Tensor& image = call.input(0);
  const Tensor& grid = call.input(1);
  const std::int64_t axes = std::ssize(image.dims()) - 2;
  require(axes >= 1 && axes <= 3 && image.size() > 0, "the input is no image");
  require(grid.rank() == image.rank() && grid.dims().front() == image.dims().front() &&
              grid.dims().back() == axes,
          "the grid does not fit the image");
  const Sampler sampler(call);
  const std::int64_t channels = image.dims()[1];
  const Ints dims = joined(part(image.dims(), 0, 2), part(grid.dims(), 1, axes + 1));
  Reals result = zeros_for(call, image.dtype(), dims);
  call.spend(64 * static_cast<double>(result.size() + grid.size()));
  const Reals values = reals(image);
  const Reals positions = reals(grid);
  require_finite(values);
  const std::int64_t pixels = product_from(image.dims(), 2);
  const std::int64_t samples = product_from(dims, 2);
  for (std::int64_t sample = 0; sample < dims[0] * samples; ++sample) {
    std::vector<Tap> taps{{0, 1}};
    // The grid lists the innermost axis first.
    for (std::int64_t i = 0; i < axes; ++i) {
      taps = sampler.along(taps, positions[(sample + 1) * axes - 1 - i], image.dims()[2 + i]);
    }
    for (std::int64_t c = 0; c < channels; ++c) {
      const std::int64_t plane = sample / samples * channels + c;
      double& sum = result[plane * samples + sample % samples];
      for (const Tap& tap : taps) sum += tap.weight * values[plane * pixels + tap.pixel];
    }
  }
  return from_reals(call, image.dtype(), dims, result);
}

}  // namespace

void add_grid_sample(Kernels& kernels) { kernels.add("GridSample", {16}, fold_grid_sample); }

}  // namespace onnx_surgeon::eval
