#include "queries.h"

#include "onnx_surgeon/traits.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon::mixed_precision {

std::optional<Tensor> stored_tensor(Value value) {
  const auto producer = value.producer();
  if (!producer) return value.initializer();
  return producer->attribute("sparse_value") ? std::nullopt : value.constant();
}

bool must_stay_exact(const Node& node, std::size_t input) {
  const InputRole role = input_role(node, input);
  return role == InputRole::setting || role == InputRole::selector;
}

bool only_moves_data(const Node& node) {
  return has_trait(node, Trait::moves_data | Trait::fills | Trait::scatters | Trait::casts);
}

bool sums_products(const Node& node) {
  return has_trait(node, Trait::convolves | Trait::matrix_product | Trait::recurrent) ||
         node.is({"Einsum", "Attention"});
}

std::vector<Value> boundary(const Node& node) {
  std::vector<Value> values = node.inputs();
  const auto add = [&](const std::vector<Value>& more) {
    values.insert(values.end(), more.begin(), more.end());
  };
  add(node.outputs());
  for (const Graph* inner : node.subgraphs()) {
    add(inner->inputs());
    add(inner->outputs());
  }
  return values;
}

}  // namespace onnx_surgeon::mixed_precision
