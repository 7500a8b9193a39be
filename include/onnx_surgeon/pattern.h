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
  /// The node that computes a named value, for reading its attributes.
  Node node(std::string_view name) const;

 private:
  friend class Pattern;
  std::vector<std::pair<std::string, Value>> values_;
};

/// A tree of standard operators, such as "Mul(x, gate = Sigmoid(x))".
///
/// A name matches any value, and the same one wherever it recurs; `name = Op(...)` names a result.
/// A number matches a one-element constant, to within that constant's precision, that does not
/// raise the rank. A last operand of `...` allows any further inputs. Add, Mul, And, Or, Min, Max
/// and Equal match in either order. Attributes are for the rule to check.
class ONNX_SURGEON_API Pattern {
 public:
  explicit Pattern(std::string_view text);

  /// Matches only if nothing else reads the results inside the pattern, so that replacing `root`
  /// removes all of it.
  std::optional<Match> match(const Node& root, const Inference& facts) const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

}  // namespace onnx_surgeon
