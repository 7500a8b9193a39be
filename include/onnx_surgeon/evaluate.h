#pragma once

// Computing one node from constants. docs/folding.md lists the operators.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon {

/// A node's results, or why there are none.
struct Evaluation {
  /// One for each output of the node; an omitted output holds nullopt.
  std::vector<std::optional<Tensor>> outputs{};
  /// Empty on success.
  std::string refusal{};

  explicit operator bool() const { return refusal.empty(); }
};

/// Computes one node from `inputs`, one for each of its inputs (nullopt where omitted), with no
/// runtime. It refuses, and never throws, where the operator is unknown or random, the inputs are
/// invalid, the result is undefined, or the results would need more than `max_bytes`.
ONNX_SURGEON_API Evaluation evaluate(const Node& node,
                                     const std::vector<std::optional<Tensor>>& inputs,
                                     std::size_t max_bytes);

}  // namespace onnx_surgeon
