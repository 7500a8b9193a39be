#include "infer/symbols.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>

#include "onnx_surgeon/error.h"
#include "text/ascii.h"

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
  if (is_placeholder(symbol))
    return add_atom({"?i" + std::to_string(atoms_.size()), true, true, false});
  const auto known = meanings_.find(symbol);
  return known == meanings_.end() ? add_atom({symbol, true, true, false}) : dim_of(known->second);
}

Symbols::Polynomial Symbols::polynomial_of(const Dim& dim) {
  if (dim.number()) return dim.number() == 0 ? Polynomial() : Polynomial{{{}, *dim.number()}};
  const std::string& symbol = dim.symbol();
  if (!meanings_.contains(symbol)) add_atom({symbol, !symbol.starts_with("?n"), false, true});
  return meanings_.at(symbol);
}

std::string Symbols::spell(const Polynomial& polynomial) const {
  std::string text;
  for (auto term = polynomial.rbegin(); term != polynomial.rend(); ++term) {
    const auto& [factors, coefficient] = *term;
    std::string part = coefficient == 1 && !factors.empty() ? "" : std::to_string(coefficient);
    for (const std::uint32_t atom : factors) part += (part.empty() ? "" : "*") + atoms_[atom].name;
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
  std::string name = spell(polynomial);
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
  broadcast_of_.emplace(result.symbol(), std::move(sources));
  return result;
}

Dim Symbols::opaque(const std::string& function, const std::vector<Dim>& arguments) {
  const auto vanishes = [&](const Dim& dim) { return has_vanishing_atom(dim); };
  return named_result(function, arguments, std::ranges::any_of(arguments, vanishes));
}

Dim Symbols::opaque_count(const std::string& function, const std::vector<Dim>& arguments) {
  return named_result(function, arguments, true);
}

Dim Symbols::named_result(const std::string& function, const std::vector<Dim>& arguments,
                          bool vanishes) {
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
    dim = add_atom({"?o" + std::to_string(atoms_.size()), true, from_inputs, vanishes});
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

bool Symbols::has_vanishing_atom(const Dim& dim) {
  if (dim.symbol().empty()) return dim.is_unknown();
  return std::ranges::any_of(polynomial_of(dim), [&](const auto& term) {
    return std::ranges::any_of(term.first, [&](auto atom) { return atoms_[atom].may_vanish; });
  });
}

bool Symbols::may_vanish(const Dim& dim) {
  return dim.number() == 0 || (has_vanishing_atom(dim) && !is_positive(dim));
}

bool Symbols::vanishes_with(const Dim& a, const Dim& b) {
  if (a.number() == 0) return true;
  return !a.is_unknown() && multiply(divide(a, b), b) == a;
}

}  // namespace onnx_surgeon::detail
