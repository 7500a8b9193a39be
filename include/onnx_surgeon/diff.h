#pragma once

// How two models differ in structure and weights.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

/// One way in which two models differ. All its text is printable.
struct Difference {
  enum class Kind { removed, added, changed };

  Kind kind = Kind::changed;
  /// From the outside in, such as {"node 'y'", "attribute 'axis'"}. Empty for the main graph
  /// itself.
  std::vector<std::string> path{};
  /// What each model has there. Empty where it has nothing, or where the change has no short form.
  std::string before{};
  std::string after{};
  /// The change in words, whose wording may change.
  std::string summary{};

  bool operator==(const Difference&) const = default;
};

/// What differs in the interface, weights, nodes, subgraphs, functions, opsets and metadata. Values
/// are matched by name and nodes by their first output. Weights are read a block at a time.
ONNX_SURGEON_API std::vector<Difference> diff(const Model& first, const Model& second);

/// How many things of one kind differ, however many differences each has.
struct DiffCounts {
  std::size_t removed = 0;
  std::size_t added = 0;
  std::size_t changed = 0;

  bool operator==(const DiffCounts&) const = default;
};

/// Each pair is a figure of the first model and that of the second, as in `Census`.
struct DiffSummary {
  /// These four are the main graph's: a change in a subgraph is one of the node that holds it.
  DiffCounts inputs{};
  DiffCounts outputs{};
  DiffCounts weights{};
  DiffCounts nodes{};
  DiffCounts functions{};
  /// Opsets, metadata, annotations and orders.
  DiffCounts other{};
  std::pair<std::size_t, std::size_t> node_count{};
  std::pair<std::uint64_t, std::uint64_t> weight_bytes{};
  /// The operators whose counts differ.
  std::map<std::string, std::pair<std::size_t, std::size_t>> operators{};
};

/// `differences` are what `diff` gives for the two models.
ONNX_SURGEON_API DiffSummary summarize_diff(const Model& first, const Model& second,
                                            const std::vector<Difference>& differences);

}  // namespace onnx_surgeon
