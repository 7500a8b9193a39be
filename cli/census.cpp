#include <algorithm>

#include "inspect.h"

namespace onnx_surgeon::cli {
namespace {

void count_weight(const Value& value, const Tensor& tensor, Census& census) {
  constexpr std::size_t listed = 5;
  for (WeightTotal* total : {&census.weights, &census.weights_by_type[to_string(tensor.dtype())]}) {
    ++total->tensors;
    total->elements += tensor.size();
    total->bytes += tensor.byte_size();
  }
  auto& largest = census.largest_weights;
  const auto smaller = std::ranges::find_if(
      largest, [&](const Weight& other) { return other.tensor.byte_size() < tensor.byte_size(); });
  largest.insert(smaller, {value, tensor});
  if (largest.size() > listed) largest.pop_back();
}

}  // namespace

std::string operator_name(const Node& node) {
  return node.is_standard() ? node.op_type() : node.domain() + "::" + node.op_type();
}

Census take_census(const Model& model) {
  Census census;
  for (const Graph* graph : model.graphs()) {
    for (const Value& weight : graph->initializers()) {
      if (const auto sparse = weight.sparse_initializer()) {
        count_weight(weight, sparse->values, census);
      } else if (const auto dense = weight.initializer()) {
        count_weight(weight, *dense, census);
      }
    }
    for (const Node& node : graph->nodes()) {
      ++census.nodes;
      ++census.operators[operator_name(node)];
      if (!node.is("Constant") || !node.output()) continue;
      if (const auto tensor = node.output().constant())
        count_weight(node.output(), *tensor, census);
    }
  }
  return census;
}

}  // namespace onnx_surgeon::cli
