#include "write_out.h"

#include <algorithm>
#include <ranges>

#include "empty_reshape.h"
#include "newer_forms.h"
#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/toolkit.h"
#include "onnx_surgeon/write_out.h"

namespace onnx_surgeon::opset {
namespace {

/// TensorRT needs axes and the like stored, where ONNX's bodies compute them. Returns whether the
/// node went.
bool store_results(const Node& node, const Inference& facts) {
  constexpr std::size_t largest_setting = 2048;
  for (const Value output : node.outputs()) {
    const auto tensor = facts.constant(output);
    if (!tensor || tensor->byte_size() > largest_setting || output.is_output()) return false;
  }
  Builder build = Builder::before(node);
  std::vector<Value> results;
  for (const Value output : node.outputs())
    results.push_back(build.constant(*facts.constant(output)));
  replace_node(node, results);
  return true;
}

bool inline_decided_branch(const Node& node, const Inference& facts) {
  const Graph* branch = facts.taken_branch(node);
  if (!branch) return false;
  ValueMap values;
  replace_node(node, Builder::before(node).splice(*branch, values));
  return true;
}

/// Removes what the bodies have brought and nothing reads.
void remove_leftovers(Graph& scope, const Origins& origins,
                      const std::unordered_set<Value>& weights) {
  const auto is_unused = [](Value value) { return !value || value.use_count() == 0; };
  const std::vector<Graph*> graphs = graphs_under(scope);
  for (Graph* graph : graphs | std::views::reverse) {
    const std::vector<Node> nodes = graph->sorted_nodes();
    for (const Node& node : nodes | std::views::reverse) {
      if (!origins.is_original(node) && std::ranges::all_of(node.outputs(), is_unused))
        node.erase();
    }
    for (const Value weight : graph->initializers()) {
      if (is_unused(weight) && !weights.contains(weight)) graph->remove_initializer(weight);
    }
  }
}

bool write_out(const Node& node, const Inference& facts, Origins& origins) {
  Builder build = Builder::before(node);
  const auto results = write_out_operator(node, facts, build);
  if (!results) return false;
  origins.add(node, *results);
  replace_node(node, *results);
  return true;
}

}  // namespace

std::size_t write_out_missing(const Model& model, Graph& scope, int target, Origins& origins) {
  if (target >= scope.opset()) return 0;
  std::unordered_set<Value> weights;
  for (const Graph* graph : graphs_under(scope)) {
    for (const Value weight : graph->initializers()) weights.insert(weight);
  }
  std::size_t count = 0;
  for (bool again = true; std::exchange(again, false);) {
    const Inference facts(model);
    for (const Node& node : nodes_under(scope)) {
      if (node.is_erased() || !is_defined(node)) continue;
      if (!origins.is_original(node)) {
        allow_computed_zeros(node, facts);
        if (!(node.is("Constant") && scope.function()) && store_results(node, facts)) continue;
        again = inline_decided_branch(node, facts) || again;
      }
      if (node.is_erased()) continue;
      if (exists_in(node, target) && !has_newer_form(node, facts, target)) continue;
      if (!write_out(node, facts, origins)) continue;
      ++count;
      again = true;
    }
  }
  if (count > 0) remove_leftovers(scope, origins, weights);
  return count;
}

}  // namespace onnx_surgeon::opset

std::optional<std::vector<onnx_surgeon::Value>> onnx_surgeon::write_out_operator(
    const Node& node, const Inference& facts, Builder& build) {
  auto results = opset::write_out_normalization(node, facts, build);
  if (const Value result = opset::write_out_arithmetic(node, facts, build)) results = {result};
  if (const Value result = opset::write_out_attention(node, facts, build)) {
    results.emplace(node.output_count()).front() = result;
  }
  if (!results) {
    std::vector<Type> types;
    std::vector<Value> inputs = node.inputs();
    for (Value& input : inputs) {
      // Runtimes let a Range take lists of one, but its body needs scalars.
      if (node.is("Range") && facts.type(input).rank() == 1U) input = build.op("Squeeze", {input});
      types.push_back(facts.type(input));
    }
    results = expand(node, build, inputs, types);
  }
  return results;
}

void onnx_surgeon::allow_computed_zeros(const Node& node, const Inference& facts) {
  const auto target = node.is("Reshape") ? facts.elements(node.input(1)) : std::nullopt;
  if (!target || node.opset() < 14 || std::ranges::count(*target, Dim(0)) > 0) return;
  if (!opset::is_same_if_zeros_copy(facts, facts.shape(node.input(0)), target)) {
    node.set_attribute({"allowzero", 1});
  }
}
