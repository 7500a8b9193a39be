#include "onnx_surgeon/placement.h"

#include <algorithm>

namespace onnx_surgeon {
namespace {

/// Arithmetic on sizes, each of which is int64[2].
struct Sizes {
  Formula& f;

  Value of(const ImageSize& size) const { return f.integers({size[0], size[1]}); }
  Value square(std::int64_t side) const { return of({side, side}); }

  /// `n` is not negative.
  Value quotient(Value n, Value d, Rounding rounding) const {
    const Value whole = f.div(n, d);
    if (rounding == Rounding::down) return whole;
    // Twice the remainder must pass d, or reach it where the whole part is odd.
    const Value two = f.integer(2);
    const Value odd = f.sub(whole, f.mul(f.div(whole, two), two));
    const Value rest = f.add(f.mul(f.sub(n, f.mul(whole, d)), two), odd);
    return f.add(whole, f.cast(f.op("Less", {d, rest}), DataType::int64));
  }

  /// The length that each side of `region` has when the other is scaled to that of `box`.
  Value in_proportion(Value region, Value box, Rounding rounding) const {
    const auto turned = [&](Value size) { return f.gather(size, 0, {1, 0}); };
    const Value product = f.mul(region, turned(box));
    return quotient(product, turned(region), rounding);
  }

  Value inside(Value region, Value box, Rounding rounding) const {
    const Value size = f.least(in_proportion(region, box, rounding), box);
    return f.most(size, f.integer(1));
  }

  Value around(Value region, Value box, Rounding rounding) const {
    return f.most(in_proportion(region, box, rounding), box);
  }
};

Value frame_size(Formula& f, Value input, PixelLayout layout) {
  const ImageSize known = frame_size_of(input.shape().value_or(Shape()), layout);
  if (std::ranges::min(known) >= 0) return Sizes{f}.of(known);
  const std::int64_t rows = layout == PixelLayout::planar || layout == PixelLayout::packed ? 2 : 1;
  const Value sides = f.gather(f.op("Shape", {input}), 0, {rows, rows + 1});
  if (layout == PixelLayout::packed) return f.div(sides, f.integers({1, 3}));
  if (layout != PixelLayout::nv12 && layout != PixelLayout::i420) return sides;
  return f.op("Mul", {f.div(sides, f.integers({3, 1})), f.integers({2, 1})});
}

Value scaled_size(const Sizes& sizes, Value region, const InputDescription& description) {
  const Fit fit = description.fit.value_or(Fit::stretch);
  if (fit == Fit::stretch) return description.resize ? sizes.of(*description.resize) : region;
  if (description.scaled_size) return sizes.of(*description.scaled_size);

  const Rounding rounding = description.size_rounding.value_or(
      fit == Fit::center_crop ? Rounding::down : Rounding::nearest);
  const auto& longer = description.long_side;
  if (description.short_side) {
    const Value size = sizes.around(region, sizes.square(*description.short_side), rounding);
    if (!longer) return size;
    return sizes.f.least(size, sizes.inside(region, sizes.square(*longer), Rounding::nearest));
  }
  if (longer) return sizes.inside(region, sizes.square(*longer), rounding);
  if (!description.resize) return region;
  const Value network = sizes.of(*description.resize);
  return fit == Fit::center_crop ? sizes.around(region, network, rounding)
                                 : sizes.inside(region, network, rounding);
}

Value network_size(const Sizes& sizes, Value resized, const InputDescription& description) {
  if (description.resize) return sizes.of(*description.resize);
  if (description.multiple == 1) return resized;
  Formula& f = sizes.f;
  const Value step = f.integer(description.multiple);
  return f.mul(f.div(f.add(resized, f.integer(description.multiple - 1)), step), step);
}

Value offset_of(const Sizes& sizes, Value resized, Value network,
                const InputDescription& description) {
  Formula& f = sizes.f;
  const auto half = [&](Value larger, Value smaller) {
    const Value spare = f.sub(larger, smaller);
    return sizes.quotient(spare, f.integer(2), description.margin_rounding);
  };
  if (description.fit == Fit::letterbox) return half(network, resized);
  if (description.fit == Fit::center_crop)
    return f.op("Sub", {f.integer(0), half(resized, network)});
  return sizes.square(0);
}

}  // namespace

Placement place_frame(Formula& formula, Value frame_input, const InputDescription& description,
                      DataType dtype) {
  const Sizes sizes{formula};
  const auto& crop = description.crop;
  const Value frame = frame_size(formula, frame_input, description.layout);
  const Value origin = crop ? sizes.of({crop->top, crop->left}) : sizes.square(0);
  const Value region = crop ? sizes.of({crop->height, crop->width}) : frame;
  const Value resized = scaled_size(sizes, region, description);
  const Value network = network_size(sizes, resized, description);
  const Value offset = offset_of(sizes, resized, network, description);
  const auto typed = [&](Value size) {
    return dtype == DataType::int64 ? size : formula.cast(size, dtype);
  };
  return {typed(frame),   typed(origin), typed(region),
          typed(resized), typed(offset), typed(network)};
}

}  // namespace onnx_surgeon
