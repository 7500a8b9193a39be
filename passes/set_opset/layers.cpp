#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "empty_reshape.h"
#include "newer_forms.h"
#include "revisions.h"

namespace onnx_surgeon::opset {
namespace {

/// Whether one axis, and everything from that axis on, are the same elements.
bool is_last_in_effect(const Conversion& c, std::int64_t axis) {
  if (axis == -1) return true;
  const auto& shape = c.facts().shape(c.node.input(0));
  if (!shape || c.axis(axis) >= shape->size()) return false;
  return std::all_of(shape->begin() + static_cast<std::ptrdiff_t>(c.axis(axis)) + 1, shape->end(),
                     [](const Dim& dim) { return dim.size() == 1; });
}

void softmax_over_flattened(Conversion& c) {
  const std::int64_t axis = c.integer("axis", 1);
  if (is_last_in_effect(c, axis)) return c.set({"axis", axis});
  const Value input = c.node.input(0);
  const Value rows = c.op(c.node.op_type(), {c.op("Flatten", {input}, {{"axis", axis}})});
  const auto sizes = c.facts().type(input).sizes();
  const Value shape = sizes ? c.ints(*sizes) : c.op("Shape", {input});
  const auto& dims = c.facts().shape(input);
  // The rows keep the first size if they are cut after it.
  const auto kept = dims && axis == 1 && !dims->empty() ? Shape{dims->front()} : Shape();
  if (is_same_if_zeros_copy(c.facts(), kept, dims))
    return c.replace(c.op("Reshape", {rows, shape}));
  c.replace(c.target() >= 14 ? c.op("Reshape", {rows, shape}, {{"allowzero", 1}})
                             : c.op("Reshape", {with_zeros_to_copy(c, rows, shape), shape}));
}

void softmax_over_last_axis(Conversion& c) {
  const std::int64_t axis = c.integer("axis", -1);
  if (is_last_in_effect(c, axis)) return c.set({"axis", axis});
  Ints perm(c.rank());
  std::iota(perm.begin(), perm.end(), 0);
  if (c.axis(axis) >= perm.size()) c.refuse("its axis is out of range");
  std::swap(perm[c.axis(axis)], perm.back());
  const Value moved = c.op("Transpose", {c.node.input(0)}, {{"perm", perm}});
  const Value result = c.op(c.node.op_type(), {moved}, {{"axis", perm.size() - 1}});
  c.replace(c.op("Transpose", {result}, {{"perm", perm}}));
}

void bounds_to_inputs(Conversion& c) {
  c.number_to_input("min", 1);
  c.number_to_input("max", 2);
}

void bounds_to_attributes(Conversion& c) {
  c.number_to_attribute(2, "max");
  c.number_to_attribute(1, "min");
  // Crossed bounds give the upper one, where the old operator rejects them.
  const float max = c.node.float_attribute("max", std::numeric_limits<float>::infinity());
  if (c.node.float_attribute("min", max) > max) c.set({"min", max});
}

void constant_as_tensor(Conversion& c) {
  if (c.node.attribute("value") || c.node.attribute("sparse_value")) return;
  const auto tensor = c.node.output().constant();
  if (!tensor) c.refuse("its value depends on the function's caller");
  for (const Attribute& attribute : Attributes(c.node.attributes())) c.drop(attribute.name());
  c.set({"value", *tensor});
}

/// Before opset 9, a Constant holds floats only, while a weight may hold anything.
void constant_as_weight(Conversion& c) {
  const auto tensor = c.node.output().constant();
  if (!tensor || is_floating(tensor->dtype()) || c.node.graph().function()) return;
  c.replace(Builder::before(c.node).constant(*tensor));
}

void omit_unused_mask(Conversion& c) {
  const Value mask = c.node.output(1);
  if (!mask) return;
  if (mask.use_count() > 0) c.refuse("its mask differs there");
  c.node.omit_output(1);
}

void ratio_to_input(Conversion& c) {
  omit_unused_mask(c);
  if (c.attribute("ratio")) {
    c.set_input(1, Tensor::scalar(c.node.float_attribute("ratio", 0), DataType::float32));
  }
  c.drop("ratio");
}

void to_inference_dropout(Conversion& c) {
  omit_unused_mask(c);
  if (c.node.input(2) && c.constant(2, "training_mode").to_ints() != Ints{0}) {
    c.refuse("it has no training mode there");
  }
  // Outside training, the ratio and the seed have no effect.
  c.set_input(2, Value());
  c.set_input(1, Value());
  c.drop("seed");
}

void require_inference_statistics(Conversion& c) {
  for (std::size_t index = 1; index < c.node.output_count(); ++index) {
    if (c.node.output(index)) c.refuse("its training outputs differ there");
  }
}

void supply_zero_bias(Conversion& c) {
  if (c.node.input(2)) return;
  const DataType dtype = c.facts().dtype(c.node.input(0));
  if (dtype == DataType::undefined) c.refuse("the element type of its input is not known");
  c.set_input(2, Tensor::of_doubles(dtype, {1}, {0}));
}

void require_equal_shapes(Conversion& c) {
  const auto& first = c.facts().shape(c.node.input(0));
  for (std::size_t index = 1; index < c.node.input_count(); ++index) {
    if (!first || c.facts().shape(c.node.input(index)) != first) {
      c.refuse("it does not broadcast there");
    }
  }
}

void drop_unit_dilations(Conversion& c) {
  if (!c.attribute("dilations")) return;
  const Ints dilations = *c.node.ints_attribute("dilations");
  if (dilations == Ints(dilations.size(), 1)) c.drop("dilations");
}

/// From opset 19, ONNX Runtime miscounts padding that differs between sides. Zeros that count are
/// the same as a Pad beforehand.
void pad_before_averaging(Conversion& c) {
  if (c.node.has_attribute_references() || c.integer("count_include_pad", 0) == 0) return;
  Ints pads = c.node.ints_attribute("pads").value_or(Ints{});
  if (pads.empty() || pads == Ints(pads.size(), pads[0])) return;
  if (c.integer("ceil_mode", 0) != 0)
    c.refuse("ONNX Runtime counts its uneven padding otherwise there");
  pads.insert(pads.begin() + (std::ssize(pads) / 2), 2, 0);
  pads.insert(pads.begin(), 2, 0);
  c.set_input(0, c.op("Pad", {c.node.input(0)}, {{"pads", pads}}));
  c.drop("pads");
}

/// From opset 22, a last window that would start in the padding is left out.
void require_same_windows(Conversion& c) {
  if (c.integer("ceil_mode", 0) == 0 || !c.attribute("kernel_shape")) return;
  for (const char* name : {"strides", "dilations", "pads", "auto_pad"}) c.attribute(name);
  std::vector<WindowAxis> windows;
  try {
    windows = window_axes(c.node, c.attribute("kernel_shape")->as<Ints>());
  } catch (const Error& error) {
    c.refuse(error.message());
  }
  for (std::size_t axis = 0; axis < windows.size(); ++axis) {
    if (windows[axis].last_starts_in_padding(c.size(static_cast<std::int64_t>(axis) + 2))) {
      c.refuse("its last window may start in the padding, and counts only before opset 22");
    }
  }
}

void require_one_scale(Conversion& c) {
  const auto sizes = c.facts().type(c.node.input(1)).sizes();
  if (sizes != Ints{} && sizes != Ints{1}) c.refuse("it has one scale for the whole tensor there");
  c.drop("axis");
}

/// Before opset 21 there is one scale and bias for each group, and from then on for each channel.
void repeat_for_channels(Conversion& c) {
  const std::int64_t groups = c.integer("num_groups", 0);
  if (groups < 1) c.refuse("it has no groups");
  const auto size = c.size(1);
  const Value repeats =
      size ? c.ints({*size / groups})
           : c.op("Div",
                  {c.op("Shape", {c.node.input(0)}, {{"start", 1}, {"end", 2}}), c.ints({groups})});
  for (const std::size_t input : {1, 2}) {
    const Value column = c.op("Reshape", {c.node.input(input), c.ints({-1, 1})});
    c.set_input(input, c.op("Reshape", {c.op("Expand", {column, repeats}), c.ints({-1})}));
  }
}

void dft_axis_to_input(Conversion& c) {
  c.set_input(2, Tensor::of<std::int64_t>({}, {c.integer("axis", 1)}));
  c.drop("axis");
}

void dft_axis_to_attribute(Conversion& c) {
  const Ints axis = c.node.input(2) ? c.constant(2, "axis").to_ints() : Ints{-2};
  if (axis.size() != 1) c.refuse("'axis' is not one number");
  c.set({"axis", c.axis(axis[0])});
  c.set_input(2, Value());
}

void require_finite_for_fnuz(Conversion& c) {
  const DataType to = c.facts().dtype(c.node.output());
  if (to != DataType::float8e4m3fnuz && to != DataType::float8e5m2fnuz) return;
  const auto known = c.facts().constant(c.node.input(0));
  const bool is_finite =
      is_integer(c.facts().dtype(c.node.input(0))) ||
      (known && known->is_plain() &&
       std::ranges::none_of(known->to_doubles(), [](double x) { return std::isinf(x); }));
  if (is_finite || c.integer("saturate", 1) == 0) return;
  c.refuse("an infinity saturates from opset 24 on, and becomes NaN before");
}

void require_alike_branches(Conversion& c) {
  const std::vector<Value> first = c.node.subgraph("then_branch").outputs();
  const std::vector<Value> second = c.node.subgraph("else_branch").outputs();
  for (std::size_t index = 0; index < std::min(first.size(), second.size()); ++index) {
    const auto& shape = c.facts().shape(first[index]);
    if (shape != c.facts().shape(second[index])) c.refuse("its branches must agree in shape there");
  }
}

void require_front_scan_axes(Conversion& c) {
  for (const char* name : {"scan_input_axes", "scan_output_axes"}) {
    if (!c.attribute(name)) continue;
    for (const std::int64_t axis : c.attribute(name)->as<Ints>()) {
      if (axis < 0) c.refuse("it takes no negative axes there");
    }
  }
}

void pin_hamming_coefficients(Conversion& c) {
  for (const Attribute& coefficient : first_hamming_coefficients()) c.set(coefficient);
}

void drop_hamming_coefficients(Conversion& c) {
  if (!has_first_hamming_coefficients(c.node)) c.refuse("its coefficients differ there");
  for (const Attribute& coefficient : first_hamming_coefficients()) c.drop(coefficient.name());
}

void to_matrix_gemm(Conversion& c) {
  if (c.rank() != 2) c.refuse("it multiplies only matrices there");
  // Before opset 29, 0 times an infinite bias may be NaN.
  if (c.attribute("beta") && c.node.float_attribute("beta", 1) == 0) c.set_input(2, Value());
}

void refuse_floored_floats(Conversion& c) {
  if (is_integer(c.facts().dtype(c.node.input(0))) || c.integer("fmod", 0) != 0) return;
  c.refuse("its input may be floating-point, which needs fmod there");
}

void require_short_shifts(Conversion& c) {
  if (shifts_within_width(c.node, c.facts())) return;
  c.refuse("it may shift by the whole width, which is undefined there");
}

void require_two_outputs(Conversion& c) {
  if (c.node.output_count() > 2) c.refuse("it has no output 'states' there");
}

void refuse_other_variance(Conversion& c) {
  c.refuse("it takes the variance as a difference of squares there");
}

void refuse_batched_scan(Conversion& c) { c.refuse("Scan has a batch axis only in opset 8"); }

}  // namespace

std::vector<Revision> layer_revisions() {
  return {
      {{"Max", "Min", "Mean", "Sum"}, 8, nullptr, require_equal_shapes},
      {{"Constant"}, 9, nullptr, constant_as_weight},
      {{"Scan"}, 9, refuse_batched_scan, refuse_batched_scan},
      {{"Dropout"}, 10, omit_unused_mask, omit_unused_mask},
      {{"MaxPool"}, 10, nullptr, drop_unit_dilations},
      {{"Clip"}, 11, bounds_to_inputs, bounds_to_attributes},
      {{"Gemm"}, 11, nullptr, supply_zero_bias},
      {{"If"}, 11, nullptr, require_alike_branches},
      {{"Scan"}, 11, nullptr, require_front_scan_axes},
      {{"Constant"}, 12, nullptr, constant_as_tensor},
      {{"Dropout"}, 12, ratio_to_input, to_inference_dropout},
      {{"Softmax", "LogSoftmax", "Hardmax"}, 13, softmax_over_flattened, softmax_over_last_axis},
      {{"QuantizeLinear", "DequantizeLinear"}, 13, nullptr, require_one_scale},
      {{"BatchNormalization"}, 14, require_inference_statistics, require_inference_statistics},
      {{"LpPool"}, 18, nullptr, drop_unit_dilations},
      {{"AveragePool"}, 19, pad_before_averaging, drop_unit_dilations},
      // It matters only for float8, which the schema refuses there.
      {{"Cast", "CastLike", "QuantizeLinear"},
       19,
       nullptr,
       [](Conversion& c) { c.drop("saturate"); }},
      {{"DFT"}, 20, dft_axis_to_input, dft_axis_to_attribute},
      {{"GroupNormalization"}, 21, repeat_for_channels},
      {{"MaxPool", "AveragePool"}, 22, require_same_windows, require_same_windows},
      {{"Cast", "CastLike"}, 24, require_finite_for_fnuz, require_finite_for_fnuz},
      // Going down, these meet only the nodes that newer_forms.cpp has not written out.
      {{"BitShift"}, 28, nullptr, require_short_shifts},
      {{"Mod"}, 28, nullptr, refuse_floored_floats},
      {{"Gemm"}, 29, nullptr, to_matrix_gemm},
      {{"HammingWindow"}, 29, pin_hamming_coefficients, drop_hamming_coefficients},
      {{"LinearAttention"}, 29, nullptr, require_two_outputs},
      {{"MeanVarianceNormalization"}, 29, nullptr, refuse_other_variance},
  };
}

}  // namespace onnx_surgeon::opset
