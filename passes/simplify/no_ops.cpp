// Nodes that give back their input, and inputs that say nothing.

#include <algorithm>

#include "composites.h"
#include "onnx_surgeon/operators.h"

namespace onnx_surgeon::rules {
namespace {

Outcome bypass(const Node& node, Patch& patch) { return patch.replace(node, node.input(0)); }

Outcome remove_dropout(const Node& node, Patch& patch) {
  if (!is_deterministic(node)) return decline("it may be in training mode");
  if (node.output(1) && node.output(1).use_count() > 0) return decline("its mask is used");
  return bypass(node, patch);
}

Outcome remove_neutral_cast(const Node& node, Patch& patch) {
  const DataType to = patch.facts().dtype(node.output());
  if (to == DataType::undefined) return no_match;
  if (to == patch.facts().dtype(node.input(0))) return bypass(node, patch);
  if (node.is("Cast")) return no_match;
  Attributes attributes = node.attributes();
  attributes.emplace_back("to", to);
  return patch.replace(node, patch.op("Cast", {node.input(0)}, attributes));
}

Outcome remove_neutral_reshape(const Node& node, Patch& patch) {
  if (node.is("Identity")) return no_match;
  return same_shape(patch.facts(), node.input(0), node.output()) ? bypass(node, patch) : no_match;
}

Outcome remove_neutral_transpose(const Node& node, Patch& patch) {
  const auto perm = permutation_of(node, patch.facts());
  return perm && std::ranges::is_sorted(*perm) ? bypass(node, patch) : no_match;
}

Outcome remove_neutral_slice(const Node& node, Patch& patch) {
  if (!same_shape(patch.facts(), node.input(0), node.output())) return no_match;
  const auto steps = patch.facts().ints(node, "steps");
  if (!steps || std::ranges::any_of(*steps, [](std::int64_t step) { return step < 0; })) {
    return decline("it may reverse an axis");
  }
  return bypass(node, patch);
}

Outcome remove_neutral_pad(const Node& node, Patch& patch) {
  const auto pads = patch.facts().ints(node, "pads");
  const bool is_neutral =
      pads && std::ranges::all_of(*pads, [](std::int64_t pad) { return pad == 0; });
  return is_neutral ? bypass(node, patch) : no_match;
}

Outcome remove_lone_operand(const Node& node, Patch& patch) {
  const std::size_t count = node.is("Split") ? node.output_count() : node.input_count();
  return count == 1 ? bypass(node, patch) : no_match;
}

// x + 0, x - 0, x * 1, x / 1, x ^ 1, x and true, x or false.
Outcome remove_neutral_arithmetic(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  const double neutral = node.is("Add") || node.is("Sub") || node.is("Or") ? 0 : 1;
  const bool commutes = has_trait(node, Trait::commutative);
  for (std::size_t side = commutes ? 0 : 1; side < 2; ++side) {
    if (!is_filled_with(facts, node.input(side), neutral)) continue;
    const Value x = node.input(1 - side);
    if (facts.type(node.input(side)).rank() != 0U && !same_shape(facts, x, node.output())) {
      return decline("its constant changes the shape by broadcasting");
    }
    if (facts.type(node.input(side)).rank() != 0U && ends_fusable_pattern(node, facts))
      return decline("it ends a pattern that runtimes fuse");
    return patch.replace(node, x);
  }
  return no_match;
}

Outcome remove_decided_where(const Node& node, Patch& patch) {
  for (const std::size_t chosen : {1, 2}) {
    if (!is_filled_with(patch.facts(), node.input(0), chosen == 1 ? 1 : 0)) continue;
    if (!same_shape(patch.facts(), node.input(chosen), node.output())) {
      return decline("its other inputs change the shape by broadcasting");
    }
    return patch.replace(node, node.input(chosen));
  }
  return no_match;
}

// f(f(x)) is x for Not and Neg, and f(x) for the others.
Outcome remove_repeat(const Node& node, Patch& patch) {
  const auto inner = node.input(0).producer_if(node.op_type());
  if (!inner) return no_match;
  return patch.replace(node, node.is("Not") || node.is("Neg") ? inner->input(0) : inner->output());
}

bool is_all_zeros(const Inference& facts, Value value) {
  for (int step = 0; step < 8; ++step) {
    if (is_filled_with(facts, value, 0)) return true;
    const auto node = value.producer();
    if (node && node->is("ConstantOfShape")) {
      const Attribute* fill = node->attribute("value");
      return !fill ||
             (fill->as<Tensor>().is_plain() && fill->as<Tensor>().to_doubles() == std::vector{0.0});
    }
    if (!node || !only_moves_first_input(*node)) return false;
    value = node->input(0);
  }
  return false;
}

// An omitted state is zeros, and building one for a dynamic batch takes several nodes.
Outcome omit_zero_state(const Node& node, Patch& patch) {
  constexpr std::size_t first_state = 5;
  const std::size_t end = std::min<std::size_t>(node.input_count(), first_state + 2);
  bool is_computed = false;
  for (std::size_t i = first_state; i < end; ++i) {
    if (!node.input(i)) continue;
    if (!is_all_zeros(patch.facts(), node.input(i))) return no_match;
    is_computed = is_computed || !node.input(i).constant();
  }
  if (!is_computed) return no_match;
  auto inputs = node.inputs();
  for (std::size_t i = first_state; i < end; ++i) inputs[i] = {};
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  node.set_inputs(inputs);
  return edited;
}

}  // namespace

void add_no_ops(Rules& rules) {
  rules.insert(rules.end(),
               {{"remove-identity", {"Identity"}, bypass},
                {"remove-dropout", {"Dropout"}, remove_dropout},
                {"remove-neutral-cast", roots_with(Trait::casts), remove_neutral_cast},
                {"remove-neutral-reshape", roots_with(Trait::reshapes, {"Expand", "Tile"}),
                 remove_neutral_reshape},
                {"remove-neutral-transpose", {"Transpose"}, remove_neutral_transpose},
                {"remove-neutral-slice", {"Slice"}, remove_neutral_slice},
                {"remove-neutral-pad", {"Pad"}, remove_neutral_pad},
                {"remove-neutral-arithmetic",
                 {"Add", "Sub", "Mul", "Div", "Pow", "And", "Or"},
                 remove_neutral_arithmetic},
                {"remove-lone-operand",
                 {"Concat", "Split", "Sum", "Mean", "Max", "Min"},
                 remove_lone_operand},
                {"remove-decided-where", {"Where"}, remove_decided_where},
                {"remove-repeat", {"Not", "Neg", "Relu", "Abs", "Floor", "Ceil"}, remove_repeat},
                {"omit-zero-state", roots_with(Trait::recurrent), omit_zero_state}});
}

}  // namespace onnx_surgeon::rules
