#include "match.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "onnx_surgeon/error.h"
#include "onnx_surgeon/signature.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::partitioning {
namespace {

/// Files round their numbers: sqrt(2 / pi) is written with anything from four digits to sixteen.
bool is_close(double actual, double wanted) {
  return std::abs(actual - wanted) <= (wanted == std::round(wanted) ? 0 : 1e-4 * std::abs(wanted));
}

bool names_operator(const OperatorRule& rule, const Node& node) {
  const std::string name = node.qualified_type();
  return std::ranges::count(rule.op_types, name) > 0;
}

bool fits_choice(const Attribute& attribute, const Choice& choice) {
  if (const auto* word = attribute.get_if<std::string>()) return *word == choice.word;
  std::vector<double> numbers;
  if (const auto* one = attribute.get_if<std::int64_t>()) numbers = {static_cast<double>(*one)};
  if (const auto* one = attribute.get_if<float>()) numbers = {*one};
  if (const auto* list = attribute.get_if<Ints>()) numbers.assign(list->begin(), list->end());
  if (const auto* list = attribute.get_if<std::vector<float>>())
    numbers.assign(list->begin(), list->end());
  return !numbers.empty() && std::ranges::equal(numbers, choice.numbers, is_close);
}

/// The attribute or its default. Those of a window have defaults that no schema can state.
std::optional<Attribute> setting_of(const Node& node, const std::string& name,
                                    const Inference& facts) {
  if (const Attribute* own = node.attribute(name)) return *own;
  const auto* signature =
      node.is_standard() ? find_signature(node.op_type(), node.opset()) : nullptr;
  if (!signature || !signature->attributes.contains(name)) return std::nullopt;
  const std::size_t rank = facts.type(node.input(0)).rank().value_or(0);
  const auto weights = facts.type(node.input(1)).sizes();
  if (rank > 2 && (name == "strides" || name == "dilations"))
    return Attribute(name, Ints(rank - 2, 1));
  if (rank > 2 && name == "pads" && node.string_attribute("auto_pad", "NOTSET") == "NOTSET") {
    return Attribute(name, Ints(2 * (rank - 2), 0));
  }
  if (name == "kernel_shape" && weights && weights->size() > 2) {
    return Attribute(name, Ints(weights->begin() + 2, weights->end()));
  }
  return signature->attributes.at(name).fallback;
}

bool is_per_channel(const Type& operand, const Type& result) {
  const auto sizes = operand.sizes();
  if (!sizes || !result.rank() || sizes->size() > *result.rank()) return false;
  const std::size_t missing = *result.rank() - sizes->size();
  for (std::size_t axis = 0; axis < sizes->size(); ++axis) {
    if ((*sizes)[axis] != 1 && axis + missing != 1) return false;
  }
  return true;
}

/// These return why a rule is not met, or nothing.
class Judge {
 public:
  explicit Judge(const Inference& facts) : facts_(facts) {}

  /// `results` are those of the pattern's earlier steps.
  std::string fault(const OperatorRule& rule, const Node& node,
                    const std::vector<Value>& results) const {
    if (!node.subgraphs().empty()) return "it holds a subgraph";
    for (const auto& [name, choices] : rule.attributes) {
      const auto setting = setting_of(node, name, facts_);
      if (!setting) return fmt::format("attribute {} is not set", quote(name));
      if (std::ranges::any_of(choices, [&](const Choice& c) { return fits_choice(*setting, c); }))
        continue;
      return fmt::format("attribute {} is {}", quote(name), to_string(*setting));
    }
    for (std::size_t index = rule.max_outputs.value_or(node.output_count());
         index < node.output_count(); ++index) {
      if (node.output(index) && node.output(index).use_count() > 0)
        return fmt::format("output {} is used", index);
    }
    std::vector<Value> inputs = node.inputs();
    std::string reason = fault(rule, node, inputs, results);
    if (reason.empty() || inputs.size() != 2 || !has_trait(node, Trait::commutative)) {
      return reason;
    }
    std::swap(inputs[0], inputs[1]);
    return fault(rule, node, inputs, results).empty() ? "" : reason;
  }

 private:
  std::string fault(const OperatorRule& rule, const Node& node, const std::vector<Value>& inputs,
                    const std::vector<Value>& results) const {
    for (std::size_t index = 0; index < std::max<std::size_t>(rule.inputs.size(), 1); ++index) {
      const Value input = index < inputs.size() ? inputs[index] : Value();
      std::string reason = index == 0 ? fault(rule.data, node, input, results) : "";
      if (reason.empty() && index < rule.inputs.size())
        reason = fault(rule.inputs[index], node, input, results);
      if (!reason.empty()) return fmt::format("input {} {}", index, reason);
    }
    return {};
  }

