// Operators that are linear in their input, as a product with stored weights.

#include <cmath>
#include <numbers>

#include "families.h"

namespace onnx_surgeon::repairs {
namespace {

std::optional<Ints> constant_list(Value value, const Inference& facts) {
  const auto known = value ? facts.constant(value) : std::nullopt;
  return known && is_integer(known->dtype()) ? std::optional(known->to_ints()) : std::nullopt;
}

/// A DFT along one axis. Each sample has one part if it is real, and two if it is complex.
struct Transform {
  std::int64_t length;
  std::int64_t samples;
  std::int64_t parts;
  bool is_inverse;
  bool is_one_sided;

  bool gives_reals() const { return is_inverse && is_one_sided; }
  std::int64_t results() const { return is_one_sided && !is_inverse ? length / 2 + 1 : length; }
  std::int64_t result_parts() const { return gives_reals() ? 1 : 2; }

  /// [samples * parts, results * result_parts]. Samples past the length count for nothing.
  Tensor matrix(DataType dtype) const {
    const std::int64_t columns = results() * result_parts();
    std::vector<double> cells(static_cast<std::size_t>(samples * parts * columns));
    const auto cell = [&](std::int64_t row, std::int64_t column) -> double& {
      return cells[static_cast<std::size_t>(row * columns + column)];
    };
    const double turn = (is_inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
    for (std::int64_t n = 0; n < std::min(samples, gives_reals() ? length / 2 + 1 : length); ++n) {
      // Half a spectrum also stands for its mirror image.
      const double copies = gives_reals() && n > 0 && 2 * n != length ? 2 : 1;
      const double scale = is_inverse ? copies / static_cast<double>(length) : 1;
      for (std::int64_t k = 0; k < results(); ++k) {
        const double angle = turn * static_cast<double>(n * k % length);
        const double cosine = scale * std::cos(angle);
        const double sine = scale * std::sin(angle);
        cell(n * parts, k * result_parts()) = cosine;
        if (parts == 2) cell(2 * n + 1, k * result_parts()) = -sine;
        if (gives_reals()) continue;
        cell(n * parts, 2 * k + 1) = sine;
        if (parts == 2) cell(2 * n + 1, 2 * k + 1) = cosine;
      }
    }
    return Tensor::of_doubles(dtype, {samples * parts, columns}, cells);
  }
};

std::optional<std::size_t> signal_axis(const Node& dft, std::size_t rank, const Inference& facts) {
  constexpr int first_opset_with_axis_input = 20;
  std::optional<Ints> axis = Ints{dft.int_attribute("axis", 1)};
  if (dft.opset() >= first_opset_with_axis_input) {
    // Runtimes differ on the default, except at rank 3.
    if (!dft.input(2) && rank != 3) return std::nullopt;
    if (dft.input(2)) axis = constant_list(dft.input(2), facts);
  }
  const auto position =
      axis && axis->size() == 1 ? normalize_axis(axis->front(), rank) : std::nullopt;
  return position && *position + 1 < rank ? position : std::nullopt;
}

Outcome dft_as_product(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto& shape = facts.shape(node.input(0));
  const auto axis = shape ? signal_axis(node, shape->size(), facts) : std::nullopt;
  if (!axis) return decline("its axis is not known");
  const auto samples = (*shape)[*axis].size();
  const auto parts = shape->back().size();
  const auto asked = constant_list(node.input(1), facts);
  if (!samples || !parts || (node.input(1) && !(asked && asked->size() == 1)))
    return decline("its length is not fixed");
  Transform transform{*samples, *samples, *parts, node.int_attribute("inverse", 0) != 0,
                      node.int_attribute("onesided", 0) != 0};
  if (transform.gives_reals()) transform.length = 2 * (*samples - 1);
  if (asked) transform.length = asked->front();
  const bool has_right_parts = transform.is_one_sided ? *parts == (transform.is_inverse ? 2 : 1)
                                                      : *parts == 1 || *parts == 2;
  if (!has_right_parts || transform.length < 1 || *samples < 1)
    return decline("its input is no signal");
  if (transform.results() > most_table_elements / transform.result_parts() / *parts / *samples)
    return decline("its matrix would be too large");

  const std::size_t rank = shape->size();
  Formula f(patch);
  // A 0 keeps the size of its axis.
  Ints sizes(rank - 1, 0);
  sizes.back() = *samples * *parts;
  const Value rows = f.reshape(swap_axes(patch, node.input(0), rank, *axis, rank - 2), sizes);
  const Value matrix = patch.constant(transform.matrix(facts.dtype(node.input(0))), "dft");
  sizes.back() = transform.results();
  sizes.push_back(transform.result_parts());
  const Value result = f.reshape(patch.op("MatMul", {rows, matrix}), sizes);
  return patch.replace(node, swap_axes(patch, result, rank, *axis, rank - 2));
}

/// Each channel of the columns is one tap of a window, which a filter with a single 1 puts back.
Outcome col2im_as_convolution(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  const Type& type = facts.type(node.input(0));
  const auto image = constant_list(node.input(1), facts);
  const auto block = constant_list(node.input(2), facts);
  const auto channels = type.rank() == 3U ? (*type.shape())[1].size() : std::nullopt;
  if (!image || !block || !channels || image->size() != block->size())
    return decline("its image, block or channels are not fixed");
  if (!is_floating(type.dtype())) return decline("ConvTranspose takes only floats");

  Ints grid{0, *channels};
  Ints left_over;
  std::int64_t taps = 1;
  for (const WindowAxis& window : window_axes(node, *block)) {
    const std::int64_t size = (*image)[left_over.size()];
    const auto positions = window.positions(size, false);
    taps *= window.kernel;
    if (!positions || *channels % taps != 0 || *channels > most_table_elements / taps)
      return decline("its blocks do not fit, or are too large");
    grid.push_back(*positions);
    left_over.push_back(window.travel(size) % window.stride);
  }
  std::vector<double> filters(static_cast<std::size_t>(*channels * taps));
  for (std::int64_t channel = 0; channel < *channels; ++channel)
    filters[static_cast<std::size_t>(channel * taps + channel % taps)] = 1;
  Ints dims = *block;
  dims.insert(dims.begin(), {*channels, 1});
  Attributes attributes = node.attributes();
  attributes.emplace_back("group", *channels / taps);
  attributes.emplace_back("output_padding", left_over);
  const Value columns = patch.op("Reshape", {node.input(0)}, {{"shape", grid}});
  const Value weights = patch.constant(Tensor::of_doubles(type.dtype(), dims, filters), "taps");
  return patch.replace(node, patch.op("ConvTranspose", {columns, weights}, attributes));
}

/// [pixels, axes + 1]: each pixel's x, y and perhaps z, from -1 to 1, and then a 1.
Tensor base_grid(const Ints& sizes, std::int64_t pixels, bool aligns_corners, DataType dtype) {
  std::vector<double> cells;
  for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
    std::int64_t rest = pixel;
    for (auto size = sizes.rbegin(); size != sizes.rend(); rest /= *size++) {
      const auto index = static_cast<double>(rest % *size);
      const auto length = static_cast<double>(*size);
      cells.push_back((aligns_corners ? 2 * index / (length - 1) : (2 * index + 1) / length) - 1);
    }
    cells.push_back(1);
  }
  return Tensor::of_doubles(dtype, {pixels, std::ssize(sizes) + 1}, cells);
}

Outcome affine_grid_as_product(const Node& node, Patch& patch) {
  const auto asked = patch.facts().elements(node.input(1));
  const auto sizes = asked && (asked->size() == 4 || asked->size() == 5)
                         ? static_sizes(Shape(asked->begin() + 2, asked->end()))
                         : std::nullopt;
  if (!sizes) return decline("the size of its grid is not fixed");
  const bool aligns_corners = node.int_attribute("align_corners", 0) != 0;
  std::int64_t pixels = 1;
  for (const std::int64_t size : *sizes) {
    if (size < (aligns_corners ? 2 : 1)) return decline("runtimes differ on so short an axis");
    if (size > most_table_elements / 4 / pixels) return decline("its grid would be too large");
    pixels *= size;
  }
  const DataType dtype = patch.facts().dtype(node.input(0));
  const Value grid = patch.constant(base_grid(*sizes, pixels, aligns_corners, dtype), "grid");
  const Value moved = patch.op("MatMul", {grid, swap_axes(patch, node.input(0), 3, 1, 2)});
  Ints shape = *sizes;
  shape.insert(shape.begin(), 0);
  shape.push_back(std::ssize(*sizes));
  return patch.replace(node, patch.op("Reshape", {moved}, {{"shape", shape}}));
}

}  // namespace

void add_linear_maps(Repairs& repairs) {
  repairs.push_back({{"dft-as-product", {"DFT"}, dft_as_product}, "write it as a MatMul"});
  repairs.push_back({{"col2im-as-convolution", {"Col2Im"}, col2im_as_convolution},
                     "write it as a ConvTranspose"});
  repairs.push_back({{"affine-grid-as-product", {"AffineGrid"}, affine_grid_as_product},
                     "write it as a MatMul with a stored grid"});
}

}  // namespace onnx_surgeon::repairs
