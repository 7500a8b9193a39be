#include "scaling.h"

#include <algorithm>
#include <iterator>

namespace onnx_surgeon::preprocessing {
namespace {

// Resize can spell cubic and antialiased filters, but TensorRT refuses the one and ONNX Runtime is
// slow at the other. So each block of new rows is a matrix times the old rows that it draws on.
constexpr std::int64_t block_rows = 8;

/// A filter's weight at each distance, measured in the filter's own unit.
Value filter_weights(Formula& f, Value distance, Filter filter) {
  const Value one = f.real(1);
  if (filter == Filter::pillow_linear) return f.op("Relu", {f.sub(one, distance)});
  // Keys' cubic, with near = max(1 - t, 0) and far = max(2 - t, 0).
  const double a = filter == Filter::cubic ? -0.75 : -0.5;
  const Value near = f.op("Relu", {f.sub(one, distance)});
  const Value far = f.op("Relu", {f.sub(f.real(2), distance)});
  const Value outer = f.op("Mul", {f.mul(far, far), f.op("Mul", {f.sub(one, far), f.real(a)})});
  const Value extra = f.op("Sub", {f.real(3 + 4 * a), f.mul(near, f.real(2))});
  return f.add(outer, f.mul(f.mul(near, near), extra));
}

/// Which old rows each block reads, [blocks,span], and their weights, [blocks,block_rows,span].
struct Taps {
  Value rows;
  Value weights;
};

/// Positions are whole numbers, in which an old row is 2 * `to` high and a new one 2 * `from`. In
/// floating point they would not survive half precision.
Taps taps_for(Formula& f, Value from, Value to, Filter filter) {
  const auto n = [&](std::int64_t number) { return f.integer(number); };
  const auto count_to = [&](Value end) { return f.op("Range", {n(0), end, n(1)}); };
  const auto ceiling = [&](Value a, Value b) { return f.div(f.add(a, f.sub(b, n(1))), b); };
  const auto centres = [&](Value rows, Value half) {
    return f.mul(f.op("Add", {f.mul(rows, n(2)), n(1)}), half);
  };
  const auto within = [&](Value rows, Value count) {
    const Value last = f.sub(count, n(1));
    return f.least(f.most(rows, n(0)), last);
  };
  const bool is_pillow = filter != Filter::cubic;
  // Pillow widens its filter when it shrinks.
  const Value unit = f.op("Mul", {is_pillow ? f.most(from, to) : to, n(2)});
  const Value reach = filter == Filter::pillow_linear ? unit : f.mul(unit, n(2));
  const Value old_height = f.mul(to, n(2));

  const Value new_rows = count_to(f.op("Mul", {ceiling(to, n(block_rows)), n(block_rows)}));
  const Value new_centres = f.reshape(centres(within(new_rows, to), from), {-1, block_rows, 1});
  const Value span =
      ceiling(f.op("Add", {f.mul(reach, n(2)), f.mul(from, n(2 * (block_rows - 1)))}), old_height);
  // Division rounds towards zero, so the span is added first and taken off again.
  const Value start = f.add(f.sub(f.gather(new_centres, 1, {0}), reach), to);
  const Value first = f.sub(f.div(f.add(start, f.mul(span, old_height)), old_height), span);
  const Value old_rows = f.add(first, count_to(span));

  constexpr std::int64_t steps = 2048;
  const Value apart = f.op("Abs", {f.sub(centres(old_rows, to), new_centres)});
  const Value in_steps = f.div(f.op("Mul", {f.least(apart, reach), n(steps)}), unit);
  const Value distance = f.op("Mul", {f.cast(in_steps, DataType::float32), f.real(1.0 / steps)});
  Value weights = filter_weights(f, distance, filter);
  // Beyond the edge, OpenCV repeats the last row, and Pillow gives no weight.
  const Value real_rows = within(old_rows, from);
  if (is_pillow) {
    weights = f.mul(weights, f.cast(f.op("Equal", {real_rows, old_rows}), DataType::float32));
  }
  return {f.op("Squeeze", {real_rows}, {{"axes", Ints{1}}}),
          f.div(weights, f.op("ReduceSum", {weights}, {{"axes", Ints{2}}}))};
}

/// Scales axis 2 of `image`, whose last axis is `across` long, as axis `axis` of the placement.
Value filter_rows(const Scaler& scaler, Value image, std::int64_t axis, Value across) {
  Formula& f = scaler.f;
  const Value from = f.op("Gather", {scaler.at.region, f.integer(axis)});
  const Value to = f.op("Gather", {scaler.at.resized, f.integer(axis)});
  const Taps taps = taps_for(f, from, to, scaler.plan.description.filter);
  const Value blocks =
      f.op("MatMul", {taps.weights, f.op("Gather", {image, taps.rows}, {{"axis", 2}})});
  const Value rows = f.op("Reshape", {blocks, f.concat({f.integers({0, 0, -1}), across}, 0)});
  if (const auto count = to.constant(); count && count->to_ints()[0] % block_rows == 0) return rows;
  return f.op("Slice", {rows, f.integers({0}), f.unsqueeze(to, {0}), f.integers({2})});
}

/// The weights of the one or two pixels in the middle of a cell.
std::vector<float> middle_of(std::int64_t ratio) {
  return ratio % 2 == 0 ? std::vector{0.5F, 0.5F} : std::vector{1.0F};
}

/// The padding that moves a kernel to the middle of its cell. Any gives a row or column too many.
std::int64_t lead(std::int64_t ratio) { return (ratio - (ratio - 1) / 2) % ratio; }

/// How a Conv reaches the middle rows of its cells.
struct CellRows {
  /// The weights of the kernel's rows, for each band of the picture that gets channels of its own.
  std::vector<std::vector<float>> bands;
  std::int64_t dilation = 1;
  std::int64_t pad = 0;
  /// The rows at the top of the result that belong to no cell.
  std::int64_t extra = 0;
};

CellRows cell_rows(std::int64_t ratio, std::int64_t count) {
  if (ratio == 1 || ratio % 2 == 0 || count % 2 == 1)
    return {.bands = {middle_of(ratio)}, .pad = lead(ratio), .extra = lead(ratio) > 0 ? 1 : 0};
  // Runtimes compute eight channels or more at once, so both halves of the picture cost as much as
  // one. The kernel's first row stays in the padding, and so no row is too many.
  const std::int64_t half = count / 2 * ratio;
  return {.bands = {{0, 1, 0}, {0, 0, 1}}, .dilation = half, .pad = half - ratio / 2};
}

}  // namespace

std::optional<ImageSize> whole_ratios(const Plan& plan) {
  const InputDescription& description = plan.description;
  const bool has_three_bytes =
      description.channels != ChannelOrder::grey &&
      (description.layout == PixelLayout::interleaved || description.layout == PixelLayout::packed);
  if (!plan.fixed || !plan.scales() || !has_three_bytes || description.filter != Filter::linear) {
    return std::nullopt;
  }
  ImageSize ratios{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (plan.fixed->region[axis] % plan.fixed->resized[axis] != 0) return std::nullopt;
    ratios[axis] = plan.fixed->region[axis] / plan.fixed->resized[axis];
  }
  return ratios;
}

Value Scaler::cells(Value image, const ImageSize& ratios,
                    const std::vector<Mixture>& mixtures) const {
  const FixedPlacement& fixed = plan.fixed.value();
  const CellRows rows = cell_rows(ratios[0], fixed.resized[0]);
  // Weights of zero reach the middle column for less than a Slice costs, unless the rows need one.
  const std::int64_t left = rows.extra > 0 ? lead(ratios[1]) : 0;
  std::vector<float> columns(static_cast<std::size_t>(left > 0 ? 0 : (ratios[1] - 1) / 2));
  std::ranges::copy(middle_of(ratios[1]), std::back_inserter(columns));

  std::vector<float> kernel;
  std::vector<float> biases;
  for (const auto& [shares, bias] : mixtures) {
    for (const std::vector<float>& band : rows.bands) {
      for (const float row : band) {
        for (const float column : columns) {
          for (const float share : shares) kernel.push_back(row * column * share);
        }
      }
      biases.push_back(bias);
    }
  }
  const Ints window{std::ssize(rows.bands[0]), 3 * std::ssize(columns)};
  const Value picked =
      f.op("Conv",
           {f.reshape(image, {0, 1, fixed.region[0], 3 * fixed.region[1]}),
            f.constant(Tensor::of<float>({std::ssize(biases), 1, window[0], window[1]}, kernel)),
            f.constant(Tensor::of(biases))},
           {{"kernel_shape", window},
            {"strides", Ints{ratios[0], 3 * ratios[1]}},
            {"dilations", Ints{rows.dilation, 1}},
            {"pads", Ints{rows.pad, 3 * left, 0, 0}}});
  if (rows.bands.size() > 1)
    return f.reshape(picked, {0, std::ssize(mixtures), fixed.resized[0], fixed.resized[1]});
  if (rows.extra == 0) return picked;
  return f.op("Slice", {picked},
              {{"starts", Ints{rows.extra, left > 0 ? 1 : 0}},
               {"ends", Ints{INT32_MAX, INT32_MAX}},
               {"axes", Ints{2, 3}}});
}

Value Scaler::planes(Value image) const {
  if (!plan.scales()) return image;
  if (plan.description.filter == Filter::linear) return f.stretch(facts, image, at.resized);
  const auto turned = [&](Value planes) { return f.transpose(planes, {0, 1, 3, 2}); };
  image = filter_rows(*this, image, 0, f.gather(at.region, 0, {1}));
  image = turned(image);
  return turned(filter_rows(*this, image, 1, f.gather(at.resized, 0, {0})));
}

Value Scaler::pixels(Value image) const {
  const auto as_planes = [&](Value pixels) { return f.transpose(pixels, {0, 3, 1, 2}); };
  const InputDescription& description = plan.description;
  if (!plan.scales() || description.filter != Filter::linear ||
      description.channels == ChannelOrder::grey) {
    return planes(as_planes(image));
  }
  // Transposing the whole frame would cost more than scaling it. Not every runtime resizes the
  // middle axes of four, but all resize the last three of five.
  const Value deep = f.unsqueeze(image, {1});
  const Value small = f.stretch(facts, deep, f.concat({at.resized, f.integers({3})}, 0));
  return as_planes(f.op("Squeeze", {small}, {{"axes", Ints{1}}}));
}

}  // namespace onnx_surgeon::preprocessing
