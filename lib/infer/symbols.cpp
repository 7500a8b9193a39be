#include "infer/symbols.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>

#include "onnx_surgeon/error.h"
#include "onnx_surgeon/text.h"

namespace onnx_surgeon::detail {
namespace {

constexpr std::size_t most_terms = 16;
constexpr std::size_t highest_degree = 8;

/// Exporters give every dynamic dimension one such name, without meaning that they are equal.
bool is_placeholder(const std::string& symbol) {
  static constexpr auto words = std::to_array<std::string_view>(
      {"none", "null", "unk", "unknown", "dyn", "dynamic", "any", "var", "variable"});
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c > 127; };
  return symbol.starts_with('?') || std::ranges::none_of(symbol, is_letter) ||
         std::ranges::find(words, ascii::lower(symbol)) != words.end();
}

bool divides(std::int64_t divisor, std::int64_t number) {
  if (divisor == -1) return number != std::numeric_limits<std::int64_t>::min();
  return divisor != 0 && number % divisor == 0;
}

}  // namespace

Dim Symbols::add_atom(Atom atom) {
  const Polynomial alone{{{static_cast<std::uint32_t>(atoms_.size())}, 1}};
  meanings_.emplace(atom.name, alone);
  const Dim dim = spellings_.emplace(alone, atom.name).first->second;
  atoms_.push_back(std::move(atom));
  return dim;
}

Dim Symbols::for_input(const Dim& declared) {
  if (declared.size()) return *declared.size();
  const std::string& symbol = declared.symbol();
  if (is_placeholder(symbol)) return add_atom({"?i" + std::to_string(atoms_.size()), true, true});
  const std::size_t count = ++name_counts_[symbol];
  if (count > 1 && trusts_names_) return symbol;
  has_namesakes_ = has_namesakes_ || count > 1;
  std::string name = count == 1 ? symbol : symbol + "#" + std::to_string(count);
  while (meanings_.contains(name)) name += '\'';
  const auto equal = equalities_.find(name);
  if (equal == equalities_.end()) return add_atom({name, true, true, true, symbol});
  return dim_of(meanings_[name] = Polynomial(meanings_.at(equal->second)));
}

Symbols::Atom* Symbols::atom_of(const Dim& dim) {
  if (dim.symbol().empty()) return nullptr;
  const Polynomial polynomial = polynomial_of(dim);
  const auto& [factors, coefficient] = *polynomial.begin();
  const bool is_alone = polynomial.size() == 1 && factors.size() == 1 && coefficient == 1;
  return is_alone ? &atoms_[factors.front()] : nullptr;
}

Dim Symbols::declarable(const Dim& dim) {
  if (dim.symbol().empty()) return dim;
  if (!has_namesakes_) return is_made_up(dim) ? Dim() : dim;
  const Polynomial polynomial = polynomial_of(dim);
  std::map<std::string_view, std::uint32_t> by_label;
  for (const auto& [factors, coefficient] : polynomial) {
    for (const std::uint32_t atom : factors) {
      const std::string& label = atoms_[atom].label;
      if (label.empty() || by_label.emplace(label, atom).first->second != atom) return {};
    }
  }
  return spell(polynomial, &Atom::label);
}

bool Symbols::is_earlier_namesake(const Dim& a, const Dim& b) {
  if (!has_namesakes_ || is_made_up(a) || is_made_up(b) || !atom_of(a) || !atom_of(b)) return false;
  return atom_of(a) < atom_of(b) && atom_of(a)->label == atom_of(b)->label;
}

void Symbols::note_equal(const Dim& a, const Dim& b) {
  if (is_earlier_namesake(a, b)) equalities_.emplace(b.symbol(), a.symbol());
  if (is_earlier_namesake(b, a)) equalities_.emplace(a.symbol(), b.symbol());
  // Reshaping [b, s, 32] to [b, s#2, -1, 16] gives 2 heads only if s#2 is s.
  for (const auto& [quotient, number] : {std::pair(a, b), std::pair(b, a)}) {
    const auto found = exact_quotients_.find(quotient.symbol());
    if (found == exact_quotients_.end() || !(number.size() > 0)) continue;
    note_equal_products(found->second.first, multiply(found->second.second, number));
  }
}

void Symbols::note_equal_products(const Dim& a, const Dim& b) {
  if (a.is_unknown() || b.is_unknown()) return;
  const Polynomial left = polynomial_of(a);
  const Polynomial right = polynomial_of(b);
  if (left.size() != 1 || right.size() != 1 || left.begin()->second != right.begin()->second)
    return;
  std::vector<std::uint32_t> unshared;
  std::ranges::set_symmetric_difference(left.begin()->first, right.begin()->first,
                                        std::back_inserter(unshared));
  if (unshared.size() != 2 || left.begin()->first.size() != right.begin()->first.size()) return;
  const Dim earlier = atoms_[unshared[0]].name;
  const Dim later = atoms_[unshared[1]].name;
  if (is_earlier_namesake(earlier, later)) equalities_.emplace(later.symbol(), earlier.symbol());
}

