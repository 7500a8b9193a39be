// Which names are free, and making new ones.

#include <algorithm>

#include "ir/edit.h"

namespace onnx_surgeon {
namespace detail {
namespace {

bool is_named_inside(const GraphData& graph, std::string_view name) {
  bool found = false;
  for (const NodeData* node = graph.first; node && !found; node = node->next) {
    for_each_subgraph(*node, [&](const GraphData& inner) {
      found = found || inner.names.find(name) || is_named_inside(inner, name);
    });
  }
  return found;
}

bool is_inner_name(const GraphData& root, std::string_view name) {
  return !root.inner_names.empty() && root.inner_names.contains(std::string(name));
}

void collect_node_names(const GraphData& graph, std::unordered_set<std::string>& names) {
  for (const NodeData* node = graph.first; node; node = node->next) {
    names.insert(node->name);
    for_each_subgraph(*node, [&](const GraphData& inner) { collect_node_names(inner, names); });
  }
}

// One counter for the whole model keeps this O(1) however many names share a stem.
std::string with_next_suffix(ModelData& model, std::string_view stem) {
  std::string name(stem);
  name += '_';
  name += std::to_string(++model.name_counter);
  return name;
}

}  // namespace

bool is_name_free(const GraphData& graph, std::string_view name) {
  if (graph.find_value(name)) return false;
  if (!is_inner_name(*graph.root, name)) return true;
  return graph.root != &graph && !is_named_inside(graph, name);
}

std::string unique_node_name(GraphData& graph, std::string name) {
  if (name.empty()) return name;
  auto& names = graph.root->node_names;
  if (!names) {
    collect_node_names(*graph.root, names.emplace());
    // An undo brings back nodes that were erased before the names were collected.
    log_undo(*graph.model_data, [&names] { names.reset(); });
  }
  std::string candidate = name;
  while (!names->insert(candidate).second) candidate = with_next_suffix(*graph.model_data, name);
  log_undo(*graph.model_data, [&names, candidate] { names->erase(candidate); });
  return candidate;
}

}  // namespace detail

std::string Graph::unique_name(std::string_view stem) const {
  const detail::GraphData& graph = detail::data_of(*this);
  if (stem.empty()) stem = "value";
  std::string name(stem);
  while (graph.root->names.find(name) || detail::is_inner_name(*graph.root, name)) {
    name = detail::with_next_suffix(*graph.model_data, stem);
  }
  return name;
}

Value Graph::find_value(std::string_view name) const {
  for (const auto* graph = &detail::data_of(*this); graph; graph = graph->parent()) {
    if (detail::ValueData* found = graph->names.find(name)) return detail::handle(found);
  }
  return {};
}

}  // namespace onnx_surgeon
