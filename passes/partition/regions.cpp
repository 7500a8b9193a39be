#include "regions.h"

#include <numeric>
#include <unordered_map>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::partitioning {
namespace {

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), std::size_t{0});
  }
  std::size_t find(std::size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void join(std::size_t a, std::size_t b) { parents_[find(b)] = find(a); }

 private:
  std::vector<std::size_t> parents_;
};

std::vector<Node> producers_of(const std::vector<Node>& nodes) {
  std::vector<Node> producers;
  for (const Node& node : nodes) {
    for (const Value value : values_read_by(node)) {
      if (const auto producer = value.producer()) producers.push_back(*producer);
    }
  }
  return producers;
}

/// The results that something outside reads; for nodes that nothing reads, the last one's.
std::vector<Value> results_of(const std::vector<Node>& nodes) {
  std::unordered_map<Value, std::size_t> inner_uses;
  for (const Node& node : nodes) {
    for (const Value input : node.inputs()) ++inner_uses[input];
  }
  std::vector<Value> results;
  for (const Node& node : nodes) {
    for (const Value output : node.outputs()) {
      if (output && output.use_count() > inner_uses[output]) results.push_back(output);
    }
  }
  if (results.empty()) results = nodes.back().outputs();
  std::erase(results, Value());
  return results;
}

}  // namespace

// A node's stage counts the times that a path to it leaves the target. No path between two matches
// of one stage leaves it, so neighbours of one stage can be joined.
std::vector<Region> merge_matches(const std::vector<Node>& nodes,
                                  const std::vector<Region>& matches) {
  std::unordered_map<Node, std::size_t> match_of;
  for (std::size_t index = 0; index < matches.size(); ++index) {
    for (const Node& node : matches[index].nodes) match_of[node] = index;
  }
  std::unordered_map<Node, std::size_t> stages;
  DisjointSets sets(matches.size());
  std::vector<std::size_t> order;
  for (const Node& node : nodes) {
    const auto own = match_of.find(node);
    const bool is_matched = own != match_of.end();
    if (is_matched && matches[own->second].nodes.back() != node) continue;
    const auto producers =
        producers_of(is_matched ? matches[own->second].nodes : std::vector{node});
    std::size_t stage = 0;
    for (const Node& producer : producers) {
      stage =
          std::max(stage, stages[producer] + (!is_matched && match_of.contains(producer) ? 1 : 0));
    }
    stages[node] = stage;
    if (!is_matched) continue;
    order.push_back(own->second);
    for (const Node& producer : producers) {
      const auto theirs = match_of.find(producer);
      if (theirs != match_of.end() && stages[producer] == stage)
        sets.join(theirs->second, own->second);
    }
  }

  std::vector<Region> regions;
  std::unordered_map<std::size_t, std::size_t> region_of;
  for (const std::size_t index : order) {
    const auto [entry, is_new] = region_of.try_emplace(sets.find(index), regions.size());
    if (is_new) regions.push_back({matches[index].name, {}});
    Region& region = regions[entry->second];
    if (!is_new) region.name = "region";
    region.nodes.insert(region.nodes.end(), matches[index].nodes.begin(),
                        matches[index].nodes.end());
  }
  return regions;
}

void outline(const std::vector<Node>& nodes, Function& function) {
  Graph& body = function.body();
  ValueMap inner;
  std::vector<Value> arguments;
  const std::unordered_set<Node> members(nodes.begin(), nodes.end());
  for (const Node& node : nodes) {
    for (const Value input : node.inputs()) {
      if (!input || inner.contains(input) || members.contains(input.producer().value_or(Node())))
        continue;
      inner[input] = body.add_input(body.unique_name(input.name()), {});
      arguments.push_back(input);
    }
  }
  Builder build = Builder::at_end(body);
  for (const Node& node : nodes) build.copy(node, inner);

  const std::vector<Value> results = results_of(nodes);
  const Node call = Builder::before(nodes.back())
                        .node({.op_type = function.name(),
                               .inputs = arguments,
                               .output_count = results.size(),
                               .domain = function.domain(),
                               .name = function.name()});
  std::vector<ValueInfo> infos;
  for (const Value result : results) {
    body.add_output(inner.at(result));
    infos.emplace_back(result);
  }
  // Members must not be left reading the call that replaces them.
  for (const Node& node : nodes) node.set_inputs({});
  for (std::size_t index = 0; index < results.size(); ++index)
    move_readers(results[index], call.output(index));
  for (const Node& node : nodes) node.erase();
  for (std::size_t index = 0; index < results.size(); ++index)
    infos[index].give_to(call.output(index));
}

}  // namespace onnx_surgeon::partitioning
