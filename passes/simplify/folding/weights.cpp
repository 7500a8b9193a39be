#include <algorithm>

#include "folding.h"
#include "onnx_surgeon/spelling.h"

namespace onnx_surgeon::folding {
namespace {

std::size_t pool_key(std::size_t tensor_hash, const Graph& graph) {
  return tensor_hash ^ std::hash<const Graph*>()(&graph);
}

}  // namespace

Value WeightPool::find(const Tensor& tensor, std::size_t hash, const Graph& graph) {
  // Large weights are hashed by sample, so many may share a key; the search must stay short.
  constexpr int most_compared = 8;
  for (const Graph* scope = &graph; scope;
       scope = scope->owner() ? &scope->owner()->graph() : nullptr) {
    int compared = 0;
    for (auto [at, end] = by_hash_.equal_range(pool_key(hash, *scope)); at != end;) {
      if (at->second.is_erased()) {
        at = by_hash_.erase(at);
        continue;
      }
      if (++compared > most_compared) break;
      if (&at->second.graph() == scope && at->second.constant() == tensor) return at->second;
      ++at;
    }
  }
  return {};
}

void WeightPool::add(Value weight, std::size_t hash) {
  if (weight.producer()) return;
  by_hash_.emplace(pool_key(hash, weight.graph()), weight);
  pooled_.resize(std::max(pooled_.size(), weight.id() + 1));
  pooled_[weight.id()] = true;
}

Value WeightPool::constant(const Tensor& tensor, Builder& builder) {
  const std::size_t hash = tensor.hash();
  if (const Value equal = find(tensor, hash, builder.graph())) return equal;
  const Value made = builder.constant(tensor);
  add(made, hash);
  return made;
}

Value WeightPool::representative(Value weight) {
  if (weight.id() < pooled_.size() && pooled_[weight.id()]) return weight;
  const Tensor tensor = *weight.constant();
  const std::size_t hash = tensor.hash();
  if (const Value equal = find(tensor, hash, weight.graph())) return equal;
  add(weight, hash);
  return weight;
}

void handle_defaults(Model& model, bool freeze, Report& report) {
  std::size_t count = 0;
  for (const Value& input : model.graph().inputs()) {
    if (!input.initializer()) continue;
    ++count;
    if (freeze) model.graph().remove_input(input);
  }
  if (count == 0) return;
  if (freeze) {
    report.changes += count;
    report.notes.push_back("inputs whose default is now a constant: " + std::to_string(count));
  } else {
    report.warnings.push_back(
        "weights that are also inputs, which a caller may override: " + std::to_string(count) +
        "; " + spell_flag("freeze-initializers") + " lets them fold");
  }
}

}  // namespace onnx_surgeon::folding