  std::string fault(const InputRule& rule, const Node& node, Value input,
                    const std::vector<Value>& results) const {
    if (rule.from && input != results[*rule.from]) return "is not the pattern's";
    if (!input) return rule.value ? "is omitted" : "";
    const Type& inferred = facts_.type(input);
    const Type& type = inferred.shape() ? inferred : facts_.declarable_type(input);
    if (!rule.types.empty() && std::ranges::count(rule.types, type.dtype()) == 0) {
      return type.dtype() == DataType::undefined ? "has no known type"
                                                 : "is " + to_string(type.dtype());
    }
    if (!rule.ranks.empty() && !type.rank()) return "has no known rank";
    if (!rule.ranks.empty() && std::ranges::count(rule.ranks, std::ssize(*type.shape())) == 0) {
      return fmt::format("has rank {}, not {}", *type.rank(), fmt::join(rule.ranks, " or "));
    }
    if (rule.per_channel && !is_per_channel(type, facts_.type(node.output())))
      return "is not per channel";
    if (!rule.constant && !rule.value) return {};
    const auto constant = facts_.constant(input);
    if (!constant) {
      return input.initializer()
                 ? "is a default, not a constant (" + spell_pass("simplify") + " with " +
                       spell_flag("freeze-initializers") + " makes it one)"
                 : "is not a constant";
    }
    const bool is_number = constant->size() == 1 && constant->is_plain();
    if (!rule.value || (is_number && is_close(constant->to_doubles()[0], *rule.value))) return {};
    return fmt::format("is not {}", *rule.value);
  }

  const Inference& facts_;
};

class Matcher {
 public:
  Matcher(const Target& target, const Inference& facts) : target_(target), judge_(facts) {}

  void visit(const Node& node, Matches& matches) {
    if (taken_.contains(node) || node.is("Constant")) return;
    for (const FusionRule& pattern : target_.patterns) {
      if (!names_operator(pattern.steps[0], node) ||
          !judge_.fault(pattern.steps[0], node, {}).empty())
        continue;
      std::vector<Node> nodes = follow(pattern, node);
      if (nodes.empty()) continue;
      taken_.insert(nodes.begin(), nodes.end());
      const bool is_lone = pattern.name.empty() || (nodes.size() == 1 && pattern.steps.size() > 1);
      matches.found.push_back({is_lone ? node.op_type() : pattern.name, std::move(nodes)});
      return;
    }
    matches.left_out.emplace_back(node, why_not(node));
  }

 private:
  /// The longest run of the pattern from `first` that leaves out only optional steps.
  std::vector<Node> follow(const FusionRule& pattern, const Node& first) const {
    std::vector<Node> nodes{first};
    std::vector<Value> results{first.output()};
    std::size_t required = 1;
    for (std::size_t index = 1; index < pattern.steps.size(); ++index) {
      const OperatorRule& step = pattern.steps[index];
      const auto next = find_step(step, results, nodes, 2 * pattern.steps.size());
      if (!next && !step.optional) return {};
      if (next) nodes.push_back(*next);
      results.push_back(next ? next->output() : results[*step.inputs[0].from]);
      if (!step.optional) required = nodes.size();
    }
    while (nodes.size() >= required && !is_closed(nodes)) nodes.pop_back();
    return nodes.size() >= required ? nodes : std::vector<Node>{};
  }

  std::optional<Node> find_step(const OperatorRule& step, const std::vector<Value>& results,
                                const std::vector<Node>& nodes, std::size_t max_uses) const {
    const Value source = results[*step.inputs[0].from];
    if (!source || source.use_count() > max_uses) return std::nullopt;
    std::optional<Node> found;
    for (const auto& [reader, index] : source.uses()) {
      const bool is_free = &reader.graph() == &source.graph() && !taken_.contains(reader) &&
                           std::ranges::count(nodes, reader) == 0;
      if (!is_free || !names_operator(step, reader) || (found && found->precedes(reader))) continue;
      if (judge_.fault(step, reader, results).empty()) found = reader;
    }
    return found;
  }

  /// Whether every result but the last node's is read only by later nodes of the list. Then no path
  /// leaves the match and comes back.
  static bool is_closed(const std::vector<Node>& nodes) {
    for (auto node = nodes.begin(); node + 1 != nodes.end(); ++node) {
      for (const Value output : node->outputs()) {
        std::size_t inside = 0;
        for (auto later = node + 1; output && later != nodes.end(); ++later) {
          inside += static_cast<std::size_t>(std::ranges::count(later->inputs(), output));
        }
        if (output && (inside != output.use_count() || (inside == 0 && output == node->output())))
          return false;
      }
    }
    return true;
  }

  std::string why_not(const Node& node) const {
    std::string reason;
    std::vector<std::string> patterns;
    for (const FusionRule& pattern : target_.patterns) {
      const auto is_named = [&](const OperatorRule& step) { return names_operator(step, node); };
      if (std::ranges::none_of(pattern.steps, is_named)) continue;
      if (pattern.steps.size() > 1) patterns.push_back(printable(pattern.name));
      if (reason.empty() && is_named(pattern.steps[0]))
        reason = judge_.fault(pattern.steps[0], node, {});
    }
    if (!reason.empty()) return reason;
    if (!patterns.empty())
      return fmt::format("supported only within {}", fmt::join(patterns, ", "));
    if (node.graph().model().find_function(node))
      return "it calls a function (" + spell_pass("inline") + " opens it)";
    return "not among the target's operators";
  }

  const Target& target_;
  Judge judge_;
  std::unordered_set<Node> taken_;
};

}  // namespace

Matches find_matches(const std::vector<Node>& nodes, const Target& target, const Inference& facts) {
  Matcher matcher(target, facts);
  Matches matches;
  for (const Node& node : nodes) matcher.visit(node, matches);
  return matches;
}

}  // namespace onnx_surgeon::partitioning
