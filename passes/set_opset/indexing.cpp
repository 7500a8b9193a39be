#include <algorithm>
#include <limits>

#include "editing/graphs.h"
#include "set_opset/revisions.h"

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

void count_indices_from_front(Conversion& c) {
  const auto indices = c.facts().constant(c.node.input(1));
  if (!indices) return c.warn("before opset 11, its indices must not be negative");
  if (std::ranges::none_of(indices->to_ints(), is_negative)) return;
  const auto size = c.size(c.integer("axis", 0));
  if (!size) c.refuse("it has negative indices into an axis of unknown size");
  wrap_negatives(c, 1, *indices, *size);
}

void check_one_hot_indices(Conversion& c) {
  const std::string change = "negative indices count from the back only from opset 11 on";
  const auto indices = c.facts().constant(c.node.input(0));
  if (!indices) return c.warn(change);
  if (std::ranges::any_of(indices->to_doubles(), [](double i) { return i < 0; })) c.refuse(change);
}

void lower_one_hot(Conversion& c) {
  check_one_hot_indices(c);
  const std::int64_t axis = c.integer("axis", -1);
  if (axis < -1) c.set({"axis", axis + 1 + static_cast<std::int64_t>(c.rank())});
}

void axes_to_input(Conversion& c) { c.list_to_input("axes", 1); }

void axes_to_attribute(Conversion& c) {
  c.list_to_attribute(1, "axes");
  const bool is_no_op = c.integer("noop_with_empty_axes", 0) != 0 && !c.attribute("axes");
  c.drop("noop_with_empty_axes");
  if (!is_no_op) return;
  if (!editing::is_any_of(c.node,
                          {"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd"})) {
    c.refuse("it cannot reduce over no axis there");
  }
  c.replace(c.op("Identity", {c.node.input(0)}));
}

void slice_to_inputs(Conversion& c) {
  c.list_to_input("starts", 1);
  c.list_to_input("ends", 2);
  c.list_to_input("axes", 3);
}

void slice_to_attributes(Conversion& c) {
  if (c.node.input(4)) {
    const Ints steps = c.constant(4, "steps").to_ints();
    if (steps != Ints(steps.size(), 1)) c.refuse("it has no steps there");
  }
  c.set_input(4, Value());
  c.list_to_attribute(3, "axes");
  c.list_to_attribute(2, "ends");
  c.list_to_attribute(1, "starts");
}

void count_split_outputs(Conversion& c) {
  if (!c.node.input(1)) c.set({"num_outputs", c.node.output_count()});
}

void spell_out_split(Conversion& c) {
  if (!c.attribute("num_outputs")) return;
  c.drop("num_outputs");
  const auto parts = static_cast<std::int64_t>(c.node.output_count());
  const auto size = c.size(c.integer("axis", 0));
  if (!size) return c.warn("before opset 18, it fails unless its axis divides evenly");
  if (*size % parts == 0) return;
  Ints sizes(c.node.output_count(), (*size / parts) + 1);
  sizes.back() = *size - ((parts - 1) * sizes.front());
  if (sizes.back() < 0) c.refuse("its axis is too short for its outputs");
  c.set_input(1, Tensor::of(sizes));
}

void pad_to_inputs(Conversion& c) {
  c.list_to_input("pads", 1);
  c.number_to_input("value", 2);
}

void pad_to_attributes(Conversion& c) {
  c.number_to_attribute(2, "value");
  c.list_to_attribute(1, "pads");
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
  if (c.integer("allowzero", 0) != 0) {
    const auto shape = c.facts().constant(c.node.input(1));
    if (!shape) c.warn("before opset 14, it cannot make a tensor with no elements");
    if (shape && std::ranges::count(shape->to_ints(), 0) > 0) c.refuse("a size of 0 copies there");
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

void k_to_input(Conversion& c) {
  c.set_input(1, c.ints({c.integer("k", 0)}));
  c.drop("k");
}

void k_to_attribute(Conversion& c) {
  const Ints k = c.constant(1, "K").to_ints();
  if (k.size() != 1) c.refuse("'K' is not one number");
  c.set({"k", k[0]});
  c.set_input(1, Value());
}

void refuse_extreme_reduction(Conversion& c) {
  const std::string reduction = c.text("reduction", "none");
  if (reduction == "max" || reduction == "min") c.refuse("it has no such reduction there");
}

}  // namespace

std::vector<Revision> indexing_revisions() {
  const std::vector<std::string_view> reductions{
      "ReduceL1",   "ReduceL2",  "ReduceLogSum", "ReduceLogSumExp", "ReduceMax",
      "ReduceMean", "ReduceMin", "ReduceProd",   "ReduceSumSquare"};
  const std::vector<std::string_view> early_movers{"ReduceSum", "Squeeze", "Unsqueeze"};
  return {
      {{"Slice"}, 10, slice_to_inputs, slice_to_attributes},
      {{"TopK"}, 10, k_to_input, k_to_attribute},
      {{"ArgMax", "ArgMin", "Compress", "Concat", "Flatten", "Split", "Softmax", "LogSoftmax",
        "Hardmax", "ScatterElements"},
       11,
       nullptr,
       count_axis_from_front},
      {reductions, 11, nullptr, count_axes_from_front},
      {early_movers, 11, nullptr, count_axes_from_front},
      {{"Slice"}, 11, nullptr, count_slice_axes_from_front},
      {{"Gather", "ScatterElements"}, 11, nullptr, count_indices_from_front},
      {{"Scatter"}, 11, [](Conversion& c) { c.set_operator("ScatterElements"); }},
      {{"ScatterElements"}, 11, nullptr, [](Conversion& c) { c.set_operator("Scatter"); }},
      {{"OneHot"}, 11, check_one_hot_indices, lower_one_hot},
      {{"Pad"}, 11, pad_to_inputs, pad_to_attributes},
      {{"TopK"}, 11, nullptr, [](Conversion& c) { c.drop("sorted"); }},
      {early_movers, 13, axes_to_input, axes_to_attribute},
      {{"Split"},
       13,
       [](Conversion& c) { c.list_to_input("split", 1); },
       [](Conversion& c) { c.list_to_attribute(1, "split"); }},
      {{"Reshape"}, 14, nullptr, drop_allowzero},
      {{"Shape"}, 15, nullptr, slice_whole_shape},
      {reductions, 18, axes_to_input, axes_to_attribute},
      {{"Split"}, 18, count_split_outputs, spell_out_split},
      {{"Pad"}, 18, nullptr, pad_every_axis},
      {{"ScatterElements", "ScatterND"}, 18, nullptr, refuse_extreme_reduction},
      {{"Pad"}, 19, nullptr, refuse_wrapping},
  };
}

}  // namespace onnx_surgeon::opset
