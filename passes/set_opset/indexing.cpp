#include <algorithm>
#include <limits>

#include "empty_reshape.h"
#include "onnx_surgeon/toolkit.h"
#include "revisions.h"

namespace onnx_surgeon::opset {
namespace {

bool is_negative(std::int64_t number) { return number < 0; }

void count_axis_from_front(Conversion& c) {
  const std::int64_t axis = c.integer("axis", 0);
  if (axis < 0) c.set({"axis", c.axis(axis)});
}

void count_axes_from_front(Conversion& c) {
  if (!c.attribute("axes")) return;
  Ints axes = *c.node.ints_attribute("axes");
  const auto added = static_cast<std::int64_t>(c.node.is("Unsqueeze") ? axes.size() : 0);
  for (std::int64_t& axis : axes) {
    if (axis < 0) axis += static_cast<std::int64_t>(c.rank()) + added;
  }
  // Before opset 11, ONNX's inference for Squeeze skips axes that are out of order.
  if (c.node.is("Squeeze")) std::ranges::sort(axes);
  c.set({"axes", axes});
}

/// Adds `size` to the negative elements of a constant input.
void wrap_negatives(Conversion& c, std::size_t input, const Tensor& tensor, std::int64_t size) {
  Ints numbers = tensor.to_ints();
  for (std::int64_t& number : numbers) number += number < 0 ? size : 0;
  c.set_input(input, Tensor::of(tensor.dims(), numbers).cast(tensor.dtype()));
}

void count_slice_axes_from_front(Conversion& c) {
  if (!c.node.input(3)) return;
  const Tensor axes = c.constant(3, "axes");
  if (std::ranges::none_of(axes.to_ints(), is_negative)) return;
  wrap_negatives(c, 3, axes, static_cast<std::int64_t>(c.rank()));
}

bool is_never_negative(const Inference& facts, Value value) {
  constexpr int most_steps = 16;
  for (int step = 0; step < most_steps && value; ++step) {
    if (const auto known = facts.constant(value)) {
      return std::ranges::none_of(known->to_doubles(), [](double index) { return index < 0; });
    }
    if (const auto elements = facts.elements(value)) {
      return std::ranges::all_of(*elements, [&](const Dim& d) { return facts.is_non_negative(d); });
    }
    const auto node = value.producer();
    if (!node) return false;
    if (has_trait(*node, Trait::chooses) || node->is({"NonZero", "Shape"}) ||
        (node->is("TopK") && value == node->output(1))) {
      return true;
    }
    const bool widens = node->is("Cast") && bit_width(facts.dtype(value)) >= 32;
    if (!widens && !only_moves_first_input(*node)) return false;
    value = node->input(0);
  }
  return false;
}

/// The size of the first input along the node's axis, as a list of one.
Value computed_size(Conversion& c) {
  const auto axis = static_cast<std::int64_t>(c.axis(c.integer("axis", 0)));
  return c.op("Gather", {c.op("Shape", {c.node.input(0)}), c.ints({axis})});
}

void count_indices_from_front(Conversion& c) {
  const Value indices = c.node.input(1);
  if (is_never_negative(c.facts(), indices)) return;
  const auto known = c.facts().constant(indices);
  const auto size = c.size(c.integer("axis", 0));
  if (known && size) return wrap_negatives(c, 1, *known, *size);

  const DataType dtype = c.facts().dtype(indices);
  if (dtype == DataType::undefined) c.refuse("the element type of its indices is not known");
  const auto scalar = [&](std::int64_t number, DataType type) {
    return Builder::before(c.node).scalar(static_cast<double>(number), type);
  };
  const Value length = size ? scalar(*size, dtype)
                            : c.op("Cast", {c.op("Squeeze", {computed_size(c)})}, {{"to", dtype}});
  // Before opset 9, Less compares floats only.
  const Value is_below = c.op(
      "Less", {c.op("Cast", {indices}, {{"to", DataType::float32}}), scalar(0, DataType::float32)});
  const Value offset = c.op("Mul", {c.op("Cast", {is_below}, {{"to", dtype}}), length});
  c.set_input(1, c.op("Add", {indices, offset}));
}

/// Before opset 11, ONNX says that a negative index picks nothing, and ONNX Runtime wraps it.
void check_one_hot_indices(Conversion& c) {
  if (is_never_negative(c.facts(), c.node.input(0))) return;
  c.refuse("its indices may be negative, and those count from the back only from opset 11 on");
}

void lower_one_hot(Conversion& c) {
  check_one_hot_indices(c);
  const std::int64_t axis = c.integer("axis", -1);
  if (axis < -1) c.set({"axis", axis + 1 + static_cast<std::int64_t>(c.rank())});
}

void drop_noop_with_empty_axes(Conversion& c) {
  const bool is_no_op = c.integer("noop_with_empty_axes", 0) != 0 && !c.attribute("axes");
  c.drop("noop_with_empty_axes");
  if (!is_no_op) return;
  if (!c.node.is({"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd"})) {
    c.refuse("it cannot reduce over no axis there");
  }
  c.replace(c.op("Identity", {c.node.input(0)}));
}

void drop_unit_steps(Conversion& c) {
  if (!c.node.input(4)) return;
  const Ints steps = c.constant(4, "steps").to_ints();
  if (steps != Ints(steps.size(), 1)) c.refuse("it has no steps there");
  c.set_input(4, Value());
}

void count_split_outputs(Conversion& c) {
  if (!c.node.input(1)) c.set({"num_outputs", c.node.output_count()});
}

/// Each part has the size divided by the count, rounded up, and the last has what is left.
void compute_split(Conversion& c, std::int64_t parts) {
  const auto& first = c.facts().shape(c.node.output(0));
  if (parts == 1 || (first && first == c.facts().shape(c.node.outputs().back()))) return;
  if (c.target() < 13) c.refuse("its axis may not divide evenly, and sizes must be fixed there");
  const Value whole = computed_size(c);
  const Value part = c.op("Div", {c.op("Add", {whole, c.ints({parts - 1})}), c.ints({parts})});
  std::vector<Value> sizes(c.node.output_count(), part);
  sizes.back() = c.op("Sub", {whole, c.op("Mul", {part, c.ints({parts - 1})})});
  c.set_input(1, c.op("Concat", sizes, {{"axis", 0}}));
}

void spell_out_split(Conversion& c) {
  if (!c.attribute("num_outputs")) return;
  c.drop("num_outputs");
  const auto parts = static_cast<std::int64_t>(c.node.output_count());
  const auto size = c.size(c.integer("axis", 0));
  if (!size) return compute_split(c, parts);
  if (*size % parts == 0) return;
  Ints sizes(c.node.output_count(), (*size / parts) + 1);
  sizes.back() = *size - ((parts - 1) * sizes.front());
  if (sizes.back() < 0) c.refuse("its axis is too short for its outputs");
  c.set_input(1, Tensor::of(sizes));
}

void pad_every_axis(Conversion& c) {
  if (!c.node.input(3)) return;
  const Ints axes = c.constant(3, "axes").to_ints();
  const Ints pads = c.constant(1, "pads").to_ints();
  const std::size_t rank = c.rank();
  Ints all(2 * rank, 0);
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const std::size_t axis = c.axis(axes[index]);
    if (axis >= rank || pads.size() != 2 * axes.size()) c.refuse("its pads do not fit its axes");
    all[axis] = pads[index];
    all[rank + axis] = pads[axes.size() + index];
  }
  c.set_input(1, Tensor::of(all));
  c.set_input(3, Value());
}

void refuse_wrapping(Conversion& c) {
  if (c.text("mode", "constant") == "wrap") c.refuse("it has no mode 'wrap' there");
}

void drop_allowzero(Conversion& c) {
  const Value value = c.node.input(0);
  const Value target = c.node.input(1);
  if (c.integer("allowzero", 0) != 0 &&
      !is_same_if_zeros_copy(c.facts(), c.facts().shape(value), c.facts().elements(target))) {
    c.set_input(0, with_zeros_to_copy(c, value, target));
  }
  c.drop("allowzero");
}

void slice_whole_shape(Conversion& c) {
  const std::int64_t start = c.integer("start", 0);
  if (start == 0 && !c.attribute("end")) return;
  const std::int64_t end = c.integer("end", std::numeric_limits<std::int64_t>::max());
  const Value shape = c.op("Shape", {c.node.input(0)});
  c.replace(c.op("Slice", {shape}, {{"starts", Ints{start}}, {"ends", Ints{end}}}));
}

void refuse_extreme_reduction(Conversion& c) {
  const std::string reduction = c.text("reduction", "none");
  if (reduction == "max" || reduction == "min") c.refuse("it has no such reduction there");
}

void refuse_mean_reduction(Conversion& c) {
  if (c.text("reduction", "none") == "mean") c.refuse("it has no such reduction there");
}

void widen_indices(Conversion& c) {
  const Value indices = c.node.input(1);
  if (!indices || c.facts().dtype(indices) == DataType::int64) return;
  if (const auto known = c.facts().constant(indices)) {
    return c.set_input(1, known->cast(DataType::int64));
  }
  c.set_input(1, c.op("Cast", {indices}, {{"to", DataType::int64}}));
}

}  // namespace

