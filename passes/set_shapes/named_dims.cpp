#include "named_dims.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "onnx_surgeon/interface.h"
#include "onnx_surgeon/toolkit.h"
#include "reshape_inputs.h"

namespace onnx_surgeon::resizing {
namespace {

using Symbols = std::set<std::string>;

/// Exporters name some axes by a formula, such as "past_length + length".
bool is_formula(const std::string& symbol) {
  return symbol.find_first_of("+*/") != std::string::npos ||
         symbol.find(" - ") != std::string::npos;
}

/// The formula's words, and each character between them but spaces, as views into it.
std::vector<std::string_view> tokens_of(std::string_view formula) {
  constexpr std::string_view marks = "+-*/%(), ";
  std::vector<std::string_view> tokens;
  for (std::size_t at = 0; at < formula.size();) {
    const std::size_t end = std::min(formula.find_first_of(marks, at), formula.size());
    const std::size_t length = std::max<std::size_t>(end - at, 1);
    if (formula[at] != ' ') tokens.push_back(formula.substr(at, length));
    at += length;
  }
  return tokens;
}

/// Nullopt unless it is a sum or difference of products of numbers, and a size.
std::optional<std::int64_t> value_of_formula(std::string_view formula) {
  const std::vector<std::string_view> tokens = tokens_of(formula);
  if (tokens.size() % 2 == 0) return std::nullopt;
  std::int64_t sum = 0;
  std::int64_t term = 1;
  for (std::size_t at = 0; at < tokens.size(); at += 2) {
    std::int64_t number = 0;
    const char* last = tokens[at].data() + tokens[at].size();
    const auto [end, error] = std::from_chars(tokens[at].data(), last, number);
    if (error != std::errc() || end != last || __builtin_mul_overflow(term, number, &term))
      return {};
    const std::string_view mark = at + 1 < tokens.size() ? tokens[at + 1] : "+";
    if (mark == "*") continue;
    if ((mark != "+" && mark != "-") || __builtin_add_overflow(sum, term, &sum)) return {};
    term = mark == "+" ? 1 : -1;
  }
  return sum >= 0 ? std::optional(sum) : std::nullopt;
}

Symbols symbols_in(const std::vector<Value>& values) {
  Symbols symbols;
  for (const Value value : values) {
    with_dims(value.type(), [&](const Dim& dim) {
      symbols.insert(dim.symbol());
      return dim;
    });
  }
  symbols.erase("");
  return symbols;
}

Substitutions read_named_dims(const Graph& graph, const std::vector<std::string>& words) {
  const Symbols of_inputs = symbols_in(graph.inputs());
  Symbols all = symbols_in(graph.outputs());
  all.insert(of_inputs.begin(), of_inputs.end());
  Substitutions by_name;
  Substitutions by_glob;
  const auto set = [](Substitutions& into, const std::string& symbol, const Dim& dim) {
    if (into.try_emplace(symbol, dim).first->second == dim) return;
    throw Error(ErrorCode::invalid_argument,
                spell_option(OptionName("dim", "dims")) + " sets " + quote(symbol) + " twice");
  };
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.rfind('='));
    const Dim dim = read_new_dim(word);
    const Symbols& known = dim.size() ? of_inputs : all;
    if (known.contains(name)) {
      set(by_name, name, dim);
      continue;
    }
    if (all.contains(name)) {
      throw Error(ErrorCode::unsupported, "only outputs have the dimension " + quote(name) +
                                              ", so the model decides its size")
          .hint("set the dimensions of the inputs");
    }
    bool is_used = false;
    for (const std::string& symbol : known) {
      if (!matches_glob(name, symbol)) continue;
      is_used = true;
      // A formula follows from its parts.
      if (!is_formula(symbol)) set(by_glob, symbol, dim);
    }
    if (is_used) continue;
    Error error = unknown_name(is_glob(name) ? "no dimension fits" : "no dimension is named", name,
                               {known.begin(), known.end()});
    if (known.empty())
      error.hint("none has a name; give whole shapes, with " +
                 spell_option(OptionName("shape", "shapes")));
    throw Error(error);
  }
  by_name.merge(by_glob);
  return by_name;
}

/// An input's formula is worked out. Elsewhere that is left to inference, as it may be wrong.
Dim changed_dim(const Dim& dim, const Substitutions& changes, bool is_input) {
  const std::string& symbol = dim.symbol();
  if (const auto found = changes.find(symbol); found != changes.end()) return found->second;
  if (!is_formula(symbol)) return dim;
  std::string formula;
  std::size_t copied = 0;
  for (const std::string_view token : tokens_of(symbol)) {
    const auto found = changes.find(std::string(token));
    if (found == changes.end()) continue;
    const auto size = found->second.size();
    if (size && !is_input) return {};
    const auto at = static_cast<std::size_t>(token.data() - symbol.data());
    formula += symbol.substr(copied, at - copied);
    formula += size ? std::to_string(*size) : found->second.symbol();
    copied = at + token.size();
  }
  if (copied == 0) return dim;
  formula += symbol.substr(copied);
  const auto size = value_of_formula(formula);
  return size ? Dim(*size) : Dim(formula);
}

}  // namespace

Dim read_new_dim(const std::string& word) {
  Dim dim;
  detail::read_word(std::string_view(word).substr(word.rfind('=') + 1), dim);
  return dim;
}

bool set_named_dims(Model& model, const std::vector<std::string>& words) {
  Graph& graph = model.graph();
  const Substitutions changes = read_named_dims(graph, words);
  const auto changed = [&](Value value) {
    const bool is_input = value.is_input() && &value.graph() == &graph;
    return with_dims(value.type(),
                     [&](const Dim& dim) { return changed_dim(dim, changes, is_input); });
  };
  InputShapes shapes;
  for (const Value input : graph.inputs()) {
    const Type type = changed(input);
    if (type == input.type() || !type.shape()) continue;
    shapes.emplace_back(input, *type.shape());
    require_default_fits(input, *type.shape());
  }
  require_same_frames(shapes);

  for (const Graph* inner : graphs_under(graph)) {
    for (const Value value : values_of(*inner)) {
      if (Type type = changed(value); type != value.type()) value.set_type(std::move(type));
    }
  }
  const bool gives_size = std::ranges::any_of(
      changes, [](const auto& entry) { return entry.second.size().has_value(); });
  // Exporters give one name to different sizes, and as a number that would stop a runtime.
  if (gives_size) reshape_inputs(model, {});
  return gives_size;
}

}  // namespace onnx_surgeon::resizing
