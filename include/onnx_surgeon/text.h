#pragma once

// Words for messages, and words from users.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/export.h"

namespace onnx_surgeon {

/// `text` with control characters and invalid UTF-8 spelt as escapes, so it is safe on a terminal.
ONNX_SURGEON_API std::string printable(std::string_view text);

/// `printable(name)` in single quotes.
ONNX_SURGEON_API std::string quote(std::string_view name);

/// "did you mean 'a' or 'b'?", from the candidates nearest to `name`; empty if none is near.
ONNX_SURGEON_API std::string did_you_mean(std::string_view name,
                                          const std::vector<std::string>& candidates);

/// "1 node", "2 nodes".
ONNX_SURGEON_API std::string counted(std::size_t count, std::string_view noun);

/// "12 B", "1.5 MiB".
ONNX_SURGEON_API std::string byte_count(std::uint64_t bytes);

/// Whether `name` is `pattern` itself, or fits its *, ? and [...].
ONNX_SURGEON_API bool matches_glob(const std::string& pattern, const std::string& name);

/// Reads true/false, yes/no, y/n, on/off or 1/0, in any letter case.
ONNX_SURGEON_API std::optional<bool> parse_boolean(std::string_view word);

/// Letter case for keywords and file names. Unlike std::tolower, it ignores the locale.
namespace ascii {

constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

inline std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = lower(c);
  return result;
}

inline std::string upper(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = upper(c);
  return result;
}

}  // namespace ascii
}  // namespace onnx_surgeon
