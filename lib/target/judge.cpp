// Choosing, among an operator's rules, the one to hold a node against.

#include "target/judge.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon {
namespace {

bool is_in_opset(const Node& node) {
  const OperatorRow* row = node.is_standard() ? find_operator_row(node.op_type()) : nullptr;
  return row && row->since <= node.opset() && (row->until == 0 || node.opset() < row->until);
}

bool has_plain_cure(const Violation& violation) {
  return violation.kind == Violation::Kind::computed_input ||
         violation.kind == Violation::Kind::unread_outputs;
}

/// Less is nearer: what is certain weighs more than a doubt, and what has a plain cure less.
std::size_t distance_of(const Violations& violations) {
  std::size_t sum = 0;
  for (const Violation& violation : violations)
    sum += violation.is_doubt ? 1 : has_plain_cure(violation) ? 1000 : 1500;
  return sum;
}

bool only_doubts(const Violations& violations) {
  return std::ranges::all_of(violations, &Violation::is_doubt);
}

}  // namespace

TargetJudge::Impl::Impl(const Target& judged, const Inference& facts)
    : target(judged), conditions(judged, facts) {
  for (const OperatorRule& rule : target.operators) {
    for (const std::string& name : rule.op_types) by_name_[name].push_back(&rule);
  }
}

const std::vector<const OperatorRule*>& TargetJudge::Impl::rules_for(const Node& node) {
  const auto [entry, is_new] = by_operator_.try_emplace(node.qualified_type());
  if (!is_new) return entry->second;
  for (const std::string& name : detail::names_of_operator(node)) {
    const auto named = by_name_.find(name);
    if (named != by_name_.end()) std::ranges::copy(named->second, back_inserter(entry->second));
  }
  return entry->second;
}

Violation TargetJudge::Impl::not_listed(const Node& node) const {
  const std::vector<std::string> names = detail::names_of_operator(node);
  std::vector<std::string> patterns;
  for (const FusionRule& pattern : target.patterns) {
    const auto is_named = [&](const OperatorRule& step) {
      return std::ranges::find_first_of(step.op_types, names) != step.op_types.end();
    };
    if (std::ranges::any_of(pattern.steps, is_named)) patterns.push_back(printable(pattern.name));
  }
  if (!patterns.empty())
    return {fmt::format("supported only within {}", fmt::join(patterns, ", "))};
  if (node.graph().model().find_function(node))
    return {"it calls a function (" + spell_pass("inline") + " opens it)"};
  Violation violation{"not among the target's operators"};
  for (const std::string& name : names) {
    if (target.without.contains(name)) violation.note = printable(target.without.at(name));
  }
  return violation;
}

Violations TargetJudge::Impl::violations(const Node& node) {
  const std::vector<const OperatorRule*>& rules = rules_for(node);
  if (rules.empty()) {
    const bool needs_no_rule =
        (node.is("Constant") || (target.standard_operators && is_in_opset(node))) &&
        !target.without.contains(node.op_type());
    return needs_no_rule ? conditions.violations({}, node) : Violations{not_listed(node)};
  }
  const int opset = node.opset();
  std::optional<Violations> nearest;
  for (const OperatorRule* rule : rules) {
    if (!rule->opsets.contains(opset) && opset != 0) continue;
    Violations found = conditions.violations(*rule, node);
    if (found.empty()) return found;
    if (!nearest || distance_of(found) < distance_of(*nearest)) nearest = std::move(found);
  }
  if (nearest && only_doubts(*nearest)) return *nearest;
  if (!nearest) nearest = {{.reason = fmt::format("not supported in opset {}", opset)}};

  // The nearest opset in which a rule would take the node.
  std::optional<int> other;
  for (const OperatorRule* rule : rules) {
    const int there = std::clamp(opset, rule->opsets.oldest, rule->opsets.newest);
    if (there == opset || (other && std::abs(*other - opset) <= std::abs(there - opset))) continue;
    if (node.is_standard() && only_doubts(conditions.violations(*rule, node))) other = there;
  }
  for (Violation& violation : *nearest) {
    if (!other || has_plain_cure(violation)) continue;
    violation.kind = Violation::Kind::opset;
    violation.index = static_cast<std::size_t>(*other);
  }
  return *nearest;
}

TargetJudge::TargetJudge(const Target& target, const Inference& facts)
    : impl_(std::make_shared<Impl>(target, facts)) {}

bool TargetJudge::lists(const Node& node) const { return !impl_->rules_for(node).empty(); }
Violations TargetJudge::violations(const Node& node) const { return impl_->violations(node); }
bool TargetJudge::accepts(const Node& node) const { return only_doubts(violations(node)); }

Violations TargetJudge::interface_violations(Value value) const {
  return impl_->conditions.interface_violations(value);
}

}  // namespace onnx_surgeon
