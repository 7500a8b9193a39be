#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "onnx_surgeon/type.h"

namespace onnx_surgeon::detail {

/// Arithmetic on dimensions. A symbol stands for a polynomial over atoms, and each polynomial has
/// one spelling, so equal symbols are equal numbers. What is too large to work out, or involves an
/// unknown, is unknown. A symbol that starts with '?' is made up, and is never written to a model.
class Symbols {
 public:
  /// What a declared dimension of one of the model's inputs stands for.
  Dim for_input(const Dim& declared);
  /// A size, and a number of any sign, known only as "whatever `key` is".
  static Dim made_up_size(const std::string& key) { return "?" + key; }
  static Dim made_up_number(const std::string& key) { return "?n" + key; }
  static bool is_made_up(const Dim& dim) { return dim.symbol().starts_with('?'); }

  Dim add(const Dim& a, const Dim& b);
  Dim subtract(const Dim& a, const Dim& b) { return add(a, multiply(b, -1)); }
  Dim multiply(const Dim& a, const Dim& b);
  Dim product(const std::vector<Dim>& factors);
  /// Truncates, as ONNX's integer Div does.
  Dim divide(const Dim& a, const Dim& b);
  /// The size that two sizes broadcast to. Throws if they cannot.
  Dim broadcast(const Dim& a, const Dim& b);
  /// A size that depends on `arguments` alone, in a way that `function` names.
  Dim opaque(const std::string& function, const std::vector<Dim>& arguments);
  /// The same for a count that may be 0 whatever the arguments are.
  Dim opaque_count(const std::string& function, const std::vector<Dim>& arguments);

  bool is_non_negative(const Dim& dim);
  bool is_positive(const Dim& dim) { return is_non_negative(subtract(dim, 1)); }
  bool follows_inputs(const Dim& dim);
  /// Whether a size counts what the data, a Slice or a Range selects, and so may be 0 although no
  /// input is empty.
  bool may_vanish(const Dim& dim);
  /// Whether `a` is 0 wherever `b` is.
  bool vanishes_with(const Dim& a, const Dim& b);

 private:
  struct Atom {
    std::string name;
    bool non_negative;
    bool follows_inputs;
    bool may_vanish;
  };
  /// The sorted atoms of each term, and its coefficient, which is not zero.
  using Polynomial = std::map<std::vector<std::uint32_t>, std::int64_t>;

  Polynomial polynomial_of(const Dim& dim);
  Dim add_atom(Atom atom);
  Dim named_result(const std::string& function, const std::vector<Dim>& arguments, bool vanishes);
  bool has_vanishing_atom(const Dim& dim);
  Dim dim_of(const Polynomial& polynomial);
  std::string spell(const Polynomial& polynomial) const;

  std::vector<Atom> atoms_;
  std::unordered_map<std::string, Polynomial> meanings_;
  std::map<Polynomial, Dim> spellings_;
  std::unordered_map<std::string, Dim> opaque_;
  /// For a broadcast of symbols, which they are.
  std::unordered_map<std::string, std::vector<std::string>> broadcast_of_;
};

}  // namespace onnx_surgeon::detail