void Symbols::note_exact(const Dim& quotient, const Dim& dividend, const Dim& divisor) {
  if (has_namesakes_ && is_made_up(quotient))
    exact_quotients_.try_emplace(quotient.symbol(), dividend, divisor);
}

void Symbols::note_positive(const Dim& dim) {
  if (Atom* atom = atom_of(dim)) atom->may_vanish = false;
}

Symbols::Polynomial Symbols::polynomial_of(const Dim& dim) {
  if (dim.number()) return dim.number() == 0 ? Polynomial() : Polynomial{{{}, *dim.number()}};
  const std::string& symbol = dim.symbol();
  if (!meanings_.contains(symbol)) add_atom({symbol, !symbol.starts_with("?n"), false});
  return meanings_.at(symbol);
}

std::string Symbols::spell(const Polynomial& polynomial, std::string Atom::* word) const {
  std::string text;
  for (auto term = polynomial.rbegin(); term != polynomial.rend(); ++term) {
    const auto& [factors, coefficient] = *term;
    std::string part = coefficient == 1 && !factors.empty() ? "" : std::to_string(coefficient);
    for (const std::uint32_t atom : factors) part += (part.empty() ? "" : "*") + atoms_[atom].*word;
    text += (text.empty() || coefficient < 0 ? "" : "+") + part;
  }
  return text.find('?') == std::string::npos ? text : "?e" + std::to_string(spellings_.size());
}

Dim Symbols::dim_of(const Polynomial& polynomial) {
  if (polynomial.empty()) return 0;
  if (polynomial.size() == 1 && polynomial.begin()->first.empty())
    return polynomial.begin()->second;
  if (polynomial.size() > most_terms) return {};
  if (const auto known = spellings_.find(polynomial); known != spellings_.end())
    return known->second;
  std::string name = spell(polynomial, &Atom::name);
  // An input may happen to have a symbol that is spelt like this expression.
  while (!meanings_.emplace(name, polynomial).second) name += '\'';
  return spellings_.emplace(polynomial, name).first->second;
}

Dim Symbols::add(const Dim& a, const Dim& b) {
  if (a.is_unknown() || b.is_unknown()) return {};
  if (std::int64_t sum = 0; a.number() && b.number()) {
    return __builtin_add_overflow(*a.number(), *b.number(), &sum) ? Dim() : Dim(sum);
  }
  Polynomial sum = polynomial_of(a);
  for (const auto& [factors, coefficient] : polynomial_of(b)) {
    std::int64_t& total = sum[factors];
    if (__builtin_add_overflow(total, coefficient, &total)) return {};
    if (total == 0) sum.erase(factors);
  }
  return dim_of(sum);
}

Dim Symbols::multiply(const Dim& a, const Dim& b) {
  if (a.is_unknown() || b.is_unknown()) return {};
  if (std::int64_t result = 0; a.number() && b.number()) {
    return __builtin_mul_overflow(*a.number(), *b.number(), &result) ? Dim() : Dim(result);
  }
  if (a.number() == 1 || b.number() == 1) return a.number() == 1 ? b : a;
  Polynomial result;
  const Polynomial right = polynomial_of(b);
  for (const auto& [left_factors, left_coefficient] : polynomial_of(a)) {
    for (const auto& [right_factors, right_coefficient] : right) {
      std::vector<std::uint32_t> factors(left_factors.size() + right_factors.size());
      std::ranges::merge(left_factors, right_factors, factors.begin());
      std::int64_t term = 0;
      std::int64_t& total = result[factors];
      if (factors.size() > highest_degree ||
          __builtin_mul_overflow(left_coefficient, right_coefficient, &term) ||
          __builtin_add_overflow(total, term, &total)) {
        return {};
      }
      if (total == 0) result.erase(factors);
    }
  }
  return dim_of(result);
}

Dim Symbols::product(const std::vector<Dim>& factors) {
  Dim result = 1;
  for (const Dim& factor : factors) result = multiply(result, factor);
  return result;
}

