#include "probes.h"

#include <algorithm>

#include "queries.h"

namespace onnx_surgeon::mixed_precision {
namespace {

template <class Test>
bool holds_any(const Node& owner, const Test& test) {
  return std::ranges::any_of(owner.subgraphs(), [&](Graph* body) {
    return std::ranges::any_of(nodes_under(*body), test);
  });
}

class ProbeFinder {
 public:
  ProbeFinder(const Survey& survey, const Plan& plan) : survey_(survey), plan_(plan) {}

  Probes find(const Graph& graph) && {
    for (const Node& node : graph.sorted_nodes()) visit(node);
    compare_scores(graph.outputs());
    return std::move(probes_);
  }

 private:
  bool is_float(Value value) const { return survey_.is_float.contains(value); }

  bool decides(const Node& node) const {
    const auto inner_decides = [&](const Node& inner) { return decides_alone(inner); };
    // The layers in a body would go unmeasured if its results were given.
    return node.subgraphs().empty()
               ? decides_alone(node)
               : holds_any(node, inner_decides) && !holds_any(node, sums_products);
  }

  bool decides_alone(const Node& node) const {
    // What these two show is an overflow, which must be seen.
    if (node.is({"IsNaN", "IsInf"}) || !node.subgraphs().empty()) return false;
    if (std::ranges::none_of(data_inputs(node), [&](Value input) { return is_float(input); }))
      return false;
    // A layer of a plugin may also give integers that follow from its integers alone.
    if (const CustomOperator* custom = find_custom_operator(node); custom && custom->takes_float16)
      return has_trait(node, Trait::discontinuous);
    return has_trait(node, Trait::discontinuous) ||
           std::ranges::any_of(node.outputs(),
                               [&](Value output) { return survey_.discrete.contains(output); });
  }

  void compare(Value value) {
    // Converting may remove a Cast.
    value = look_through(value, [&](const Node& node) {
      return has_trait(node, Trait::casts) && is_float(node.input(0));
    });
    const auto producer = value.producer();
    if (producer && !has_trait(*producer, Trait::casts) && !value.is_output() &&
        covered_.insert(value).second)
      probes_.inner.push_back(value);
  }

  /// An output may hold scores beside pixels, whose magnitude would excuse any score. And where
  /// noise shows nothing, every score is near zero and only the logits can differ.
  void compare_scores(std::vector<Value> pending) {
    std::unordered_set<Node> seen;
    while (!pending.empty()) {
      const auto node = pending.back().producer();
      pending.pop_back();
      if (!node || !seen.insert(*node).second) continue;
      if (node->is("Sigmoid") && is_float(node->input(0))) {
        compare(node->input(0));
        compare(node->output());
      } else if (only_moves_data(*node)) {
        std::ranges::copy(data_inputs(*node), std::back_inserter(pending));
      }
    }
  }

  void visit(const Node& node) {
    const std::vector<Value> read = elements_read_by(node);
    const std::vector<Value> results = node.outputs();
    const auto reads = [&](const std::unordered_set<Value>& some) {
      return std::ranges::any_of(read, [&](Value value) { return some.contains(value); });
    };
    const auto mark = [&](std::unordered_set<Value>& some) {
      std::ranges::copy_if(results, std::inserter(some, some.end()),
                           [](Value result) { return static_cast<bool>(result); });
    };
    const auto rounds = [&](const Node& one) {
      return plan_.nodes.contains(one) || plan_.casts_weights.contains(one);
    };
    if (!sums_products(node) && reads(decided_)) mark(decided_);
    if (!rounds(node) && !reads(rounded_) && !holds_any(node, rounds)) return;
    mark(rounded_);
    if (!decides(node)) return;
    for (const Value value : read) {
      // What follows one decision, such as the overlaps of the best boxes, says nothing new.
      if (is_float(value) && rounded_.contains(value) && !decided_.contains(value)) compare(value);
    }
    // The values of a TopK or a MaxPool move no further than its input does.
    const bool gives_all =
        !node.is_standard() || !node.subgraphs().empty() || has_trait(node, Trait::discontinuous);
    for (const Value result : results) {
      if (!survey_.discrete.contains(result) && !(gives_all && is_float(result))) continue;
      probes_.given.push_back(result);
      covered_.insert(result);
      rounded_.erase(result);
      decided_.insert(result);
    }
  }

  const Survey& survey_;
  const Plan& plan_;
  Probes probes_;
  /// What 16 bits may have changed.
  std::unordered_set<Value> rounded_;
  /// What follows a decision, with no layer between.
  std::unordered_set<Value> decided_;
  /// What is compared or given already.
  std::unordered_set<Value> covered_;
};

}  // namespace

Probes find_probes(const Graph& graph, const Survey& survey, const Plan& plan) {
  return ProbeFinder(survey, plan).find(graph);
}

}  // namespace onnx_surgeon::mixed_precision
