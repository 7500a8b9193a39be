#include "onnx_surgeon/text.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <utf8.h>

#include <algorithm>
#include <initializer_list>

namespace onnx_surgeon {
namespace {

/// Control characters, and the marks that break lines or reverse the text around them.
bool is_harmful(char32_t code) {
  const auto within = [&](char32_t low, char32_t high) { return code >= low && code <= high; };
  return code < 0x20 || within(0x7f, 0x9f) || within(0x2028, 0x202e) || within(0x2066, 0x2069);
}

void append_escapes(std::string_view bytes, std::string& text) {
  for (const unsigned char byte : bytes)
    text += byte == '\n' ? "\\n" : fmt::format("\\x{:02x}", byte);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (auto at = text.begin(); at != text.end();) {
    const auto invalid = utf8::find_invalid(at, text.end());
    while (at != invalid) {
      const auto start = at;
      if (is_harmful(utf8::unchecked::next(at))) {
        append_escapes({start, at}, result);
      } else {
        result.append(start, at);
      }
    }
    if (at != text.end()) append_escapes({&*at++, 1}, result);
  }
  return result;
}

std::string quote(std::string_view name) { return "'" + printable(name) + "'"; }

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string byte_count(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  std::string_view prefixes = "KMGTPE";
  double amount = static_cast<double>(bytes) / 1024;
  while (amount >= 1024) {
    amount /= 1024;
    prefixes.remove_prefix(1);
  }
  return fmt::format("{:.1f} {}iB", amount, prefixes.front());
}

bool matches_glob(const std::string& pattern, const std::string& name) {
  return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

std::optional<bool> parse_boolean(std::string_view word) {
  const auto is_among = [lower =
                             ascii::lower(word)](std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, lower) != words.end();
  };
  if (is_among({"true", "yes", "y", "on", "1", "1.0"})) return true;
  if (is_among({"false", "no", "n", "off", "0", "0.0"})) return false;
  return std::nullopt;
}

}  // namespace onnx_surgeon
