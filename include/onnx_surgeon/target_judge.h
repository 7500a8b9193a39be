#pragma once

// Holding single nodes, and patterns of them, against a target.

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/target.h"

namespace onnx_surgeon {

/// One condition that a node does not meet.
struct Violation {
  enum class Kind {
    other,
    /// Input number `index` must be stored or constant.
    computed_input,
    /// There may be only `index` outputs, and nothing reads the others.
    unread_outputs,
    /// An output past those is read.
    used_output,
    /// The target would take the node in opset `index`.
    opset,
  };

  /// Printable.
  std::string reason;
  Kind kind = Kind::other;
  std::size_t index = 0;
  /// A type or shape that the condition needs is not known.
  bool is_doubt = false;
  /// The target's own remark.
  std::string note{};
};

using Violations = std::vector<Violation>;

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

/// The target and the facts must outlive it. It stays right through edits that keep every value's
/// contents.
class ONNX_SURGEON_API TargetJudge {
 public:
  TargetJudge(const Target& target, const Inference& facts);

  /// Whether a rule for lone nodes names this one's operator.
  bool lists(const Node& node) const;
  /// What keeps the target from taking the node by itself, under the rule that it comes nearest.
  Violations violations(const Node& node) const;
  /// Whether there are none but doubts.
  bool accepts(const Node& node) const;
  /// What is wrong with an input or output of the model.
  Violations interface_violations(Value value) const;

  /// The patterns and lone nodes that it is sure to take. `nodes` are those of one graph, sorted.
  Matches find_matches(const std::vector<Node>& nodes) const;

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace onnx_surgeon
