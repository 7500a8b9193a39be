#pragma once

// Offering repairs to the nodes that a target objects to.

#include <string>
#include <unordered_map>

#include "findings.h"

namespace onnx_surgeon::mending {

/// What became of the nodes. Erased ones stay in it, so it must not outlive their model.
struct History {
  /// For each node that a repair added, the model's own that it stands for.
  std::unordered_map<Node, Node> origins{};
  /// The summary of the first repair that was applied to a node, or else to a neighbour.
  std::unordered_map<Node, std::string> repairs{};
  std::unordered_map<Node, std::string> nearby_repairs{};
  /// Why a repair declined it.
  std::unordered_map<Node, std::string> refusals{};

  Node origin_of(const Node& node) const;
};

/// Mends as many as it can. `findings` are those of the model as it is, before and after.
Report mend_nodes(Model& model, const Target& target, bool dequantize, Findings& findings,
                  History& history);

}  // namespace onnx_surgeon::mending
