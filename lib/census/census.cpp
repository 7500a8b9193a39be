#include "onnx_surgeon/census.h"

#include <algorithm>
#include <unordered_map>

namespace onnx_surgeon {
namespace {

/// Visits weights, those in Constant nodes included, and nodes, in one walk.
template <class VisitWeight, class VisitNode>
void walk_weights(const Model& model, const VisitWeight& visit, const VisitNode& visit_node) {
  for (const Graph* graph : model.graphs()) {
    for (const Value& weight : graph->initializers()) {
      if (const auto dense = weight.initializer()) {
        visit(weight, *dense);
      } else if (const auto sparse = weight.sparse_initializer()) {
        visit(weight, sparse->values);
      }
    }
    for (const Node& node : graph->nodes()) {
      visit_node(node);
      if (!node.is("Constant") || !node.output()) continue;
      if (const auto tensor = node.output().constant()) visit(node.output(), *tensor);
    }
  }
}

void count_weight(const Value& value, const Tensor& tensor, Census& census) {
  constexpr std::size_t listed = 5;
  const std::size_t bytes = tensor.byte_size();
  for (WeightTotal* total : {&census.weights, &census.weights_by_type[tensor.dtype()]}) {
    ++total->tensors;
    total->elements += tensor.size();
    total->bytes += bytes;
  }
  auto& largest = census.largest_weights;
  if (largest.size() == listed && largest.back().tensor.byte_size() >= bytes) return;
  const auto smaller = std::ranges::find_if(
      largest, [&](const Weight& other) { return other.tensor.byte_size() < bytes; });
  largest.insert(smaller, {value.name(), tensor});
  if (largest.size() > listed) largest.pop_back();
}

}  // namespace

Census take_census(const Model& model) {
  Census census;
  // Nodes of one kind share their type's string, so its address spares hashing the text.
  std::unordered_map<const std::string*, std::size_t*> counters;
  const auto count_node = [&](const Node& node) {
    ++census.nodes;
    std::size_t*& counter = counters[&node.op_type()];
    if (!counter) counter = &census.operators[node.qualified_type()];
    ++*counter;
    if (node.is("Constant")) return;
    for (const Attribute& attribute : node.attributes()) {
      if (const auto* tensor = attribute.get_if<Tensor>())
        census.attribute_bytes += tensor->byte_size();
    }
  };
  walk_weights(
      model, [&](const Value& value, const Tensor& tensor) { count_weight(value, tensor, census); },
      count_node);
  return census;
}

std::uint64_t weight_bytes(const Model& model) {
  std::uint64_t total = 0;
  walk_weights(
      model, [&](const Value&, const Tensor& tensor) { total += tensor.byte_size(); },
      [](const Node&) {});
  return total;
}

}  // namespace onnx_surgeon
