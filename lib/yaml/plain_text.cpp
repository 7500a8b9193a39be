// Undoes what editors and pasting do to the layout of a file. Decoding it is left to yaml-cpp.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "yaml/tree.h"

namespace onnx_surgeon::yaml {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view no_break_space = "\xC2\xA0";

/// Tidies UTF-16 or UTF-32 in place. In either byte order, each character that matters here is the
/// only byte of its pair that is not zero.
std::string plain_wide_text(std::string bytes) {
  std::string narrow;
  std::vector<std::size_t> places;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    if (bytes[at] == 0 && bytes[at + 1] == 0) continue;
    places.push_back(bytes[at] != 0 ? at : at + 1);
    narrow += bytes[at] == 0 || bytes[at + 1] == 0 ? bytes[places.back()] : '?';
  }
  bool is_quoted = false;
  for (std::size_t i = 0; i < narrow.size(); ++i) {
    const std::string_view rest = std::string_view(narrow).substr(i);
    const char c = rest[0];
    is_quoted = c == '"' || c == '\'' || (is_quoted && c != '\n' && c != '\r');
    if (c == '\r' && !rest.starts_with("\r\n")) bytes[places[i]] = '\n';
    if (!is_quoted && (c == '\xA0' || c == '\x1A')) bytes[places[i]] = ' ';
    if (!is_quoted && rest.starts_with("```")) bytes[places[i]] = '#';
  }
  return bytes;
}

// Text pasted from a web page has no-break spaces. Those in quotes are meant.
std::string with_plain_spaces(std::string_view line) {
  std::string result;
  while (!line.empty() && line[0] != '"' && line[0] != '\'') {
    const bool pasted = line.starts_with(no_break_space);
    result += pasted ? ' ' : line[0];
    line.remove_prefix(pasted ? no_break_space.size() : 1);
  }
  return result.append(line);
}

/// The number in the escape \uXXXX that `text` starts with, or 0.
unsigned escaped_unit(std::string_view text) {
  unsigned unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return 0;
  return std::from_chars(&text[2], text.data() + 6, unit, 16).ptr == text.data() + 6 ? unit : 0;
}

// JSON is YAML, but for two things: it may be indented with tabs, and it spells a character beyond
// U+FFFF as two escapes.
std::string json_as_yaml(std::string_view json) {
  std::string text;
  while (!json.empty()) {
    const unsigned high = escaped_unit(json) - 0xD800;
    if (const unsigned low = high < 0x400 ? escaped_unit(json.substr(6)) - 0xDC00 : high;
        low < 0x400) {
      text += fmt::format("\\U{:08X}", 0x10000 + (high << 10U) + low);
      json.remove_prefix(12);
      continue;
    }
    const std::string_view next = json.substr(0, json[0] == '\\' ? 2 : 1);
    text += next == "\t" ? " " : next;
    json.remove_prefix(next.size());
  }
  return text;
}

bool starts_as_json(std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && (text[start] == '{' || text[start] == '[');
}

std::string plain_line(std::string_view written, const std::string& file, int number) {
  while (written.starts_with(byte_order_mark)) written.remove_prefix(byte_order_mark.size());
  if (std::ranges::any_of(written, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
    throw error_at(file, number, "it holds binary data, not YAML text");
  }
  std::string line = with_plain_spaces(written);
  const std::size_t start = line.find_first_not_of(" \t");
  // A Markdown fence comes along when text is copied from a page, and is never valid YAML.
  if (start == std::string::npos || line.starts_with("```")) return {};
  if (line.find('\t') < start) {
    if (line[start] == '#') return {};
    throw error_at(file, number, "the line is indented with a tab, whose width is ambiguous")
        .hint("indent with spaces");
  }
  line.erase(line.find_last_not_of(" \t") + 1);
  return line;
}

}  // namespace

std::string plain_text(std::string_view bytes, const std::string& file) {
  if (bytes.substr(0, 2).find_first_of("\0\xFF"sv) != std::string_view::npos) {
    return plain_wide_text(std::string(bytes));
  }
  const std::string json = starts_as_json(bytes) ? json_as_yaml(bytes) : "";
  if (!json.empty()) bytes = json;
  // DOS tools end a file with Ctrl-Z.
  std::string_view rest = bytes.substr(0, bytes.find_last_not_of('\x1A') + 1);
  std::string text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    text += plain_line(rest.substr(0, end), file, number) + '\n';
    rest.remove_prefix(end);
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest.size()));
  }
  return text;
}

}  // namespace onnx_surgeon::yaml
