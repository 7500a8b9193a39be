#pragma once

// Walks and small edits that the editing passes share.

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon::editing {

/// `root` and every graph inside it, each after the one around it.
inline std::vector<Graph*> graphs_under(Graph& root) {
  std::vector<Graph*> graphs{&root};
  for (std::size_t next = 0; next < graphs.size(); ++next) {
    for (const Node& node : graphs[next]->nodes()) {
      for (Graph* inner : node.subgraphs()) graphs.push_back(inner);
    }
  }
  return graphs;
}

/// The nodes of those graphs, in order within each.
inline std::vector<Node> nodes_under(Graph& root) {
  std::vector<Node> nodes;
  for (const Graph* graph : graphs_under(root)) {
    for (const Node& node : graph->sorted_nodes()) nodes.push_back(node);
  }
  return nodes;
}

/// The values that `graph` itself defines, each once.
inline std::vector<Value> values_of(const Graph& graph) {
  std::vector<Value> values = graph.inputs();
  const std::unordered_set<Value> inputs(values.begin(), values.end());
  for (const Value weight : graph.initializers()) {
    if (!inputs.contains(weight)) values.push_back(weight);
  }
  for (const Node& node : graph.nodes()) {
    for (const Value output : node.outputs()) {
      if (output) values.push_back(output);
    }
  }
  return values;
}

inline bool is_any_of(const Node& node, std::initializer_list<std::string_view> op_types) {
  return node.is_standard() && std::ranges::find(op_types, node.op_type()) != op_types.end();
}

/// An axis counted from the front, if it is in range.
inline std::optional<std::size_t> from_front(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) return std::nullopt;
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

/// Erases those of `values` that nothing uses any more, and whatever served only them.
inline void erase_unused(std::vector<Value> values) {
  const auto is_unused = [](Value value) { return !value || value.use_count() == 0; };
  while (!values.empty()) {
    const Value value = values.back();
    values.pop_back();
    if (!value || value.is_erased() || !is_unused(value)) continue;
    if (const auto producer = value.producer()) {
      if (!std::ranges::all_of(producer->outputs(), is_unused)) continue;
      for (const Value input : producer->inputs()) values.push_back(input);
      producer->erase();
    } else if (value.constant()) {
      value.graph().remove_initializer(value);
    }
  }
}

/// What a value is called and says about itself, to hand on to the one that takes its place.
struct Identity {
  explicit Identity(Value value)
      : name(value.name()), type(value.type()), metadata(value.metadata()) {}

  void give_to(Value heir) const {
    if (heir.name() != name) heir.rename(heir.graph().unique_name(name));
    if (type.is_known()) heir.set_type(type);
    if (metadata != Metadata{}) heir.set_metadata(metadata);
  }

  std::string name;
  Type type;
  Metadata metadata;
};

/// `from.replace_uses_with(to)`, where `to` is known not to depend on `from`. That spares a search
/// through all the nodes that the pass has made so far.
inline void move_readers(Value from, Value to) {
  for (const auto& [reader, index] : from.uses()) reader.set_input(index, to);
  if (from.is_output()) from.replace_uses_with(to);
}

/// Erases `node`, whose readers read `results` from now on. New results take the old identities.
inline void replace_node(const Node& node, const std::vector<Value>& results) {
  const std::vector<Value> inputs = node.inputs();
  std::unordered_set<Value> named(inputs.begin(), inputs.end());
  std::vector<std::pair<Value, Identity>> heirs;
  for (std::size_t index = 0; index < node.output_count() && index < results.size(); ++index) {
    const Value old = node.output(index);
    if (!old || !results[index]) continue;
    const Identity identity(old);
    const bool was_output = results[index].is_output();
    move_readers(old, results[index]);
    if (named.insert(results[index]).second && !was_output) {
      heirs.emplace_back(results[index], identity);
    }
  }
  node.erase();
  for (const auto& [heir, identity] : heirs) identity.give_to(heir);
}

}  // namespace onnx_surgeon::editing
