#include "regions.h"

#include <algorithm>

#include "relayout.h"

namespace onnx_surgeon::rules {
namespace {

/// These keep the search linear in the size of the graph.
constexpr std::size_t most_region_nodes = 256;
constexpr std::size_t most_region_edges = 4 * most_region_nodes;

bool takes_layout(const Use& use) {
  return works_in_any_layout(use.node) && follows_layout(use.node, use.index);
}

/// Grows a region outwards, and gives up at a Transpose that comes after `last`.
class RegionSearch {
 public:
  RegionSearch(const Node& last, std::unordered_set<Node>& oversized)
      : last_(last), oversized_(oversized) {}

  void add(const Node& node) {
    if (has_given_up_ || &node.graph() != &last_.graph() || !seen_.insert(node).second) return;
    const bool is_transpose = node.is("Transpose");
    (is_transpose ? region_.transposes : region_.nodes).push_back(node);
    if (is_transpose) {
      has_given_up_ = has_given_up_ || last_.precedes(node);
    } else if (region_.nodes.size() > most_region_nodes || oversized_.contains(node)) {
      oversized_.insert(region_.nodes.begin(), region_.nodes.end());
      has_given_up_ = true;
    }
  }

  /// The readers of one Transpose share a region, as it goes only if none of them needs it.
  void add_readers(const Value& value, bool with_transposes) {
    if (!value || !followed_.insert(value).second || !afford(value.use_count())) return;
    for (const Use& use : value.uses()) {
      if (takes_layout(use) || (with_transposes && use.node.is("Transpose"))) add(use.node);
    }
  }

  std::optional<Region> finish() {
    for (std::size_t next = 0; next < region_.nodes.size() && !has_given_up_; ++next) {
      follow(Node(region_.nodes[next]));
    }
    if (has_given_up_) return std::nullopt;
    std::ranges::sort(region_.nodes, &Node::precedes);
    std::ranges::sort(region_.transposes, &Node::precedes);
    return std::move(region_);
  }

 private:
  bool afford(std::size_t edges) {
    edges_ += edges;
    if (edges_ > most_region_edges) has_given_up_ = true;
    return !has_given_up_;
  }

  void follow(const Node& node) {
    if (!afford(node.input_count() + node.output_count())) return;
    for (std::size_t i = 0; i < node.output_count(); ++i) add_readers(node.output(i), true);
    for (std::size_t i = 0; i < node.input_count() && follows_layout(node, i); ++i) {
      const auto producer = node.input(i) ? node.input(i).producer() : std::nullopt;
      if (!producer || &producer->graph() != &last_.graph()) continue;
      const bool is_transpose = producer->is("Transpose");
      if (is_transpose || works_in_any_layout(*producer)) add(*producer);
      if (is_transpose) add_readers(node.input(i), false);
    }
  }

  Node last_;
  std::unordered_set<Node>& oversized_;
  Region region_;
  std::unordered_set<Node> seen_;
  std::unordered_set<Value> followed_;
  std::size_t edges_ = 0;
  bool has_given_up_ = false;
};

/// A Transpose goes by meeting another, or by losing its axes in a reduction.
bool might_shed_transposes(const Region& region) {
  return region.transposes.size() > 1 || std::ranges::any_of(region.nodes, [](const Node& node) {
           return has_trait(node, Trait::reduces | Trait::chooses);
         });
}

std::vector<Region> regions_ending_at(const Node& transpose, std::unordered_set<Node>& oversized) {
  std::vector<Region> regions;
  const auto keep = [&](RegionSearch& search) {
    auto region = search.finish();
    if (region && !region->nodes.empty() && might_shed_transposes(*region)) {
      regions.push_back(std::move(*region));
    }
  };
  if (const auto before = transpose.input(0).producer(); before && works_in_any_layout(*before)) {
    RegionSearch search(transpose, oversized);
    search.add(*before);
    keep(search);
  }
  const auto reader = transpose.output().sole_reader();
  if (!reader || works_in_any_layout(*reader)) {
    RegionSearch search(transpose, oversized);
    search.add_readers(transpose.output(), false);
    keep(search);
  }
  return regions;
}

std::size_t fingerprint_of(const Region& region) {
  std::size_t hash = 0;
  const auto mix = [&](std::size_t number) { hash = hash * 1'000'003 + number; };
  for (const Node& node : region.nodes) {
    for (const Value& input : node.inputs()) mix(input ? input.id() : 0);
    for (const Value& output : node.outputs()) {
      if (!output) continue;
      std::size_t readers = output.id();
      for (const Use& use : output.uses()) readers += use.node.id();
      mix(readers);
    }
  }
  for (const Node& node : region.transposes) mix(node.output() ? node.output().use_count() : 0);
  return hash;
}

}  // namespace

std::vector<Region> RegionFinder::around(const Node& transpose) {
  transposes_.insert(transpose);
  std::vector<Region> regions = regions_ending_at(transpose, oversized_);
  for (const Region& region : regions) fingerprints_.insert(fingerprint_of(region));
  return regions;
}

bool RegionFinder::is_outdated() const {
  std::unordered_set<Node> oversized;
  return std::ranges::any_of(transposes_, [&](const Node& transpose) {
    return !transpose.is_erased() &&
           std::ranges::any_of(regions_ending_at(transpose, oversized), [&](const Region& region) {
             return !fingerprints_.contains(fingerprint_of(region));
           });
  });
}

}  // namespace onnx_surgeon::rules
