// Batch rules for operators that work along some axes and leave the others alone.

#include <algorithm>
#include <limits>

#include "onnx_surgeon/toolkit.h"
#include "proof.h"

namespace onnx_surgeon::resizing {
namespace {

void require_other_axis(const NodeProof& step, const BatchAxis& layout, std::int64_t axis) {
  if (step.axis(axis) == layout.axis) NodeProof::mixes("it works along the batch axis");
}

void carry_along_axis(const NodeProof& step) {
  step.require_fixed_from(1);
  require_other_axis(
      step, step.data(),
      step.node.int_attribute("axis", step.node.is({"Split", "LogCumSumExp"}) ? 0 : -1));
  step.result(step.data());
}

/// These take every axis from `axis` on together.
void carry_before_axis(const NodeProof& step, std::int64_t axis) {
  step.require_fixed_from(1);
  if (step.data().axis >= step.axis(axis)) NodeProof::mixes("it normalises along the batch axis");
  step.result(step.data());
}

void carry_softmax(const NodeProof& step) {
  if (step.node.opset() >= 13) return carry_along_axis(step);
  carry_before_axis(step, step.node.int_attribute("axis", 1));
}

void carry_layer_norm(const NodeProof& step) {
  carry_before_axis(step, step.node.int_attribute("axis", -1));
}

void carry_trilu(const NodeProof& step) { carry_before_axis(step, -2); }

void carry_cumulative(const NodeProof& step) {
  step.require_fixed(1);
  const auto axis = step.facts.constant(step.node.input(1));
  if (!axis || axis->size() != 1) NodeProof::gives_up("its axis is not constant");
  require_other_axis(step, step.data(), axis->to_ints()[0]);
  step.result(step.data());
}

void carry_past_removed(const NodeProof& step, const Ints& axes, bool keeps_axes) {
  step.require_fixed_from(1);
  const BatchAxis layout = step.data();
  std::size_t axis = layout.axis;
  for (const std::int64_t removed : axes) {
    if (step.axis(removed) == layout.axis) NodeProof::mixes("it removes the batch axis");
    axis -= !keeps_axes && step.axis(removed) < layout.axis ? 1 : 0;
  }
  step.result(layout.at(axis));
}

void carry_reduction(const NodeProof& step) {
  const bool picks = step.node.is({"ArgMax", "ArgMin"});
  const Ints axes = picks ? Ints{step.node.int_attribute("axis", 0)} : step.ints("axes");
  if (axes.empty() && step.node.int_attribute("noop_with_empty_axes", 0) == 0) {
    NodeProof::mixes("it reduces every axis");
  }
  carry_past_removed(step, axes, step.node.int_attribute("keepdims", 1) == 1);
}

/// Without `axes`, it would squeeze the batch axis of one sample and not of two; so they are named.
Ints name_squeezed_axes(const NodeProof& step) {
  const auto sizes = static_sizes(step.shape(step.node.input(0)));
  if (!sizes) NodeProof::gives_up("it squeezes axes of unknown size");
  Ints axes;
  for (std::size_t axis = 0; axis < sizes->size(); ++axis) {
    if ((*sizes)[axis] == 1 && axis != step.data().axis)
      axes.push_back(static_cast<std::int64_t>(axis));
  }
  if ((*sizes)[step.data().axis] == 1) NodeProof::gives_up("it squeezes the batch axis away");
  step.proof.edit([node = step.node, axes] {
    if (axes.empty()) {
      node.set_inputs({node.input(0)});
      node.remove_attribute("axes");
      node.set_operator("Identity");
    } else if (node.opset() < 13) {
      node.set_attribute({"axes", axes});
    } else {
      node.set_input(1, Builder::before(node).ints(axes));
    }
  });
  return axes;
}

void carry_squeeze(const NodeProof& step) {
  const Ints axes = step.ints("axes");
  carry_past_removed(step, axes.empty() ? name_squeezed_axes(step) : axes, false);
}

void carry_unsqueeze(const NodeProof& step) {
  step.require_fixed_from(1);
  Ints axes = step.ints("axes");
  for (std::int64_t& axis : axes) {
    if (axis < 0) axis += static_cast<std::int64_t>(step.rank() + axes.size());
  }
  std::ranges::sort(axes);
  BatchAxis layout = step.data();
  for (const std::int64_t axis : axes)
    layout.axis += std::cmp_less_equal(axis, layout.axis) ? 1 : 0;
  step.result(layout);
}

void carry_one_hot(const NodeProof& step) {
  step.require_fixed_from(1);
  const auto added = normalize_axis(step.node.int_attribute("axis", -1), step.rank() + 1);
  const BatchAxis layout = step.data();
  step.result(layout.at(layout.axis + (added <= layout.axis ? 1 : 0)));
}

void carry_transpose(const NodeProof& step) {
  const BatchAxis layout = step.data();
  const auto perm = step.node.ints_attribute("perm");
  if (!perm) return step.result(layout.at(step.rank() - 1 - layout.axis));
  const auto found = std::ranges::find(*perm, static_cast<std::int64_t>(layout.axis));
  if (found == perm->end()) NodeProof::gives_up("its perm is invalid");
  step.result(layout.at(static_cast<std::size_t>(found - perm->begin())));
}

/// Every input must hold the samples as `holder` does, or be repeated for each of them.
BatchAxis align_with(const NodeProof& step, std::size_t holder) {
  const BatchAxis layout = *step.layout(holder);
  for (std::size_t input = 0; input < step.node.input_count(); ++input) {
    if (!step.layout(input)) {
      step.spread(input, layout.axis, step.node.input(holder));
    } else if (step.layout(input) != layout) {
      NodeProof::gives_up("its inputs hold the batch in different ways");
    }
  }
  return layout;
}

void carry_aligned(const NodeProof& step) {
  std::size_t holder = 0;
  while (holder < step.node.input_count() && !step.layout(holder)) ++holder;
  if (!step.layout(holder)) NodeProof::gives_up("it computes with the batch size");
  const std::size_t axis = step.axis(step.node.int_attribute("axis", 0));
  if (axis == step.layout(holder)->axis) NodeProof::gives_up("it works along the batch axis");
  step.result(align_with(step, holder));
}

/// Element-wise, but with no broadcasting.
void carry_gate(const NodeProof& step) {
  if (!step.layout(0) && !step.layout(1)) NodeProof::gives_up("it computes with the batch size");
  step.result(align_with(step, step.layout(0) ? 0 : 1));
}

void carry_gather(const NodeProof& step) {
  const std::size_t axis = step.axis(step.node.int_attribute("axis", 0));
  if (const auto indices = step.layout(1)) {
    step.require_fixed(0);
    return step.result(indices->at(axis + indices->axis));
  }
  step.require_fixed(1);
  const BatchAxis layout = step.data();
  if (layout.axis == axis) NodeProof::mixes("it picks along the batch axis");
  step.result(layout.axis < axis ? layout : layout.at(layout.axis + step.rank(1) - 1));
}

/// A slice of the batch axis must take all of it, and is then made to at any size.
void widen_slice(const NodeProof& step, std::size_t index, std::size_t count) {
  constexpr std::int64_t far = std::numeric_limits<std::int32_t>::max();
  const Ints starts = step.ints("starts");
  const Ints steps = step.ints("steps");
  if (starts.size() != count || starts[index] != 0 || (index < steps.size() && steps[index] != 1)) {
    NodeProof::mixes("it slices the batch axis");
  }
  Ints ends = step.ints("ends");
  if (ends.size() != count) NodeProof::gives_up("its ends do not fit its starts");
  if (ends[index] >= far) return;
  const auto size = step.shape(step.node.input(0))[step.data().axis].size();
  if (!size || ends[index] < *size) NodeProof::mixes("it slices the batch axis");
  if (step.growth(2, count)[index] == proportional) return;
  if (step.node.opset() >= 10) return step.set_element(2, index, far);
  ends[index] = far;
  step.proof.edit([node = step.node, ends] { node.set_attribute({"ends", ends}); });
}

void carry_slice(const NodeProof& step) {
  for (const std::size_t input : {1, 3, 4}) step.require_fixed(input);
  const BatchAxis layout = step.data();
  Ints axes = step.ints("axes");
  if (axes.empty()) {
    axes.resize(step.ints("starts").size());
    for (std::size_t index = 0; index < axes.size(); ++index)
      axes[index] = static_cast<std::int64_t>(index);
  }
  const Ints growth = step.growth(2, axes.size());
  for (std::size_t index = 0; index < axes.size(); ++index) {
    if (step.axis(axes[index]) == layout.axis) {
      widen_slice(step, index, axes.size());
    } else if (growth[index] != fixed) {
      NodeProof::gives_up("it slices another axis by the batch size");
    }
  }
  step.result(layout);
}

/// Those of a letterbox follow from the picture's size, and only some are numbers.
std::vector<Dim> pads_of(const NodeProof& step) {
  const Value given = step.node.input(1);
  if (const auto elements = given ? step.facts.elements(given) : std::nullopt) return *elements;
  const Ints numbers = step.ints("pads");
  return {numbers.begin(), numbers.end()};
}

void carry_pad(const NodeProof& step) {
  step.require_fixed_from(1);
  const BatchAxis layout = step.data();
  const std::vector<Dim> pads = pads_of(step);
  const auto axes = step.node.input(3) ? step.facts.constant(step.node.input(3)) : std::nullopt;
  if (step.node.input(3) && !axes) NodeProof::gives_up("its axes are not constant");
  const std::size_t count = pads.size() / 2;
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t axis =
        axes && index < axes->size() ? step.axis(axes->to_ints()[index]) : index;
    if (axis != layout.axis) continue;
    for (const Dim& pad : {pads[index], pads[count + index]}) {
      if (!pad.number()) NodeProof::gives_up("its pads on the batch axis are not constant");
      if (pad.number() != 0) NodeProof::mixes("it pads the batch axis");
    }
  }
  step.result(layout);
}

}  // namespace

