#include "onnx_surgeon/walk.h"
#include "onnx_surgeon/traits.h"

#include <algorithm>

namespace onnx_surgeon {

std::vector<Value> values_read_by(const Node& node) {
  std::vector<Value> read = node.captures();
  for (const Value& input : node.inputs()) {
    if (input) read.push_back(input);
  }
  return read;
}

std::vector<Value> elements_read_by(const Node& node) {
  const OperatorTraits& traits = traits_of(node);
  std::vector<Value> read = node.captures();
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    if (node.input(i) && traits.role(i) != InputRole::type_only) read.push_back(node.input(i));
  }
  return read;
}

std::vector<Graph*> graphs_under(Graph& root) {
  std::vector<Graph*> graphs{&root};
  for (std::size_t next = 0; next < graphs.size(); ++next) {
    for (const Node& node : graphs[next]->nodes()) {
      for (Graph* inner : node.subgraphs()) graphs.push_back(inner);
    }
  }
  return graphs;
}

std::vector<Node> nodes_under(Graph& root) {
  std::vector<Node> nodes;
  for (const Graph* graph : graphs_under(root)) {
    for (const Node& node : graph->sorted_nodes()) nodes.push_back(node);
  }
  return nodes;
}

std::set<std::string> domains_in_use(const Model& model) {
  std::set<std::string> domains;
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) domains.insert(node.domain());
  }
  return domains;
}

std::vector<Value> values_of(const Graph& graph) {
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

Value look_through(Value value, const std::function<bool(const Node&)>& skips) {
  for (auto node = value.producer(); node && skips(*node) && node->input(0);
       node = value.producer()) {
    value = node->input(0);
  }
  return value;
}

Value look_through(Value value, std::initializer_list<std::string_view> op_types) {
  return look_through(value, [&](const Node& node) { return node.is(op_types); });
}

std::unordered_set<Value> downstream_of(const Graph& graph, const std::vector<Value>& sources) {
  std::unordered_set<Value> reached(sources.begin(), sources.end());
  const auto is_reached = [&](const Value& value) { return reached.contains(value); };
  for (const Node& node : graph.sorted_nodes()) {
    if (std::ranges::none_of(elements_read_by(node), is_reached)) continue;
    for (const Value& output : node.outputs()) {
      if (output) reached.insert(output);
    }
  }
  return reached;
}

std::vector<Node> upstream_of(const std::vector<Value>& values) {
  std::vector<Node> found;
  std::unordered_set<Node> seen;
  const auto visit = [&](const std::vector<Value>& results) {
    for (const Value& value : results) {
      const auto node = value.producer();
      if (node && seen.insert(*node).second) found.push_back(*node);
    }
  };
  visit(values);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is read.
  for (std::size_t i = 0; i < found.size(); ++i) visit(elements_read_by(found[i]));
  return found;
}

}  // namespace onnx_surgeon
