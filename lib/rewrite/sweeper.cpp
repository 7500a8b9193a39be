#include "rewrite/sweeper.h"

#include <algorithm>

#include "ir/edit.h"

namespace onnx_surgeon::detail {
namespace {

bool is_unused(const ValueData* value) { return !value || (value->uses.empty() && !value->pinned); }

void collect_callees(const Graph& graph, std::unordered_set<Function*>& reached,
                     std::vector<const Graph*>& pending) {
  for (const Node& node : graph.nodes()) {
    Function* callee = graph.model().find_function(node);
    if (callee && reached.insert(callee).second) pending.push_back(&callee->body());
    for (const Graph* inner : node.subgraphs()) pending.push_back(inner);
  }
}

}  // namespace

void Sweeper::erase_if_dead(NodeData& node) {
  // A node with no outputs at all can only be there for its effect.
  if (node.outputs.empty() || !std::ranges::all_of(node.outputs, is_unused)) return;
  for (const Slot& input : node.inputs) {
    if (input.value) suspects_.push_back(input.value);
  }
  for (const Value& captured : handle(&node).captures()) suspects_.push_back(&data_of(captured));
  erase_node(node);
  ++nodes_;
}

void Sweeper::drain() {
  while (!suspects_.empty()) {
    ValueData& value = *suspects_.back();
    suspects_.pop_back();
    if (value.erased || !is_unused(&value)) continue;
    if (value.producer) {
      erase_if_dead(*value.producer);
    } else if (!value.is_input) {
      erase_value(value);
      ++weights_;
    }
  }
}

void Sweeper::collect(ValueData& value) {
  suspects_.push_back(&value);
  drain();
}

void Sweeper::sweep(GraphData& graph, bool deep) {
  // An erased node keeps its link to the next, so the walk survives any removal.
  for (NodeData* node = graph.first; node; node = node->next) {
    if (!node->erased) erase_if_dead(*node);
    if (!node->erased && deep)
      for_each_subgraph(*node, [&](GraphData& inner) { sweep(inner, true); });
    drain();
  }
  for (ValueData* weight : graph.weight_list) collect(*weight);
}

std::size_t Sweeper::sweep_functions(Model& model) {
  const auto functions = model.functions();
  if (functions.empty()) return 0;
  std::unordered_set<Function*> reached;
  for (std::vector<const Graph*> pending{&model.graph()}; !pending.empty();) {
    const Graph& graph = *pending.back();
    pending.pop_back();
    collect_callees(graph, reached, pending);
  }
  for (Function* function : functions) {
    if (!reached.contains(function)) model.remove_function(*function);
  }
  return functions.size() - reached.size();
}

}  // namespace onnx_surgeon::detail
