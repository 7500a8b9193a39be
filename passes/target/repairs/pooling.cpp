// Pools as strided Slices. A window is a product of ranges, so the axes are pooled one by one, at
// a cost of one Slice for each tap.

#include <algorithm>
#include <limits>

#include "families.h"

namespace onnx_surgeon::repairs {
namespace {

constexpr std::int64_t most_pool_taps = 64;

struct PooledAxis {
  WindowAxis window;
  std::optional<std::int64_t> size;
  /// How far the last window reaches past the padding, under ceil_mode.
  std::int64_t overhang = 0;

  std::int64_t padding() const { return window.pad_before + window.pad_after + overhang; }
};

/// Throws where the windows are not known.
std::vector<PooledAxis> pooled_axes(const Node& node, const Inference& facts) {
  const auto refuse = [](const char* reason) { throw Error(ErrorCode::unsupported, reason); };
  const Ints kernel = node.ints_attribute("kernel_shape").value_or(Ints{});
  const auto& shape = facts.shape(node.input(0));
  if (node.string_attribute("auto_pad", "NOTSET").starts_with("SAME"))
    refuse("runtimes differ on its automatic padding");
  std::vector<PooledAxis> axes;
  for (const WindowAxis& window : window_axes(node, kernel)) {
    PooledAxis axis{window, shape ? shape->at(axes.size() + 2).size() : std::nullopt};
    if (window.kernel > most_pool_taps) refuse("its window is too large");
    if (node.int_attribute("ceil_mode", 0) != 0 && window.stride > 1) {
      if (!axis.size || window.travel(*axis.size) < 0) refuse("ceil_mode needs a fixed size");
      if (window.last_starts_in_padding(axis.size)) refuse("its last window starts in the padding");
      axis.overhang = (window.stride - window.travel(*axis.size) % window.stride) % window.stride;
    }
    axes.push_back(axis);
  }
  return axes;
}

Value padded(Value image, const std::vector<PooledAxis>& axes, double filling, DataType dtype,
             Patch& patch) {
  const std::size_t rank = axes.size() + 2;
  Ints pads(2 * rank);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    pads[2 + i] = axes[i].window.pad_before;
    pads[rank + 2 + i] = axes[i].window.pad_after + axes[i].overhang;
  }
  if (pads == Ints(2 * rank)) return image;
  if (patch.opset() < 11) return patch.op("Pad", {image}, {{"pads", pads}, {"value", filling}});
  return patch.op("Pad", {image, patch.ints(pads), patch.scalar(filling, dtype)});
}

/// For each tap of the window along spatial axis `index`, the pixels that it meets.
std::vector<Value> taps_along(Value image, std::size_t index, const WindowAxis& window,
                              Patch& patch) {
  std::vector<Value> taps;
  for (std::int64_t start = 0; start < window.extent(); start += window.dilation) {
    const std::int64_t behind = window.extent() - 1 - start;
    const std::int64_t end = behind == 0 ? std::numeric_limits<std::int32_t>::max() : -behind;
    taps.push_back(patch.op("Slice", {image},
                            {{"starts", Ints{start}},
                             {"ends", Ints{end}},
                             {"axes", Ints{static_cast<std::int64_t>(index) + 2}},
                             {"steps", Ints{window.stride}}}));
  }
  return taps;
}

Value pooled(Value image, const std::vector<PooledAxis>& axes, const std::string& combine,
             Patch& patch) {
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const std::vector<Value> taps = taps_along(image, index, axes[index].window, patch);
    image = taps.front();
    for (std::size_t i = 1; i < taps.size(); ++i) image = patch.op(combine, {image, taps[i]});
  }
  return image;
}

/// Among equals the first counts, row by row, which is why the last axis goes first.
std::vector<Value> maxima_with_indices(const Node& node, Value image,
                                       const std::vector<PooledAxis>& axes, Patch& patch) {
  const Value x = node.input(0);
  const Value zero = patch.scalar(0, DataType::int64);
  const Value shape = patch.op("Shape", {x});
  const Value count = patch.op("ReduceProd", {shape}, {{"keepdims", 0}});
  const Value range = patch.op("Range", {zero, count, patch.scalar(1, DataType::int64)});
  Value indices = padded(patch.op("Reshape", {range, shape}), axes, -1, DataType::int64, patch);
  for (std::size_t index = axes.size(); index-- > 0;) {
    const std::vector<Value> taps = taps_along(image, index, axes[index].window, patch);
    const std::vector<Value> places = taps_along(indices, index, axes[index].window, patch);
    image = taps.front();
    indices = places.front();
    for (std::size_t i = 1; i < taps.size(); ++i) {
      indices = patch.op("Where", {patch.op("Greater", {taps[i], image}), places[i], indices});
      image = patch.op("Max", {image, taps[i]});
    }
  }
  return {image, indices};
}

