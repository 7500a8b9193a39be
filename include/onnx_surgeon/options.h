#pragma once

// The options of passes: how they are described, and read from words.

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon {

/// Options by name, as words, in the order given. A list is one name repeated.
using Settings = std::vector<std::pair<std::string, std::string>>;

struct Assignment {
  std::string name;
  std::string text;
};

/// Splits NAME=TEXT at the first '='; nullopt if there is none.
ONNX_SURGEON_API std::optional<Assignment> split_assignment(std::string_view word);

/// Names may hold '=', so this takes the first one that ends a name in `graph`. Throws if there is
/// none.
ONNX_SURGEON_API Assignment split_assignment(std::string_view word, const Graph& graph);

/// The numbers that an option allows.
struct NumberRange {
  std::optional<double> above{};
  std::optional<double> min{};
  std::optional<double> max{};
};

/// A declared option of a pass.
struct ONNX_SURGEON_API OptionInfo {
  enum class Kind { flag, integer, number, text, path };

  std::string name;
  std::string help;
  Kind kind = Kind::text;
  bool repeatable = false;
  /// Empty if there is none.
  std::string default_value{};
  std::vector<std::string> aliases{};
  /// The field of the C++ struct, where that is not the name with underscores.
  std::string field{};
  /// The words that it allows, in any letter case; empty if it allows any.
  std::vector<std::string> choices{};
  NumberRange range{};
  /// How an option that takes NAME=TEXT is written, such as "OUT=IN"; else empty.
  std::string assignment{};
  /// Throws on a word that is malformed.
  std::function<void(const std::string&)> syntax{};

  /// Throws `invalid_argument` unless the word is allowed. The message does not name the option.
  void check(const std::string& word) const;
  /// "from 0 to 1" or "none or sigmoid"; empty if anything of its kind is allowed.
  std::string allowed() const;
  /// As the caller's language spells it.
  std::string spelling() const;
};

namespace detail {

ONNX_SURGEON_API void read_word(std::string_view word, bool& into);
ONNX_SURGEON_API void read_word(std::string_view word, int& into);
ONNX_SURGEON_API void read_word(std::string_view word, std::int64_t& into);
ONNX_SURGEON_API void read_word(std::string_view word, float& into);
ONNX_SURGEON_API void read_word(std::string_view word, double& into);
ONNX_SURGEON_API void read_word(std::string_view word, std::string& into);
ONNX_SURGEON_API void read_word(std::string_view word, std::filesystem::path& into);
/// A number or a symbol.
ONNX_SURGEON_API void read_word(std::string_view word, Dim& into);
/// Numbers may also be separated by commas.
ONNX_SURGEON_API void read_word(std::string_view word, Ints& into);
/// The shortest word that reads back as this number.
ONNX_SURGEON_API std::string number_word(float number);
ONNX_SURGEON_API std::string number_word(double number);

template <class T>
void read_word(std::string_view word, std::optional<T>& into) {
  read_word(word, into.emplace());
}
template <class T>
void read_word(std::string_view word, std::vector<T>& into) {
  read_word(word, into.emplace_back());
}

template <class T>
void describe_field(const T& initial, OptionInfo& info) {
  using Kind = OptionInfo::Kind;
  if constexpr (std::same_as<T, bool>) {
    info.kind = Kind::flag;
    info.default_value = initial ? "true" : "";
  } else if constexpr (std::is_arithmetic_v<T>) {
    info.kind = std::integral<T> ? Kind::integer : Kind::number;
    if constexpr (std::integral<T>) {
      info.default_value = std::to_string(initial);
    } else {
      info.default_value = number_word(initial);
    }
  } else if constexpr (std::same_as<T, Dim>) {
    info.kind = Kind::text;
  } else if constexpr (std::is_convertible_v<T, std::string>) {
    info.kind = std::same_as<T, std::string> ? Kind::text : Kind::path;
    info.default_value = initial;
  } else {
    describe_field(typename T::value_type{}, info);
    info.default_value.clear();
    info.repeatable = requires { initial.size(); };
  }
}

/// A field as the words that would set it.
template <class T>
void write_words(const T& field, std::vector<std::string>& words) {
  if constexpr (std::integral<T>) {
    words.push_back(std::to_string(field));
  } else if constexpr (std::floating_point<T>) {
    words.push_back(number_word(field));
  } else if constexpr (std::same_as<T, Dim>) {
    words.push_back(field.number() ? std::to_string(*field.number()) : field.symbol());
  } else if constexpr (std::is_convertible_v<T, std::string>) {
    words.emplace_back(field);
  } else if constexpr (requires { field.has_value(); }) {
    if (field) write_words(*field, words);
  } else {
    for (const auto& item : field) write_words(item, words);
  }
}

}  // namespace detail
}  // namespace onnx_surgeon
