#include "onnx_surgeon/census.h"

#include <algorithm>
#include <unordered_map>

namespace onnx_surgeon {
namespace {

template <class Visit>
void for_each_weight(const Model& model, const Visit& visit) {
  for (const Graph* graph : model.graphs()) {
    for (const Value& weight : graph->initializers()) {
      if (const auto dense = weight.initializer()) {
        visit(weight, *dense);
      } else if (const auto sparse = weight.sparse_initializer()) {
        visit(weight, sparse->values);
      }
    }
    for (const Node& node : graph->nodes()) {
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
  for_each_weight(model, [&](const Value& value, const Tensor& tensor) {
    count_weight(value, tensor, census);
  });
  std::unordered_map<std::string, std::size_t> operators;
  for (const Graph* graph : model.graphs()) {
    census.nodes += graph->node_count();
    for (const Node& node : graph->nodes()) {
      ++operators[node.qualified_type()];
      for (const Attribute& attribute : node.attributes()) {
        const auto* tensor = attribute.get_if<Tensor>();
        if (tensor && !node.is("Constant")) census.attribute_bytes += tensor->byte_size();
      }
    }
  }
  census.operators.insert(operators.begin(), operators.end());
  return census;
}

std::uint64_t weight_bytes(const Model& model) {
  std::uint64_t total = 0;
  for_each_weight(model, [&](const Value&, const Tensor& tensor) { total += tensor.byte_size(); });
  return total;
}

}  // namespace onnx_surgeon
