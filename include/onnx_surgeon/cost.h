#pragma once

// What one run of a model costs, from its shapes. docs/cli.md says what is counted.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

/// Sizes for open inputs. A first axis that is still open is taken to be 1.
struct CostOptions {
  /// By input.
  std::vector<std::pair<std::string, Ints>> shapes{};
  /// By the name of a dimension.
  std::vector<std::pair<std::string, std::int64_t>> dims{};
};

struct UncountedNodes {
  /// As `Node::qualified_type` gives it.
  std::string op_type;
  /// "open sizes", "no formula" or "unknown number of iterations".
  std::string reason;
  std::size_t nodes = 0;
};

/// A figure that would pass 2^64 stops there.
struct Cost {
  /// The inputs that have open sizes, as they were taken to be. Some may still be open.
  std::vector<std::pair<std::string, Type>> inputs{};
  /// Of convolutions, matrix products, recurrent layers and attention.
  std::uint64_t multiply_adds = 0;
  std::map<std::string, std::uint64_t> multiply_adds_by_operator{};
  /// Unless this is empty, the multiply-adds are a lower bound.
  std::vector<UncountedNodes> uncounted{};
  /// The most that inputs and results take at once, if the nodes run in order and share no buffer.
  std::uint64_t peak_activation_bytes = 0;
  /// A description of the node that runs then, or nothing.
  std::string peak_node{};
  /// Values whose size is not known. Unless this is 0, the peak is a lower bound.
  std::size_t unsized_values = 0;
  /// Why nothing could be counted, as in a broken graph; otherwise empty.
  std::string failure{};
};

/// Runs nothing, and takes time in proportion to the graph. Throws only if `options` misfit.
ONNX_SURGEON_API Cost estimate_cost(const Model& model, const CostOptions& options = {});

}  // namespace onnx_surgeon
