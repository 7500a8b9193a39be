// Undoes what editors do to a file: encodings, byte order marks, line ends and pasted spaces.

#include <algorithm>

#include "yaml/tree.h"

namespace onnx_surgeon::yaml {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view no_break_space = "\xC2\xA0";

void append_utf8(char32_t point, std::string& text) {
  if (point < 0x80) {
    text += static_cast<char>(point);
    return;
  }
  const unsigned trailing = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xFF80U >> trailing) | (point >> (6 * trailing)));
  for (unsigned i = trailing; i-- > 0;) {
    text += static_cast<char>(0x80U | ((point >> (6 * i)) & 0x3FU));
  }
}

std::string from_wide(std::string_view bytes, std::size_t width, bool big_endian,
                      const std::string& file) {
  if (bytes.size() % width != 0) {
    throw Error(ErrorCode::invalid_file, "it ends in the middle of a character")
        .at(printable(file))
        .hint("save it as UTF-8");
  }
  const auto unit = [&](std::size_t at) {
    char32_t value = 0;
    for (std::size_t i = 0; i < width; ++i) {
      value =
          (value << 8U) | static_cast<unsigned char>(bytes[at + (big_endian ? i : width - 1 - i)]);
    }
    return value;
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    char32_t point = unit(at);
    if (point >> 10U == 0x36 && at + width < bytes.size() && unit(at + width) >> 10U == 0x37) {
      at += width;
      point = 0x10000 + ((point & 0x3FFU) << 10U) + (unit(at) & 0x3FFU);
    }
    append_utf8(point > 0x10FFFF ? U'\uFFFD' : point, text);
  }
  return text;
}

// As the YAML specification says: a byte order mark, or else the zeros of an ASCII first character.
std::string decoded(std::string_view bytes, const std::string& file) {
  if (bytes.size() < 2) return std::string(bytes);
  if (bytes.starts_with("\0\0"sv)) return from_wide(bytes, 4, true, file);
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.substr(1, 3) == "\0\0\0"sv) {
    return from_wide(bytes, 4, false, file);
  }
  if (bytes.starts_with("\xFE\xFF") || bytes[0] == 0) return from_wide(bytes, 2, true, file);
  if (bytes.starts_with("\xFF\xFE") || bytes[1] == 0) return from_wide(bytes, 2, false, file);
  return std::string(bytes);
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
  const std::string whole = decoded(bytes, file);
  // DOS tools end a file with Ctrl-Z.
  std::string_view rest = std::string_view(whole).substr(0, whole.find_last_not_of('\x1A') + 1);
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
