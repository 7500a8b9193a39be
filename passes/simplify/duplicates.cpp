// Weights and nodes that are there twice.

#include <algorithm>
#include <memory>
#include <unordered_set>

#include "onnx_surgeon/operators.h"
#include "rules.h"

namespace onnx_surgeon::rules {
namespace {

void redirect(const Value& weight, const Value& equal) {
  for (const Use& use : weight.uses()) use.node.set_input(use.index, equal);
}

/// The innermost graph that is, or holds, both.
Graph* graph_around(Graph& a, Graph& b) {
  const auto outer = [](Graph* graph) {
    return graph->owner() ? &graph->owner()->graph() : nullptr;
  };
  std::unordered_set<Graph*> around_a;
  for (Graph* graph = &a; graph; graph = outer(graph)) around_a.insert(graph);
  Graph* graph = &b;
  while (graph && !around_a.contains(graph)) graph = outer(graph);
  return graph;
}

/// Equal weights of subgraphs that cannot see each other, such as the branches of an If.
class InnerWeights {
 public:
  /// A weight in the graph around both that this one and an equal one can share, or null. Small
  /// ones stay, as importers look for axes and sizes beside the node that reads them.
  Value shared(const Value& weight) {
    if (!weight.graph().owner() && by_hash_.empty()) return {};
    const Tensor tensor = *weight.initializer();
    if (tensor.byte_size() <= folding::trivial_bytes || !seen_.insert(weight).second) return {};
    // Large weights are hashed by sample, so several may share a key.
    constexpr std::size_t most_compared = 8;
    std::vector<Value>& alike = by_hash_[tensor.hash()];
    std::erase_if(alike, [](const Value& other) { return other.is_erased(); });
    for (const Value& other : alike) {
      Graph* around = graph_around(weight.graph(), other.graph());
      if (!around || other.initializer() != tensor) continue;
      if (around == &other.graph()) return other;
      const Value common =
          around == &weight.graph() ? weight : around->add_initializer(other.name(), tensor);
      redirect(other, common);
      alike.push_back(common);
      return common;
    }
    if (alike.size() < most_compared) alike.push_back(weight);
    return {};
  }

 private:
  std::unordered_set<Value> seen_;
  std::unordered_map<std::size_t, std::vector<Value>> by_hash_;
};

Outcome merge_equal_weights(const Node& node, folding::WeightPool& pool, InnerWeights& inner) {
  bool changed = false;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    const Value input = node.input(i);
    if (!input || input.producer() || input.is_input() || !input.initializer()) continue;
    Value equal = pool.representative(input);
    if (equal == input) equal = inner.shared(input);
    if (!equal) continue;
    // All at once, so that a large weight is compared only once.
    if (equal != input) redirect(input, equal);
    changed = true;
  }
  return changed ? edited : no_match;
}

bool commutes(const Node& node) {
  return node.input_count() == 2 && has_trait(node, Trait::commutative);
}

bool computes_the_same(const Node& a, const Node& b) {
  if (a == b || b.is_erased() || a.op_type() != b.op_type() || a.domain() != b.domain() ||
      &a.graph() != &b.graph() || a.output_count() != b.output_count()) {
    return false;
  }
  const bool is_swapped =
      a.input(0) == b.input(1) && a.input(1) == b.input(0) && commutes(a) && commutes(b);
  for (std::size_t i = 0; i < a.output_count(); ++i) {
    if (static_cast<bool>(a.output(i)) != static_cast<bool>(b.output(i))) return false;
  }
  return (is_swapped || a.inputs() == b.inputs()) &&
         std::ranges::is_permutation(a.attributes(), b.attributes());
}

std::size_t signature_of(const Node& node) {
  std::size_t hash =
      std::hash<std::string>()(node.op_type()) ^ std::hash<const Graph*>()(&node.graph());
  const bool is_unordered = commutes(node);
  for (const Value& input : node.inputs()) {
    hash = (is_unordered ? hash : hash * 1'000'003) + std::hash<Value>()(input);
  }
  for (const Attribute& attribute : node.attributes()) {
    const auto* tensor = attribute.get_if<Tensor>();
    hash += tensor ? tensor->hash() : std::hash<std::string>()(to_string(attribute));
  }
  return hash;
}

/// Finds a node's twin among the readers of its least read input, or, if even that has a crowd of
/// readers, in a table.
class TwinFinder {
 public:
  std::optional<Node> find(const Node& node) {
    constexpr std::size_t crowd = 16;
    Value rarest;
    for (std::size_t i = 0; i < node.input_count(); ++i) {
      const Value input = node.input(i);
      if (input && (!rarest || input.use_count() < rarest.use_count())) rarest = input;
    }
    if (!rarest || rarest.use_count() == 1) return std::nullopt;
    if (rarest.use_count() <= crowd) {
      for (const Use& use : rarest.uses()) {
        if (computes_the_same(node, use.node)) return use.node;
      }
      return std::nullopt;
    }
    if (indexed_.insert(rarest).second) {
      for (const Use& use : rarest.uses()) {
        const bool is_earlier = &use.node.graph() == &node.graph() && use.node.precedes(node);
        if (is_earlier && use.node.input_count() <= crowd)
          table_[signature_of(use.node)] = use.node;
      }
    }
    Node& entry = table_[signature_of(node)];
    if (entry && computes_the_same(node, entry)) return entry;
    entry = node;
    return std::nullopt;
  }

 private:
  std::unordered_set<Value> indexed_;
  std::unordered_map<std::size_t, Node> table_;
};

Outcome merge_twins(const Node& node, Patch& patch, TwinFinder& finder) {
  const auto twin = node.is("Identity") ? std::nullopt : finder.find(node);
  if (!twin) return no_match;
  if (!is_deterministic(node))
    return decline("it has a twin, but is random or its operator is unknown");
  // Quantising back ends want a pair of these for each reader.
  if (has_trait(node, Trait::quantizes)) return decline("quantisation is left alone");
  return twin->precedes(node) ? patch.replace(node, twin->outputs())
                              : patch.replace(*twin, node.outputs());
}

}  // namespace

void add_duplicates(Rules& rules, folding::WeightPool& pool) {
  rules.push_back({"merge-equal-weights",
                   {},
                   [&pool, inner = std::make_shared<InnerWeights>()](const Node& node, Patch&) {
                     return merge_equal_weights(node, pool, *inner);
                   }});
  rules.push_back({"merge-twins",
                   {},
                   [finder = std::make_shared<TwinFinder>()](const Node& node, Patch& patch) {
                     return merge_twins(node, patch, *finder);
                   }});
}

}  // namespace onnx_surgeon::rules
