// Resize with the settings that opsets 18 and 19 added.

#include <algorithm>
#include <cmath>

#include "families.h"
#include "onnx_surgeon/resampling.h"

namespace onnx_surgeon::repairs {
namespace {

constexpr std::size_t resize_scales = 2;
constexpr std::size_t resize_sizes = 3;

bool is_given(const Node& resize, std::size_t input, const Inference& facts) {
  return resize.input(input) && facts.type(resize.input(input)).sizes() != Ints{0};
}

/// The axes that the scales or sizes are for. Empty if one is out of range.
std::vector<std::size_t> listed_axes(const Node& resize, std::size_t rank) {
  std::vector<std::size_t> axes;
  for (const std::int64_t axis : resize.ints_attribute("axes").value_or(counting(rank))) {
    const auto position = normalize_axis(axis, rank);
    if (!position) return {};
    axes.push_back(*position);
  }
  return axes;
}

/// What is certain of every listed axis.
struct Stretching {
  /// Its length times its scale needs no rounding.
  bool is_whole = false;
  bool never_shrinks = false;
};

Stretching stretching_of(const Node& resize, const std::vector<std::size_t>& axes,
                         const Inference& facts) {
  const Shape& shape = *facts.shape(resize.input(0));
  Stretching found{true, true};
  if (is_given(resize, resize_sizes, facts)) {
    const auto sizes = facts.elements(resize.input(resize_sizes));
    found.never_shrinks = sizes && sizes->size() == axes.size();
    for (std::size_t i = 0; found.never_shrinks && i < axes.size(); ++i) {
      const Dim& from = shape[axes[i]];
      found.never_shrinks =
          (*sizes)[i] == from || (from.size() && (*sizes)[i].size() >= from.size());
    }
    return found;
  }
  const auto scales = facts.constant(resize.input(resize_scales));
  if (!scales || scales->size() != axes.size()) return {};
  auto axis = axes.begin();
  for (const double scale : scales->to_doubles()) {
    const double length = scale * static_cast<double>(shape[*axis++].size().value_or(1));
    found.is_whole = found.is_whole && length == std::floor(length);
    found.never_shrinks = found.never_shrinks && scale >= 1;
  }
  return found;
}

/// The sizes that keep_aspect_ratio_policy comes to, if none of them is rounded.
std::optional<Ints> sizes_of_same_ratio(const Node& resize, const std::vector<std::size_t>& axes,
                                        const Inference& facts) {
  const auto asked = facts.constant(resize.input(resize_sizes));
  Shape listed;
  for (const std::size_t axis : axes) listed.push_back((*facts.shape(resize.input(0)))[axis]);
  auto sizes = static_sizes(listed);
  if (!asked || !sizes || asked->size() != axes.size()) return std::nullopt;
  const Ints limits = asked->to_ints();
  const auto is_sane = [](std::int64_t size) { return size > 0 && size < WindowAxis::limit; };
  if (!std::ranges::all_of(limits, is_sane) || !std::ranges::all_of(*sizes, is_sane)) return {};
  const bool fits_inside = resize.string_attribute("keep_aspect_ratio_policy", "") == "not_larger";
  std::size_t best = 0;
  for (std::size_t i = 1; i < axes.size(); ++i) {
    if ((limits[i] * (*sizes)[best] < limits[best] * (*sizes)[i]) == fits_inside) best = i;
  }
  const std::int64_t divisor = (*sizes)[best];
  for (std::int64_t& size : *sizes) {
    if (size * limits[best] % divisor != 0) return std::nullopt;
    size = size * limits[best] / divisor;
  }
  return sizes;
}

/// Scales or sizes for every axis, from those for some.
Value for_all_axes(Value list, const std::vector<std::size_t>& axes, Value data, bool are_sizes,
                   Builder& build, const Inference& facts) {
  Formula f(build);
  std::vector<Value> entries;
  for (const std::int64_t axis : counting(*facts.type(data).rank())) {
    const auto listed = std::ranges::find(axes, static_cast<std::size_t>(axis));
    if (listed != axes.end()) {
      entries.push_back(f.gather(list, 0, {listed - axes.begin()}));
    } else {
      entries.push_back(are_sizes ? f.sizes(facts, data, {axis}) : f.reals({1}));
    }
  }
  return f.concat(entries, 0);
}

/// Drops each setting that makes no difference here, or that the inputs can express.
Outcome plain_resize(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto rank = facts.type(node.input(0)).rank();
  const std::string transform = node.string_attribute("coordinate_transformation_mode", "");
  const bool has_sizes = is_given(node, resize_sizes, facts);
  if (!rank || node.opset() < 18 || transform == "tf_crop_and_resize") return no_match;
  const std::vector<std::size_t> axes = listed_axes(node, *rank);
  if (axes.empty() || (!has_sizes && !node.input(resize_scales))) return no_match;

  const Node plain = with_inputs(patch, node, node.inputs());
  Builder build = Builder::before(plain);
  if (node.string_attribute("keep_aspect_ratio_policy", "stretch") != "stretch") {
    const auto sizes = has_sizes ? sizes_of_same_ratio(node, axes, facts) : std::nullopt;
    if (!sizes) return no_match;
    plain.set_input(resize_sizes, build.ints(*sizes));
    plain.remove_attribute("keep_aspect_ratio_policy");
  }
  const Stretching stretching = stretching_of(plain, axes, facts);
  if (transform == "half_pixel_symmetric" && stretching.is_whole)
    plain.set_attribute({"coordinate_transformation_mode", std::string("half_pixel")});
  if (node.int_attribute("antialias", 0) != 0 && stretching.never_shrinks)
    plain.remove_attribute("antialias");
  if (node.attribute("axes")) {
    const std::size_t list = has_sizes ? resize_sizes : resize_scales;
    plain.set_input(list,
                    for_all_axes(plain.input(list), axes, node.input(0), has_sizes, build, facts));
    plain.set_input(1, {});
    plain.remove_attribute("axes");
  }
  return plain.attributes() == node.attributes() ? no_match : patch.replace(node, plain.output());
}

/// The node's inputs as constants, and the image's sizes, with 1 for an open axis that stays.
struct FixedResize {
  Ints dims;
  std::vector<std::optional<Tensor>> inputs;
};

std::optional<FixedResize> fixed_resize(const Node& node, const Inference& facts) {
  const auto& shape = facts.shape(node.input(0));
  if (!shape) return std::nullopt;
  const std::vector<std::size_t> axes = listed_axes(node, shape->size());
  FixedResize fixed{{}, std::vector<std::optional<Tensor>>(node.input_count())};
  for (const Dim& size : *shape) fixed.dims.push_back(size.size().value_or(1));
  const auto is_open = [&](std::size_t axis) { return !(*shape)[axis].size(); };

  if (!is_given(node, resize_sizes, facts)) {
    const std::size_t index = node.opset() < 11 ? 1 : resize_scales;
    const auto scales = node.input(index) ? facts.constant(node.input(index)) : std::nullopt;
    if (!scales || scales->size() != axes.size()) return std::nullopt;
    auto axis = axes.begin();
    for (const double scale : scales->to_doubles()) {
      if (is_open(*axis++) && scale != 1) return std::nullopt;
    }
    fixed.inputs[index] = scales;
    return fixed;
  }
  const auto asked = facts.elements(node.input(resize_sizes));
  if (!asked || asked->size() != axes.size()) return std::nullopt;
  const bool stretches = node.string_attribute("keep_aspect_ratio_policy", "stretch") == "stretch";
  Ints sizes;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Dim& size = (*asked)[i];
    if (is_open(axes[i]) ? !stretches || size != (*shape)[axes[i]] : !size.size())
      return std::nullopt;
    sizes.push_back(size.size().value_or(1));
  }
  fixed.inputs[resize_sizes] = Tensor::of(sizes);
  return fixed;
}

/// Applies a [new length, old length] matrix along one axis.
Value resampled(Value image, std::size_t rank, std::size_t axis, const Tensor& matrix,
                Patch& patch) {
  if (axis + 2 == rank) return patch.op("MatMul", {patch.constant(matrix, "resampling"), image});
  const Value columns =
      folded_op(patch, patch.facts(), "Transpose", {patch.constant(matrix, "resampling")});
  const Value last = swap_axes(patch, image, rank, axis, rank - 1);
  return swap_axes(patch, patch.op("MatMul", {last, columns}), rank, axis, rank - 1);
}

Outcome resize_by_tables(const Node& node, Patch& patch) {
  const auto fixed = fixed_resize(node, patch.facts());
  if (!fixed) return decline("the sizes of the axes that it resizes are not fixed");
  const DataType dtype = patch.facts().dtype(node.input(0));
  const bool is_nearest = node.string_attribute("mode", "nearest") == "nearest";
  if (!is_nearest && !is_floating(dtype)) return decline("runtimes round its integers differently");
  const Resampling resampling =
      resampling_of(node, fixed->dims, fixed->inputs, most_table_elements);
  if (!resampling.refusal.empty()) return decline(resampling.refusal);
  Value image = node.input(0);
  for (const auto& [axis, table] : resampling.axes) {
    image = is_nearest
                ? patch.op("Gather", {image, patch.constant(table, "pixels")}, {{"axis", axis}})
                : resampled(image, fixed->dims.size(), axis, table.cast(dtype), patch);
  }
  return patch.replace(node, image);
}

}  // namespace

void add_resizing(Repairs& repairs) {
  repairs.push_back({.rule = {"plain-resize", {"Resize"}, plain_resize},
                     .summary = "write the same Resize with plainer settings",
                     .must_suffice = true});
  repairs.push_back({{"resize-by-tables", {"Resize"}, resize_by_tables},
                     "resize each axis with a MatMul, or with a Gather for the nearest pixel"});
}

}  // namespace onnx_surgeon::repairs
