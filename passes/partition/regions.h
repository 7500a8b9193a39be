#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/target_judge.h"

namespace onnx_surgeon::partitioning {

/// Joins neighbouring matches wherever that makes no cycle. `nodes` are their graph's, sorted.
std::vector<Region> merge_matches(const std::vector<Node>& nodes,
                                  const std::vector<Region>& matches);

/// Moves the nodes into `function`, and calls it in their place. The graph may then need sorting.
void outline(const std::vector<Node>& nodes, Function& function);

}  // namespace onnx_surgeon::partitioning
