#pragma once

// Tests of rules that are written as text files.

#include <set>
#include <string>
#include <string_view>

#include "support/support.h"

namespace onnx_surgeon::test {

/// A model from ONNX text, with two shorthands. An input whose name starts with a capital letter
/// becomes a seeded weight, which is positive if that letter is P. An output with no type gets the
/// inferred one.
Model with_weights(std::string_view text, int opset = 17);

/// The operator of each node in every graph, sorted, such as "Add Add Relu".
std::string operators_of(const Model& model);

/// Whether a note or warning holds `text`.
bool mentions(const Report& report, std::string_view text);

/// A line "== RULE: title", then a model's text, and lines "@KEY VALUE".
struct RuleCase {
  std::string title;
  std::string text{};
  std::map<std::string, std::string> claims{};

  std::string rule() const { return title.substr(0, title.find(':')); }
  std::string claim(const std::string& key, const std::string& fallback) const {
    return claims.contains(key) ? claims.at(key) : fallback;
  }
};

/// The cases of every file in `folder`. A claim that is not among `keys` throws.
std::vector<RuleCase> read_cases(const std::filesystem::path& folder,
                                 const std::set<std::string>& keys);

/// Makes each case a test under its title.
void register_cases(const std::vector<RuleCase>& cases, void (*check)(const RuleCase&));

/// The word after each `opening` in `text`, if `closing` follows it.
std::set<std::string> names_between(const std::string& text, const std::string& opening,
                                    const std::string& closing);

}  // namespace onnx_surgeon::test