Dim Symbols::divide(const Dim& a, const Dim& b) {
  if (a.is_unknown() || b.is_unknown() || b.number() == 0) return {};
  if (b.number() == -1) return multiply(a, -1);
  if (a.number() && b.number()) return *a.number() / *b.number();
  if (a == b) return 1;
  if (const Polynomial divisor = polynomial_of(b); divisor.size() == 1) {
    const auto& [divisor_factors, divisor_coefficient] = *divisor.begin();
    Polynomial quotient;
    const Polynomial dividend = polynomial_of(a);
    for (const auto& [factors, coefficient] : dividend) {
      if (!divides(divisor_coefficient, coefficient) ||
          !std::ranges::includes(factors, divisor_factors)) {
        break;
      }
      std::vector<std::uint32_t> rest;
      std::ranges::set_difference(factors, divisor_factors, std::back_inserter(rest));
      quotient[rest] = coefficient / divisor_coefficient;
    }
    if (quotient.size() == dividend.size()) return dim_of(quotient);
  }
  return is_non_negative(a) && is_non_negative(b) ? opaque("/", {a, b}) : Dim();
}

Dim Symbols::broadcast(const Dim& a, const Dim& b) {
  if (a == b || b.number() == 1) return a;
  if (a.number() == 1) return b;
  if (a.number() && b.number()) {
    throw Error(ErrorCode::shape_mismatch,
                "sizes " + to_string(a) + " and " + to_string(b) + " do not broadcast");
  }
  if (a.number() || b.number()) return a.number() ? a : b;
  if (a.is_unknown() || b.is_unknown()) return {};
  // Where a size differs from what stands in for it, the latter must be 1, or the node fails.
  for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)}) {
    const auto found = stand_in_for_.find(one.symbol());
    if (found != stand_in_for_.end() && found->second == other) return other;
  }
  // Either may be 1. Naming the result by its set of sources makes broadcasting again a no-op.
  std::vector<std::string> sources;
  for (const std::string& symbol : {a.symbol(), b.symbol()}) {
    const auto known = broadcast_of_.find(symbol);
    if (known == broadcast_of_.end()) {
      sources.push_back(symbol);
    } else {
      sources.insert(sources.end(), known->second.begin(), known->second.end());
    }
  }
  std::ranges::sort(sources);
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
  if (sources.size() > most_terms) return {};
  const Dim result = opaque("broadcast", Shape(sources.begin(), sources.end()));
  if (!broadcast_of_.emplace(result.symbol(), std::move(sources)).second) return result;
  if (!may_vanish(a) && !may_vanish(b)) note_positive(result);
  if (const Dim name = declarable(a); name == declarable(b)) atom_of(result)->label = name.symbol();
  return result;
}

Dim Symbols::unless_zero(const Dim& size, const Dim& otherwise) {
  const Dim result = opaque("unless 0", {size, otherwise});
  if (!may_vanish(otherwise)) note_positive(result);
  if (!result.is_unknown()) stand_in_for_.emplace(result.symbol(), size);
  return result;
}

Dim Symbols::at_most(const Dim& size, std::int64_t limit) {
  const Dim result = opaque("at most", {size, limit});
  if (!result.is_unknown()) stand_in_for_.emplace(result.symbol(), size);
  return result;
}

Dim Symbols::opaque(const std::string& function, const std::vector<Dim>& arguments) {
  std::string key = function;
  bool from_inputs = true;
  for (const Dim& argument : arguments) {
    if (argument.is_unknown()) return {};
    key +=
        '\0' + (argument.number() ? std::to_string(*argument.number()) : "'" + argument.symbol());
    from_inputs = from_inputs && follows_inputs(argument);
  }
  Dim& dim = opaque_[key];
  if (dim.is_unknown()) {
    dim = add_atom({"?o" + std::to_string(atoms_.size()), true, from_inputs});
  }
  return dim;
}

bool Symbols::is_non_negative(const Dim& dim) {
  if (dim.symbol().empty()) return dim.size().has_value();
  return std::ranges::all_of(polynomial_of(dim), [&](const auto& term) {
    return term.second > 0 &&
           std::ranges::all_of(term.first, [&](auto atom) { return atoms_[atom].non_negative; });
  });
}

bool Symbols::follows_inputs(const Dim& dim) {
  if (dim.symbol().empty()) return dim.number().has_value();
  return std::ranges::all_of(polynomial_of(dim), [&](const auto& term) {
    return std::ranges::all_of(term.first, [&](auto atom) { return atoms_[atom].follows_inputs; });
  });
}

bool Symbols::may_vanish(const Dim& dim) {
  if (dim.symbol().empty()) return dim.number().value_or(0) == 0;
  const auto has_zero_factor = [&](const auto& term) {
    return std::ranges::any_of(term.first, [&](auto atom) { return atoms_[atom].may_vanish; });
  };
  return !is_non_negative(dim) || std::ranges::all_of(polynomial_of(dim), has_zero_factor);
}

bool Symbols::vanishes_with(const Dim& a, const Dim& b) {
  if (a.number() == 0) return true;
  return !a.is_unknown() && multiply(divide(a, b), b) == a;
}

}  // namespace onnx_surgeon::detail
