// Finding the target's patterns in a graph.

#include <algorithm>
#include <unordered_set>

#include "target/judge.h"

namespace onnx_surgeon {
namespace {

bool names_operator(const OperatorRule& rule, const Node& node) {
  const auto names = detail::names_of_operator(node);
  return rule.opsets.contains(std::max(node.opset(), 1)) &&
         std::ranges::find_first_of(rule.op_types, names) != rule.op_types.end();
}

/// Why the node cannot be in a match, or nothing. An output that nothing reads is no reason.
std::string obstacle(const Violations& violations, const Node& node) {
  for (const Violation& violation : violations) {
    if (violation.kind != Violation::Kind::unread_outputs) return violation.reason;
  }
  return node.subgraphs().empty() ? "" : "it holds a subgraph";
}

class Matcher {
 public:
  Matcher(const Target& target, detail::Conditions& judge) : target_(target), judge_(judge) {}

  bool has_taken(const Node& node) const { return taken_.contains(node); }
  void take(const Node& node) { taken_.insert(node); }

  /// The first pattern that starts at `node`. If there is none, `reason` may say why.
  std::optional<Region> match(const Node& node, std::string& reason) {
    for (const FusionRule& pattern : target_.patterns) {
      if (!names_operator(pattern.steps[0], node)) continue;
      const std::string fault = obstacle(judge_.violations(pattern.steps[0], node), node);
      if (reason.empty()) reason = fault;
      std::vector<Node> nodes = fault.empty() ? follow(pattern, node) : std::vector<Node>{};
      if (nodes.empty()) continue;
      taken_.insert(nodes.begin(), nodes.end());
      const bool is_lone = nodes.size() == 1 && pattern.steps.size() > 1;
      return Region{is_lone ? node.op_type() : pattern.name, std::move(nodes)};
    }
    return std::nullopt;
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
      if (obstacle(judge_.violations(step, reader, results), reader).empty()) found = reader;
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

  const Target& target_;
  detail::Conditions& judge_;
  std::unordered_set<Node> taken_;
};

}  // namespace

Matches TargetJudge::find_matches(const std::vector<Node>& nodes) const {
  Matcher matcher(impl_->target, impl_->conditions);
  Matches matches;
  for (const Node& node : nodes) {
    if (matcher.has_taken(node) || node.is("Constant")) continue;
    std::string reason;
    if (auto region = matcher.match(node, reason)) {
      matches.found.push_back(std::move(*region));
    } else if (const std::string alone = obstacle(violations(node), node); alone.empty()) {
      matcher.take(node);
      matches.found.push_back({node.op_type(), {node}});
    } else {
      matches.left_out.emplace_back(node, reason.empty() ? alone : reason);
    }
  }
  return matches;
}

}  // namespace onnx_surgeon