void add_axis_rules(BatchRules& rules) {
  add_rule(rules, carry_along_axis,
           {"Split", "TopK", "LpNormalization", "LogCumSumExp", "Pack", "Unpack"});
  add_rule(rules, carry_softmax, {"Softmax", "LogSoftmax", "Hardmax"});
  add_rule(rules, carry_layer_norm, {"LayerNormalization", "RMSNormalization"});
  add_rule(rules, carry_trilu, {"Trilu"});
  add_rule(rules, carry_cumulative, {"CumSum", "CumProd"});
  add_rule(rules, carry_reduction, operators_with(Trait::reduces));
  add_rule(rules, carry_reduction, {"ArgMax", "ArgMin"});
  add_rule(rules, carry_squeeze, {"Squeeze"});
  add_rule(rules, carry_unsqueeze, {"Unsqueeze"});
  add_rule(rules, carry_one_hot, {"OneHot"});
  add_rule(rules, carry_transpose, {"Transpose"});
  add_rule(rules, carry_aligned, {"Concat", "GatherElements", "ScatterElements"});
  add_rule(rules, carry_gate, {"GeGLU", "SwiGLU"});
  add_rule(rules, carry_gather, {"Gather"});
  add_rule(rules, carry_slice, {"Slice"});
  add_rule(rules, carry_pad, {"Pad"});
}

}  // namespace onnx_surgeon::resizing
