#include "steps.h"

#include <algorithm>

#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::rules {
namespace {

bool is_step(const Use& use) {
  const Node& node = use.node;
  if (node.is("Cast")) {
    const Attribute* to = node.attribute("to");
    const auto* number = to ? to->get_if<std::int64_t>() : nullptr;
    return !number || !is_floating(static_cast<DataType>(*number));
  }
  if (node.is("CastLike")) {
    const auto like = node.input(1) ? node.input(1).constant() : std::nullopt;
    return use.index == 0 && !(like && is_floating(like->dtype()));
  }
  return has_trait(node, Trait::discontinuous) || input_role(node, use.index) == InputRole::setting;
}

/// Runtimes differ in the last digits of these, so no model can depend on the ones before them.
bool blurs(const Node& node) {
  return traits_of(node).traits == Trait::none ? !node.is_standard()
                                               : has_trait(node, Trait::inexact);
}

/// Adds what is computed from the digits of `value`. Returns false on meeting a step.
bool add_successors(Value value, std::vector<Value>& next) {
  if (const auto owner = value.is_output() ? value.graph().owner() : std::nullopt) {
    // What a loop carries comes back to its start, which is not followed.
    if (!owner->is("If")) return false;
    for (const Value output : owner->outputs()) next.push_back(output);
  }
  for (const Use& use : value.uses()) {
    const Node& node = use.node;
    if (is_step(use)) return false;
    std::vector<Graph*> bodies = node.subgraphs();
    const Function* function = node.graph().model().find_function(node);
    if (function) bodies.push_back(&function->body());
    const bool rounds_anyway = has_trait(node, Trait::quantizes) && !node.is("DequantizeLinear");
    const bool reads_no_digit = rounds_anyway || has_trait(node, Trait::chooses) ||
                                input_role(node, use.index) == InputRole::type_only;
    if (reads_no_digit || (!function && blurs(node))) continue;
    for (const Graph* body : bodies) {
      for (const Value input : body->inputs()) next.push_back(input);
    }
    for (std::size_t i = 0; i < (node.is("TopK") ? 1 : node.output_count()); ++i) {
      next.push_back(node.output(i));
    }
  }
  return true;
}

}  // namespace

bool StepFinder::feeds_a_step(Value value) {
  // The values on the way to the one in hand, each with the length of `pending` before it.
  std::vector<std::pair<Value, std::size_t>> way;
  std::vector<Value> pending{value};
  while (!pending.empty()) {
    while (!way.empty() && way.back().second >= pending.size()) way.pop_back();
    const Value next = pending.back();
    pending.pop_back();
    if (!next) continue;
    const auto [entry, is_new] = known_.try_emplace(next, false);
    if (!is_new && !entry->second) continue;
    way.emplace_back(next, pending.size());
    if (is_new && add_successors(next, pending)) continue;
    for (const auto& [earlier, length] : way) known_[earlier] = true;
    found_.push_back(value);
    return true;
  }
  return false;
}

bool StepFinder::is_outdated() const {
  StepFinder now;
  return std::ranges::any_of(
      found_, [&](Value value) { return !value.is_erased() && !now.feeds_a_step(value); });
}

decltype(Rule::apply) unless_before_a_step(RuleFunction rule, std::shared_ptr<StepFinder> steps) {
  return [rule, steps = std::move(steps)](const Node& node, Patch& patch) {
    Outcome outcome = rule(node, patch);
    if (!outcome.applied || !steps->feeds_a_step(node.output())) return outcome;
    return decline("a later node depends on its last digit");
  };
}

}  // namespace onnx_surgeon::rules