std::vector<Revision> indexing_revisions() {
  const std::vector<std::string_view> reductions = operators_with(Trait::reduces);
  std::vector<Revision> revisions{
      {{"Slice"}, 10, nullptr, drop_unit_steps},
      {{"ArgMax", "ArgMin", "Compress", "Concat", "Flatten", "Split", "Softmax", "LogSoftmax",
        "Hardmax", "ScatterElements"},
       11,
       nullptr,
       count_axis_from_front},
      {reductions, 11, nullptr, count_axes_from_front},
      {{"Squeeze", "Unsqueeze"}, 11, nullptr, count_axes_from_front},
      {{"Slice"}, 11, nullptr, count_slice_axes_from_front},
      {{"Gather", "ScatterElements"}, 11, nullptr, count_indices_from_front},
      {{"Scatter"}, 11, [](Conversion& c) { c.set_operator("ScatterElements"); }},
      {{"ScatterElements"}, 11, nullptr, [](Conversion& c) { c.set_operator("Scatter"); }},
      {{"OneHot"}, 11, check_one_hot_indices, lower_one_hot},
      {{"Pad"},
       11,
       [](Conversion& c) { c.number_to_input("value", 2); },
       [](Conversion& c) { c.number_to_attribute(2, "value"); }},
      {{"TopK"}, 11, nullptr, [](Conversion& c) { c.drop("sorted"); }},
      {{"Reshape"}, 14, nullptr, drop_allowzero},
      {{"Shape"}, 15, nullptr, slice_whole_shape},
      {{"Split"}, 18, count_split_outputs, spell_out_split},
      {{"Pad"}, 18, nullptr, pad_every_axis},
      {{"ScatterElements", "ScatterND"}, 18, nullptr, refuse_extreme_reduction},
      {{"Pad"}, 19, nullptr, refuse_wrapping},
      {{"ScatterElements", "ScatterND"}, 29, nullptr, refuse_mean_reduction},
      {{"GatherND", "ScatterND"}, 29, nullptr, widen_indices},
  };
  for (const MovedList& list : moved_lists()) {
    if (std::ranges::count(reductions, list.op_type) == 0) continue;
    revisions.push_back({{list.op_type}, list.since, nullptr, drop_noop_with_empty_axes});
  }
  return revisions;
}

}  // namespace onnx_surgeon::opset
