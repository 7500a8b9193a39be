#pragma once

// Regions: connected nodes that work in any layout. A region changes layout whole or not at all, so
// no Transpose lands inside an activation or a normalisation that is written out.

#include <optional>
#include <unordered_set>
#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon::rules {

struct Region {
  /// Both in the graph's order.
  std::vector<Node> nodes{};
  std::vector<Node> transposes{};
};

class RegionFinder {
 public:
  /// The regions before and after a Transpose, where it is their last one and they might do with
  /// fewer. So a region is judged once, however many Transposes it has.
  std::vector<Region> around(const Node& transpose);

  /// Whether a region has changed since it was handed out, too far from its last Transpose for the
  /// driver to have come back.
  bool is_outdated() const;

 private:
  std::unordered_set<Node> transposes_;
  /// Nodes of regions that are too large, which need not be searched again.
  std::unordered_set<Node> oversized_;
  std::unordered_set<std::size_t> fingerprints_;
};

}  // namespace onnx_surgeon::rules