/// Divides sums by the number of taps that count in each window.
Value averaged(Value sums, const std::vector<PooledAxis>& axes, bool counts_padding, DataType dtype,
               Patch& patch) {
  double everywhere = 1;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const auto& [window, size, overhang] = axes[index];
    if ((counts_padding ? overhang : axes[index].padding()) == 0) {
      everywhere *= static_cast<double>(window.kernel);
      continue;
    }
    const auto positions = size ? window.positions(*size, overhang > 0) : std::nullopt;
    if (!positions || positions > most_table_elements)
      throw Error(ErrorCode::unsupported,
                  "leaving the padding out of its count needs a fixed size");
    const std::int64_t first = counts_padding ? 0 : window.pad_before;
    const std::int64_t end = window.pad_before + *size + (counts_padding ? window.pad_after : 0);
    std::vector<double> counts(static_cast<std::size_t>(*positions));
    for (std::int64_t position = 0; position < *positions; ++position) {
      for (std::int64_t tap = 0; tap < window.kernel; ++tap) {
        const std::int64_t pixel = position * window.stride + tap * window.dilation;
        if (pixel >= first && pixel < end) ++counts[static_cast<std::size_t>(position)];
      }
    }
    Ints dims(axes.size() - index, 1);
    dims.front() = *positions;
    sums = patch.op("Div", {sums, patch.constant(Tensor::of_doubles(dtype, dims, counts), "taps")});
  }
  return everywhere == 1 ? sums : patch.op("Div", {sums, patch.scalar(everywhere, dtype)});
}

Outcome pool_by_slices(const Node& node, Patch& patch) {
  const DataType dtype = patch.facts().dtype(node.input(0));
  if (!is_floating(dtype) || patch.facts().fault(node)) return no_match;
  const std::vector<PooledAxis> axes = pooled_axes(node, patch.facts());
  if (node.is("MaxPool")) {
    const double lowest = -std::numeric_limits<double>::infinity();
    const Value image = padded(node.input(0), axes, lowest, dtype, patch);
    if (!node.output(1) || node.output(1).use_count() == 0)
      return patch.replace(node, pooled(image, axes, "Max", patch));
    if (node.int_attribute("storage_order", 0) != 0) return decline("its indices go by column");
    return patch.replace(node, maxima_with_indices(node, image, axes, patch));
  }
  // A sum overflows 16 bits long before the average does.
  const DataType wide = bit_width(dtype) < 32 ? DataType::float32 : dtype;
  const auto cast = [&](Value value, DataType to) {
    return wide == dtype ? value : patch.op("Cast", {value}, {{"to", to}});
  };
  const auto sums = [&](Value image) {
    return pooled(padded(image, axes, 0, wide, patch), axes, "Add", patch);
  };
  const Value image = cast(node.input(0), wide);
  if (node.is("AveragePool")) {
    const bool counts_padding = node.int_attribute("count_include_pad", 0) != 0;
    return patch.replace(node,
                         cast(averaged(sums(image), axes, counts_padding, wide, patch), dtype));
  }
  const auto p = static_cast<double>(node.int_attribute("p", 2));
  const Value powers = patch.op("Pow", {patch.op("Abs", {image}), patch.scalar(p, wide)});
  return patch.replace(node,
                       cast(patch.op("Pow", {sums(powers), patch.scalar(1 / p, wide)}), dtype));
}

Outcome unpool_by_scatter(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  const Value x = node.input(0);
  const auto& shape = facts.shape(x);
  const Ints kernel = node.ints_attribute("kernel_shape").value_or(Ints{});
  if (!shape || shape->size() != kernel.size() + 2) return decline("its rank is not known");
  Ints strides{1, 1};
  Ints margins{0, 0};
  for (const WindowAxis& window : window_axes(node, kernel)) {
    strides.push_back(window.stride);
    margins.push_back(window.kernel - window.stride - window.pad_before - window.pad_after);
  }
  Formula f(patch);
  const Value sizes =
      f.op("Add", {f.op("Mul", {f.sizes(facts, x, counting(shape->size())), f.integers(strides)}),
                   f.integers(margins)});
  if (node.input(2) &&
      (!facts.elements(sizes) || facts.elements(sizes) != facts.elements(node.input(2))))
    return decline("runtimes differ on an output_shape that is not the default");
  const Value zeros = patch.op("ConstantOfShape", {f.op("ReduceProd", {sizes})},
                               {{"value", Tensor::of_doubles(facts.dtype(x), {1}, {0})}});
  const Value flat =
      patch.op("ScatterElements", {zeros, f.reshape(node.input(1), {-1}), f.reshape(x, {-1})});
  return patch.replace(node, patch.op("Reshape", {flat, sizes}));
}

}  // namespace

void add_pooling(Repairs& repairs) {
  repairs.push_back({{"pool-by-slices", {"MaxPool", "AveragePool", "LpPool"}, pool_by_slices},
                     "write the pool as strided Slices"});
  repairs.push_back({{"unpool-by-scatter", {"MaxUnpool"}, unpool_by_scatter},
                     "write it as a ScatterElements into zeros"});
}

}  // namespace onnx_surgeon::repairs
