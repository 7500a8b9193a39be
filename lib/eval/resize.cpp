// Resize and Upsample, one axis at a time. ONNX Runtime works out coordinates in float32 and ONNX's
// reference in double, from slightly different formulas: only what both agree on folds.

#include <algorithm>
#include <cmath>
#include <utility>

#include "eval/elements.h"
#include "eval/filter.h"
#include "eval/kernels.h"
#include "eval/layout.h"
#include "eval/numbers.h"
#include "onnx_surgeon/resampling.h"

namespace onnx_surgeon::eval {
namespace {

/// Up to here float32 holds every coordinate, and half of one.
constexpr double max_resized_length = 1 << 22;

struct Stretch {
  std::size_t axis;
  std::int64_t from;
  std::int64_t to;
  double scale;
};

struct ResizeMethod {
  bool is_nearest;
  std::string_view transform;
  std::string_view rounding;
  Filter filter;
  bool antialias;
  bool excludes_outside;

  double sharpness(const Stretch& stretch) const {
    return antialias ? std::min(stretch.scale, 1.0) : 1;
  }
  double radius(const Stretch& stretch) const {
    return (filter.cubic ? 2 : 1) / sharpness(stretch);
  }
};

ResizeMethod method_of(Call& call) {
  const bool legacy = call.opset() < 11;
  const std::string_view mode = call.text("mode", "nearest");
  const std::string_view transform =
      legacy ? "asymmetric" : call.text("coordinate_transformation_mode", "half_pixel");
  const std::string_view rounding =
      legacy ? "floor" : call.text("nearest_mode", "round_prefer_floor");
  const ResizeMethod how{.is_nearest = mode == "nearest",
                         .transform = transform,
                         .rounding = rounding,
                         .filter = {mode == "cubic", call.real("cubic_coeff_a", -0.75F)},
                         .antialias = call.opset() >= 18 && call.flag("antialias"),
                         .excludes_outside = call.flag("exclude_outside")};
  call.ignore("extrapolation_value");  // Like the region input, it is for tf_crop_and_resize.
  require(mode == "nearest" || mode == "linear" || (mode == "cubic" && !legacy),
          "the mode is unknown");
  require(transform == "half_pixel" || transform == "pytorch_half_pixel" ||
              transform == "asymmetric" || transform == "align_corners" ||
              transform == "half_pixel_symmetric",
          "its coordinate_transformation_mode is not supported");
  require(rounding == "floor" || rounding == "ceil" || rounding == "round_prefer_floor" ||
              rounding == "round_prefer_ceil",
          "nearest_mode is unknown");
  require(
      how.is_nearest || !how.antialias || transform.find("half_pixel") != std::string_view::npos,
      "runtimes differ on antialias without half-pixel coordinates");
  return how;
}

std::int64_t agreed_length(double precise, float rough) {
  require(precise >= 1 && precise <= max_resized_length, "a resized length is out of range");
  require(precise == rough, "a resized length depends on rounding");
  return static_cast<std::int64_t>(precise);
}

void apply_scales(std::vector<Stretch>& stretches, const Reals& scales) {
  require(scales.size() == stretches.size(), "there is not one scale for each axis");
  for (std::size_t i = 0; i < scales.size(); ++i) {
    const double length = scales[i] * static_cast<double>(stretches[i].from);
    stretches[i].scale = scales[i];
    stretches[i].to = agreed_length(std::floor(length), std::floor(static_cast<float>(length)));
  }
}

void apply_sizes(std::vector<Stretch>& stretches, const Ints& sizes, std::string_view policy) {
  require(!sizes.empty() && sizes.size() == stretches.size(),
          "there is not one size for each axis");
  require(policy == "stretch" || policy == "not_larger" || policy == "not_smaller",
          "keep_aspect_ratio_policy is unknown");
  Reals scales(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    scales[i] = static_cast<double>(sizes[i]) / static_cast<double>(stretches[i].from);
  }
  if (policy != "stretch") {
    const auto [smallest, largest] = std::minmax_element(scales.begin(), scales.end());
    scales = Reals(sizes.size(), policy == "not_larger" ? *smallest : *largest);
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto from = static_cast<float>(stretches[i].from);
    stretches[i].scale = scales[i];
    stretches[i].to = agreed_length(std::round(scales[i] * from),
                                    std::round(static_cast<float>(scales[i]) * from));
  }
}

/// The axes that change, those that shrink first so that no step is larger than both ends.
std::vector<Stretch> stretches_of(Call& call, const Ints& dims) {
  const auto axes = call.opset() >= 18 ? call.ints("axes") : std::nullopt;
  std::vector<Stretch> stretches;
  for (const std::size_t axis : axes_in(axes.value_or(counting(dims.size())), dims.size())) {
    require(static_cast<double>(dims[axis]) <= max_resized_length, "an axis is too long");
    stretches.push_back({axis, dims[axis], dims[axis], 1});
  }
  const std::string_view policy = call.text("keep_aspect_ratio_policy", "stretch");
  const auto given = [&](std::size_t i) { return call.has(i) && call.input(i).size() > 0; };
  if (call.opset() < 9) {
    const auto scales = call.floats("scales").value_or(std::vector<float>());
    apply_scales(stretches, {scales.begin(), scales.end()});
  } else if (call.opset() >= 11 && given(3)) {
    require(!given(2), "it has both scales and sizes");
    apply_sizes(stretches, call.list(3), policy);
  } else {
    require(policy == "stretch", "keep_aspect_ratio_policy needs sizes");
    apply_scales(stretches, reals(call.input(call.opset() < 11 ? 1 : 2)));
  }
  std::vector<Stretch> changed;
  for (const bool shrinks : {true, false}) {
    for (const Stretch& each : stretches) {
      require(each.to != each.from || each.scale == 1,
              "runtimes differ where a scale keeps a length");
      if (each.to != each.from && (each.to < each.from) == shrinks) changed.push_back(each);
    }
  }
  return changed;
}

/// Where in the input the output's element `index` lies.
template <class T>
T source_coordinate(std::string_view transform, const Stretch& stretch, std::int64_t index) {
  const auto x = static_cast<T>(index);
  const auto scale = static_cast<T>(stretch.scale);
  const auto from = static_cast<T>(stretch.from);
  const auto to = static_cast<T>(stretch.to);
  const T half = 0.5;
  const bool fractional = std::abs(stretch.scale * static_cast<double>(stretch.from) -
                                   static_cast<double>(stretch.to)) > 1e-5;
  if (transform == "asymmetric") return x / scale;
  if (transform == "align_corners") {
    require(!fractional, "runtimes differ on align_corners with a fractional length");
    return stretch.to == 1 ? 0 : x * (from - 1) / (to - 1);
  }
  if (transform == "half_pixel_symmetric") {
    return from / 2 * (1 - to / (scale * from)) + (x + half) / scale - half;
  }
  require(transform == "half_pixel" || stretch.to > 1, "runtimes differ on resizing to one pixel");
  return (x + half) / scale - half;
}

std::int64_t nearest_index(std::string_view rounding, double x, std::int64_t size) {
  double index = std::ceil(x - 0.5);
  if (rounding == "floor") index = std::floor(x);
  if (rounding == "ceil") index = std::ceil(x);
  if (rounding == "round_prefer_ceil") index = std::floor(x + 0.5);
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(index), 0, size - 1);
}

Ints nearest_pixels(const Call& call, const Stretch& stretch, const ResizeMethod& how) {
  const std::string_view transform = how.transform;
  const std::string_view rounding = how.rounding;
  require(call.opset() >= 11 || stretch.scale >= 1, "shrinking is unspecified before opset 11");
  Ints sources = counting(stretch.to);
  for (std::int64_t& index : sources) {
    const double precise = source_coordinate<double>(transform, stretch, index);
    const double rough = source_coordinate<float>(transform, stretch, index);
    index = nearest_index(rounding, rough, stretch.from);
    // Within a rounding error of a tie a runtime may take either side, unless it lands exactly on
    // it. Runtimes compute the symmetric offset in mixed precision, so there none is sure to.
    const bool exact = 2 * rough == std::round(2 * rough) && transform != "half_pixel_symmetric";
    const double margin = exact ? 0 : 1e-5;
    for (const double x : {precise, rough - margin, rough + margin}) {
      require(nearest_index(rounding, x, stretch.from) == index, "a pixel depends on rounding");
    }
  }
  return sources;
}

struct PixelWeight {
  std::int64_t pixel;
  double weight;
};

/// The pixels that go into the output's element `index`. Their weights are not yet normalised.
std::vector<PixelWeight> taps_of(const Stretch& stretch, std::int64_t index,
                                 const ResizeMethod& how) {
  const double x = source_coordinate<double>(how.transform, stretch, index);
  const double radius = how.radius(stretch);
  const auto last = static_cast<std::int64_t>(std::floor(x + radius));
  std::vector<PixelWeight> taps;
  for (auto at = static_cast<std::int64_t>(std::ceil(x - radius)); at <= last; ++at) {
    const std::int64_t pixel = std::clamp<std::int64_t>(at, 0, stretch.from - 1);
    if (pixel != at && how.excludes_outside) continue;
    taps.push_back(
        {pixel, how.filter.weight((static_cast<double>(at) - x) * how.sharpness(stretch))});
  }
  return taps;
}

double total_weight(const std::vector<PixelWeight>& taps) {
  double total = 0;
  for (const PixelWeight& tap : taps) total += tap.weight;
  return total;
}

Reals interpolated(Call& call, const Reals& values, const Lines& lines, const Stretch& stretch,
                   const ResizeMethod& how) {
  const Lines target({lines.outer, stretch.to, lines.inner}, 1);
  call.spend(8 * (how.radius(stretch) + 1) * static_cast<double>(lines.count() * stretch.to));
  Reals result(lines.count() * stretch.to);
  for (std::int64_t index = 0; index < stretch.to; ++index) {
    const std::vector<PixelWeight> taps = taps_of(stretch, index, how);
    for (const auto& [pixel, weight] : taps) {
      for (std::int64_t line = 0; line < lines.count(); ++line) {
        result[target.at(line, index)] += weight * values[lines.at(line, pixel)];
      }
    }
    const double total = total_weight(taps);
    for (std::int64_t line = 0; line < lines.count(); ++line)
      result[target.at(line, index)] /= total;
  }
  return result;
}

Tensor interpolation_matrix(const Stretch& stretch, const ResizeMethod& how) {
  Reals matrix(stretch.to * stretch.from);
  for (std::int64_t index = 0; index < stretch.to; ++index) {
    const std::vector<PixelWeight> taps = taps_of(stretch, index, how);
    const double total = total_weight(taps);
    for (const auto& [pixel, weight] : taps) matrix[index * stretch.from + pixel] += weight / total;
  }
  return Tensor::of<double>({stretch.to, stretch.from}, matrix);
}

Results fold_resize(Call& call) {
  Tensor data = call.input(0);
  require(data.size() > 0, "the input is empty");
  const ResizeMethod how = method_of(call);
  const std::vector<Stretch> stretches = stretches_of(call, data.dims());
  Ints dims = data.dims();
  for (const Stretch& stretch : stretches) dims[stretch.axis] = stretch.to;
  call.reserve(data.dtype(), dims);

  if (how.is_nearest) {
    Call scratch = call.with_budget(std::max(call.max_bytes(), footprint(data)));
    for (const Stretch& stretch : stretches) {
      data = take_slices(scratch, data, stretch.axis, nearest_pixels(call, stretch, how));
    }
    return data;
  }
  Reals values = reals(data);
  require_finite(values);
  dims = data.dims();
  for (const Stretch& stretch : stretches) {
    values = interpolated(call, values, Lines(dims, stretch.axis), stretch, how);
    dims[stretch.axis] = stretch.to;
  }
  return from_reals(call, data.dtype(), std::move(dims), values);
}

std::vector<ResampledAxis> resampled_axes(Call& call, const Ints& dims, std::size_t max_elements) {
  require(std::ranges::count(dims, 0) == 0, "the input is empty");
  const ResizeMethod how = method_of(call);
  std::vector<ResampledAxis> axes;
  for (const Stretch& stretch : stretches_of(call, dims)) {
    require(std::cmp_less_equal(stretch.to * (how.is_nearest ? 1 : stretch.from), max_elements),
            "its matrix would be too large");
    axes.push_back({stretch.axis, how.is_nearest ? Tensor::of(nearest_pixels(call, stretch, how))
                                                 : interpolation_matrix(stretch, how)});
  }
  return axes;
}

}  // namespace

void add_resize(Kernels& kernels) {
  kernels.add("Resize", {10}, fold_resize);
  kernels.add("Upsample", {7, 9}, fold_resize);
}

}  // namespace onnx_surgeon::eval

namespace onnx_surgeon {

Resampling resampling_of(const Node& resize, const Ints& dims,
                         const std::vector<std::optional<Tensor>>& inputs,
                         std::size_t max_elements) {
  try {
    eval::Effort effort;
    eval::Call call(resize, resize.opset(), inputs, 0, effort);
    return {.axes = eval::resampled_axes(call, dims, max_elements)};
  } catch (const eval::Refusal& refusal) {
    return {.refusal = refusal.what()};
  }
}

}  // namespace onnx_surgeon
