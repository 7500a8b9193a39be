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
  /// For an axis of the inputs, by its symbol here, an earlier axis of the same size.
  using Equalities = std::unordered_map<std::string, std::string>;

  Symbols(bool trusts_names, Equalities known)
      : trusts_names_(trusts_names), equalities_(std::move(known)) {}

  /// What a declared dimension of one of the model's inputs stands for. Exporters give one name to
  /// sizes that differ, so a name that comes again is a symbol of its own, such as "length#2".
  Dim for_input(const Dim& declared);
  /// A size, and a number of any sign, known only as "whatever `key` is".
  static Dim made_up_size(const std::string& key) { return "?" + key; }
  static Dim made_up_number(const std::string& key) { return "?n" + key; }
  static bool is_made_up(const Dim& dim) { return dim.symbol().starts_with('?'); }
  /// The dimension under the names that the model's inputs use, or unknown.
  Dim declarable(const Dim& dim);

  bool has_namesakes() const { return has_namesakes_; }
  /// Whether both are axes of the inputs with one name, and `a` is the earlier.
  bool is_earlier_namesake(const Dim& a, const Dim& b);
  /// What a node that always runs would fail without. An equality serves the next `Symbols`.
  void note_equal(const Dim& a, const Dim& b);
  /// That `quotient` times `divisor` is `dividend`, as a Reshape needs of its -1.
  void note_exact(const Dim& quotient, const Dim& dividend, const Dim& divisor);
  void note_positive(const Dim& dim);
  const Equalities& equalities() const { return equalities_; }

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
  /// `size`, or `otherwise` where that is 0.
  Dim unless_zero(const Dim& size, const Dim& otherwise);
  /// The smaller of `size` and a positive `limit`.
  Dim at_most(const Dim& size, std::int64_t limit);

  bool is_non_negative(const Dim& dim);
  bool is_positive(const Dim& dim) { return is_non_negative(subtract(dim, 1)); }
  bool follows_inputs(const Dim& dim);
  bool may_vanish(const Dim& dim);
  /// Whether `a` is 0 wherever `b` is.
  bool vanishes_with(const Dim& a, const Dim& b);

 private:
  struct Atom {
    std::string name;
    bool non_negative;
    bool follows_inputs;
    bool may_vanish = true;
    /// What the model calls it; empty if it has no name.
    std::string label{};
  };
  /// The sorted atoms of each term, and its coefficient, which is not zero.
  using Polynomial = std::map<std::vector<std::uint32_t>, std::int64_t>;

  Polynomial polynomial_of(const Dim& dim);
  Dim add_atom(Atom atom);
  /// The atom that a dimension is by itself, or null.
  Atom* atom_of(const Dim& dim);
  void note_equal_products(const Dim& a, const Dim& b);
  Dim dim_of(const Polynomial& polynomial);
  std::string spell(const Polynomial& polynomial, std::string Atom::* word) const;

  bool trusts_names_;
  Equalities equalities_;
  bool has_namesakes_ = false;
  /// How many axes of the inputs have had each name.
  std::unordered_map<std::string, std::size_t> name_counts_;
  /// For each result of `unless_zero` and `at_most`, the size that it usually is.
  std::unordered_map<std::string, Dim> stand_in_for_;
  /// For each quotient of `note_exact`, its dividend and divisor.
  std::unordered_map<std::string, std::pair<Dim, Dim>> exact_quotients_;
  std::vector<Atom> atoms_;
  std::unordered_map<std::string, Polynomial> meanings_;
  std::map<Polynomial, Dim> spellings_;
  std::unordered_map<std::string, Dim> opaque_;
  /// For a broadcast of symbols, which they are.
  std::unordered_map<std::string, std::vector<std::string>> broadcast_of_;
};

}  // namespace onnx_surgeon::detail
