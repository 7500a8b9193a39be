// How many nodes a model has once every call of a local function is written out.

#include "ir/expansion.h"

#include <algorithm>
#include <unordered_map>

namespace onnx_surgeon {

using namespace detail;

namespace {

class ExpansionCounter {
 public:
  explicit ExpansionCounter(const Model& model) : model_(model) {}

  struct Extent {
    std::size_t nodes = 0;
    int depth = 0;
  };

  Extent measure(const Function& function, int depth) {
    const auto [known, is_first] = extents_.try_emplace(&function);
    auto& slot = known->second;
    if (!is_first && !slot) {
      throw Error(ErrorCode::invalid_model,
                  "function " + quote(function.name()) + " calls itself, in a cycle");
    }
    if (is_first && depth <= limits::nesting) slot = measure(data_of(function.body()), depth + 1);
    if (!slot || depth + slot->depth > limits::nesting) {
      throw Error(ErrorCode::limit_exceeded,
                  "functions nest more than " + std::to_string(limits::nesting) + " deep");
    }
    return *slot;
  }

  Extent measure(const GraphData& graph, int depth) {
    Extent total{.nodes = graph.size, .depth = 1};
    const auto add = [&](const Extent& inner) {
      total.nodes = std::min(total.nodes + inner.nodes, limits::elements);
      total.depth = std::max(total.depth, inner.depth + 1);
    };
    for (NodeData* node = graph.first; node; node = node->next) {
      if (const Function* callee = model_.find_function(handle(node))) add(measure(*callee, depth));
      for_each_subgraph(*node, [&](const GraphData& inner) { add(measure(inner, depth + 1)); });
    }
    return total;
  }

 private:
  const Model& model_;
  /// Empty while a function is being measured.
  std::unordered_map<const Function*, std::optional<Extent>> extents_;
};

}  // namespace

std::size_t detail::expanded_size(const Model& model) {
  const auto functions = model.functions();
  if (functions.empty()) return data_of(model).nodes.size();
  ExpansionCounter counter(model);
  for (const Function* function : functions) counter.measure(*function, 0);
  return counter.measure(*data_of(model).main, 0).nodes;
}

}  // namespace onnx_surgeon
