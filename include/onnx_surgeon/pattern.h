#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx_surgeon/inference.h"

namespace onnx_surgeon {

/// The values that a pattern's names stood for.
class ONNX_SURGEON_API Match {
 public:
  /// Throws if the pattern has no such name.
  Value operator[](std::string_view name) const;
  /// False for a name in an alternative that was not taken, or in an optional node that is absent.
  bool has(std::string_view name) const;
  /// The node that computes a named value, for reading its attributes.
  Node node(std::string_view name) const;
  /// What the whole pattern stood for.
  Value result() const { return result_; }

 private:
  friend class Pattern;
  std::vector<std::pair<std::string, Value>> values_;
  Value result_;
};

/// Standard operators to look for, such as "Mul(x, gate = Sigmoid(x))". docs/patterns.md has the
/// syntax.
class ONNX_SURGEON_API Pattern {
 public:
  explicit Pattern(std::string_view text);

  /// Matches only if nothing else reads the results inside the pattern, so that replacing `root`
  /// removes all of it; those marked `shared` are exempt.
  std::optional<Match> match(const Node& root, const Inference& facts) const;

  /// For a `Rule`: the operators in which a match can end, and the most nodes on a path through it.
  std::vector<std::string> roots() const;
  int depth() const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

}  // namespace onnx_surgeon
