#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/inference.h"
#include "target.h"

namespace onnx_surgeon::partitioning {

/// Nodes that the target runs as one, in order. Only the last one's results are read by others.
struct Region {
  std::string name;
  std::vector<Node> nodes;
};

struct Matches {
  std::vector<Region> found{};
  /// The other nodes, Constants aside, each with the reason.
  std::vector<std::pair<Node, std::string>> left_out{};
};

/// `nodes` are those of one graph, sorted.
Matches find_matches(const std::vector<Node>& nodes, const Target& target, const Inference& facts);

}  // namespace onnx_surgeon::partitioning
