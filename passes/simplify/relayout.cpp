#include "relayout.h"

#include <algorithm>
#include <numeric>

namespace onnx_surgeon::rules {
namespace {

bool is_softmax_kind(const Node& node) { return node.is({"Softmax", "LogSoftmax"}); }
bool is_arg_extreme(const Node& node) { return node.is({"ArgMax", "ArgMin"}); }
bool has_axis_attribute(const Node& node) {
  return node.is({"Concat", "Split"}) || is_softmax_kind(node) || is_arg_extreme(node);
}

Ints first_axes(std::size_t count) {
  Ints axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// As the node spells them; empty for an element-wise operator.
std::optional<Ints> spelt_axes(const Node& node, std::size_t rank, const Inference& facts) {
  if (has_axis_attribute(node)) {
    const std::int64_t usual = !is_softmax_kind(node) ? 0 : node.opset() >= 13 ? -1 : 1;
    return Ints{node.int_attribute("axis", usual)};
  }
  if (node.is("Pad")) {
    if (!node.input(3)) {
      const auto pads = facts.ints(node, "pads");
      return pads && pads->size() == 2 * rank ? std::optional(first_axes(rank)) : std::nullopt;
    }
    const auto listed = facts.constant(node.input(3));
    return listed ? std::optional(listed->to_ints()) : std::nullopt;
  }
  if (!node.is("Slice") && !has_trait(node, Trait::reduces)) return Ints();
  auto axes = facts.ints(node, "axes");
  if (!axes || !axes->empty()) return axes;
  if (node.is("Slice")) {
    const auto starts = facts.ints(node, "starts");
    return starts ? std::optional(first_axes(starts->size())) : std::nullopt;
  }
  return node.int_attribute("noop_with_empty_axes", 0) != 0 ? Ints() : first_axes(rank);
}

}  // namespace

Ints composed(const Ints& first, Ints second) {
  for (std::int64_t& axis : second) axis = first[static_cast<std::size_t>(axis)];
  return second;
}

Ints inverted(const Ints& perm) {
  Ints inverse(perm.size());
  for (std::size_t i = 0; i < perm.size(); ++i) {
    inverse[static_cast<std::size_t>(perm[i])] = static_cast<std::int64_t>(i);
  }
  return inverse;
}

bool works_in_any_layout(const Node& node) {
  const OperatorTraits& traits = traits_of(node);
  if (traits.has_any(Trait::random) || !node.input(0) || !node.output()) return false;
  if (traits.has_any(Trait::elementwise | Trait::broadcasts)) return node.output_count() == 1;
  return node.is_standard() &&
         (traits.has_any(Trait::reduces) || has_axis_attribute(node) || node.is({"Pad", "Slice"}));
}

bool follows_layout(const Node& node, std::size_t input) {
  return input == 0 || node.is("Concat") || has_trait(node, Trait::broadcasts);
}

std::optional<Relayout> Relayout::of(const Node& node, std::size_t rank, const Inference& facts) {
  auto axes = spelt_axes(node, rank, facts);
  if (!axes || facts.fault(node)) return std::nullopt;
  for (std::int64_t& axis : *axes) {
    const auto known = known_axis(axis, rank);
    if (!known) return std::nullopt;
    axis = *known;
  }
  // Before opset 13 it works on all the axes from the one that it names.
  if (is_softmax_kind(node) && node.opset() < 13 && std::cmp_not_equal(axes->front() + 1, rank)) {
    return std::nullopt;
  }
  return Relayout(node, std::move(*axes));
}

bool Relayout::leaves_last_axes(const Ints& layout) const {
  const auto are_last = [&](const Ints& axes) {
    return !axes.empty() && std::ranges::min(axes) + std::ssize(axes) == std::ssize(layout);
  };
  return are_last(axes_) && !are_last(composed(layout, axes_));
}

Ints Relayout::result_layout(const Ints& layout) const {
  const bool reduces = has_trait(node_, Trait::reduces) || is_arg_extreme(node_);
  if (!reduces || node_.int_attribute("keepdims", 1) == 1) return layout;
  const Ints dropped = composed(layout, axes_);
  Ints kept;
  for (const std::int64_t axis : layout) {
    if (std::ranges::count(dropped, axis) > 0) continue;
    kept.push_back(axis - std::ranges::count_if(dropped, [&](auto gone) { return gone < axis; }));
  }
  return kept;
}

Node Relayout::build(std::vector<Value> inputs, const Ints& layout, const Inference& facts) const {
  Builder builder = Builder::before(node_);
  Attributes attributes = node_.attributes();
  const auto set = [&](const Attribute& attribute) {
    std::erase_if(attributes, [&](const auto& old) { return old.name() == attribute.name(); });
    attributes.push_back(attribute);
  };
  const Ints axes = composed(layout, axes_);
  if (has_axis_attribute(node_)) {
    set({"axis", axes.front()});
  } else if (node_.is("Pad") && !node_.input(3)) {
    const Ints old = *facts.ints(node_, "pads");
    Ints pads(old.size());
    const std::size_t rank = axes.size();
    for (std::size_t i = 0; i < old.size(); ++i) {
      pads[i / rank * rank + static_cast<std::size_t>(axes[i % rank])] = old[i];
    }
    if (inputs.size() > 1) {
      inputs[1] = builder.ints(pads);
    } else {
      set({"pads", pads});
    }
  } else if (node_.is({"Pad", "Slice"}) && inputs.size() > 1) {
    // A Slice's lists all have one type.
    const bool is_narrow = facts.dtype(inputs[1]) == DataType::int32;
    inputs.resize(std::max<std::size_t>(inputs.size(), 4));
    inputs[3] =
        builder.constant(Tensor::of(axes).cast(is_narrow ? DataType::int32 : DataType::int64));
  } else if (!axes.empty()) {
    inputs.resize(1);
    Ints listed = axes;
    if (!node_.is("Slice")) std::ranges::sort(listed);
    set({"axes", listed});
  }
  const Node made = builder.node({.op_type = node_.op_type(),
                                  .inputs = std::move(inputs),
                                  .attributes = std::move(attributes),
                                  .output_count = node_.output_count(),
                                  .domain = node_.domain(),
                                  .name = node_.name(),
                                  .unchecked = true});
  if (const Metadata& notes = node_.metadata(); notes != Metadata()) made.set_metadata(notes);
  return made;
}

}  // namespace onnx_surgeon::rules
