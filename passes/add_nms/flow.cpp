#include "flow.h"

#include <algorithm>

namespace onnx_surgeon::nms {
namespace {

std::vector<Value> elements_read(const Node& node) {
  if (is_one_of(node, {"Shape", "Size"})) return {};
  if (node.is("CastLike")) return {node.input(0)};
  std::vector<Value> read = node.captures();
  for (const Value& input : node.inputs()) {
    if (input) read.push_back(input);
  }
  return read;
}

bool is_small(const Value& input) { return input.type().rank().value_or(4) <= 2; }

}  // namespace

bool is_one_of(const Node& node, OpTypes op_types) {
  return node.is_standard() && std::ranges::find(op_types, node.op_type()) != op_types.end();
}

Value look_through(Value value, OpTypes op_types) {
  for (auto node = value.producer(); node && is_one_of(*node, op_types) && node->input(0);
       node = value.producer()) {
    value = node->input(0);
  }
  return value;
}

std::vector<Value> picture_inputs(const Graph& graph) {
  std::vector<Value> inputs = graph.required_inputs();
  if (!std::ranges::all_of(inputs, is_small)) std::erase_if(inputs, is_small);
  return inputs;
}

std::vector<Value> side_inputs(const Graph& graph) {
  std::vector<Value> inputs = graph.required_inputs();
  if (std::ranges::all_of(inputs, is_small)) return {};
  std::erase_if(inputs, [](const Value& input) { return !is_small(input); });
  return inputs;
}

ValueSet downstream_of(const Graph& graph, const std::vector<Value>& sources) {
  ValueSet reached(sources.begin(), sources.end());
  const auto is_reached = [&](const Value& value) { return reached.contains(value); };
  for (const Node& node : graph.sorted_nodes()) {
    if (std::ranges::none_of(elements_read(node), is_reached)) continue;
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
  for (std::size_t i = 0; i < found.size(); ++i) visit(elements_read(found[i]));
  return found;
}

}  // namespace onnx_surgeon::nms
