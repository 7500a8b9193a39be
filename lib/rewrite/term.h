#pragma once

// A parsed pattern.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace onnx_surgeon::detail {

struct Term;
/// A definition's term is shared by its uses.
using TermPointer = std::shared_ptr<const Term>;

struct AttributeConstraint {
  std::string name;
  std::variant<std::string, std::vector<double>> wanted;
};

struct Term {
  enum class Kind {
    /// Any value, or with an operand whatever that matches; either is bound to `word`.
    name,
    number,
    /// Result `output` of the operator `word`.
    call,
    /// Result `output` of the node that computes the value named `word`.
    sibling,
    /// The first operand that matches.
    choice,
    /// Its operand, whose results others may read.
    shared,
  };

  Kind kind = Kind::name;
  std::string word{};
  std::vector<TermPointer> operands{};
  double number = 0;
  std::size_t output = 0;
  std::vector<AttributeConstraint> attributes{};
  bool allows_more = false;
  /// The most calls on a path through it.
  int depth = 0;
  /// The operators in which it can end; none if it can also be a value that no call computes.
  std::vector<std::string> roots{};
};

/// Throws, saying what was expected where.
TermPointer parse_pattern(std::string_view text);

}  // namespace onnx_surgeon::detail
