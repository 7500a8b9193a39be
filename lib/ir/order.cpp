// Topological order.

#include <algorithm>
#include <queue>

#include "ir/edit.h"

namespace onnx_surgeon {
namespace detail {
namespace {

/// Calls `visit` with each node of the same graph that reads `node`, itself or from a subgraph.
template <class Visit>
void for_each_successor(const NodeData& node, const Visit& visit) {
  for (const ValueData* output : node.outputs) {
    if (!output) continue;
    for (const UseData& use : output->uses) {
      NodeData* reader = ancestor_in(*node.graph, use.node);
      if (!reader->is_graph_results()) visit(*reader);
    }
  }
}

// Every node that could not be placed has an unplaced predecessor, so walking back finds a cycle.
[[noreturn]] void throw_cycle(const std::vector<NodeData*>& stuck) {
  std::unordered_map<const NodeData*, NodeData*> predecessor;
  for (NodeData* node : stuck) {
    for_each_successor(*node, [&](NodeData& reader) { predecessor.emplace(&reader, node); });
  }
  NodeData* start = stuck.front();
  for (std::size_t step = 0; step < stuck.size(); ++step) start = predecessor.at(start);
  std::vector<NodeData*> cycle{start};
  while (predecessor.at(cycle.back()) != start) cycle.push_back(predecessor.at(cycle.back()));
  std::ranges::reverse(cycle);

  constexpr std::size_t most_named = 12;
  std::string path;
  for (std::size_t i = 0; i < std::min(cycle.size(), most_named); ++i) {
    path += describe(handle(cycle[i])) + " -> ";
  }
  if (cycle.size() > most_named) path += std::to_string(cycle.size() - most_named) + " more -> ";
  throw Error(ErrorCode::invalid_model,
              "the graph has a cycle: " + path + describe(handle(cycle.front())));
}

std::vector<NodeData*> stable_order(const std::vector<NodeData*>& nodes) {
  const auto position = [&](const NodeData& node) {
    return static_cast<std::size_t>(
        std::ranges::lower_bound(nodes, node.order, {}, &NodeData::order) - nodes.begin());
  };
  std::vector<std::size_t> waiting(nodes.size());
  for (const NodeData* node : nodes) {
    for_each_successor(*node, [&](const NodeData& reader) { ++waiting[position(reader)]; });
  }
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (waiting[at] == 0) ready.push(at);
  }
  std::vector<NodeData*> sorted;
  while (!ready.empty()) {
    sorted.push_back(nodes[ready.top()]);
    ready.pop();
    for_each_successor(*sorted.back(), [&](const NodeData& reader) {
      const std::size_t at = position(reader);
      if (--waiting[at] == 0) ready.push(at);
    });
  }
  if (sorted.size() == nodes.size()) return sorted;
  std::vector<NodeData*> stuck;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (waiting[at] > 0) stuck.push_back(nodes[at]);
  }
  throw_cycle(stuck);
}

}  // namespace

std::vector<NodeData*> sorted_order(const GraphData& graph) {
  std::vector<NodeData*> nodes;
  nodes.reserve(graph.size);
  bool sorted = true;
  for (NodeData* node = graph.first; node; node = node->next) {
    nodes.push_back(node);
    for_each_successor(*node,
                       [&](const NodeData& reader) { sorted &= reader.order > node->order; });
  }
  return sorted ? nodes : stable_order(nodes);
}

bool sort_nodes(GraphData& graph, std::vector<NodeData*>& order) {
  order = sorted_order(graph);
  if (std::ranges::is_sorted(order, {}, &NodeData::order)) return false;
  set_order(graph, order);
  return true;
}

}  // namespace detail

std::vector<Node> Graph::sorted_nodes() const {
  std::vector<Node> nodes;
  nodes.reserve(node_count());
  for (detail::NodeData* node : detail::sorted_order(detail::data_of(*this))) {
    nodes.push_back(detail::handle(node));
  }
  return nodes;
}

bool Graph::sort() {
  std::vector<detail::NodeData*> order;
  return detail::sort_nodes(detail::data_of(*this), order);
}

}  // namespace onnx_surgeon
