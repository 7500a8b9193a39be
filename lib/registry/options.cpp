// Reading the words that options are given as.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "onnx_surgeon/pass.h"
#include "onnx_surgeon/text.h"

namespace onnx_surgeon {
namespace {

template <class Number>
void read_number(std::string_view word, Number& into, const char* wanted) {
  std::string_view digits = word;
  while (digits.starts_with(' ') || digits.starts_with('+')) digits.remove_prefix(1);
  while (digits.ends_with(' ')) digits.remove_suffix(1);
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), into);
  if (error == std::errc() && end == digits.data() + digits.size() && std::isfinite(into)) return;
  Error failure(
      ErrorCode::invalid_argument,
      quote(word) + (error == std::errc::result_out_of_range ? " is out of range"
                                                             : " is not " + std::string(wanted)));
  if (std::is_floating_point_v<Number> && word.find(',') != std::string_view::npos) {
    failure.hint("write a decimal point, not a comma");
  }
  throw Error(failure);
}

}  // namespace

void detail::read_word(std::string_view word, bool& into) {
  const auto truth = word.empty() ? true : parse_boolean(word);
  if (!truth) throw Error(ErrorCode::invalid_argument, quote(word) + " is neither true nor false");
  into = *truth;
}

void detail::read_word(std::string_view word, int& into) {
  read_number(word, into, "a whole number");
}
void detail::read_word(std::string_view word, std::int64_t& into) {
  read_number(word, into, "a whole number");
}
void detail::read_word(std::string_view word, float& into) { read_number(word, into, "a number"); }
void detail::read_word(std::string_view word, double& into) { read_number(word, into, "a number"); }
void detail::read_word(std::string_view word, std::string& into) { into = word; }
void detail::read_word(std::string_view word, std::filesystem::path& into) { into = word; }

void detail::read_word(std::string_view word, Ints& into) {
  for (std::size_t start = 0; start <= word.size();) {
    const std::size_t end = std::min(word.find(',', start), word.size());
    read_word(word.substr(start, end - start), into.emplace_back());
    start = end + 1;
  }
}

std::string detail::number_word(double number) { return fmt::format("{:.7g}", number); }

Assignment split_assignment(const std::string& word, const Graph& graph, std::string_view usage) {
  std::size_t at = word.find('=');
  if (at == std::string::npos || word.size() < 2) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("expected {}, not {}", usage, quote(word)));
  }
  for (std::size_t next = at; next != std::string::npos; next = word.find('=', next + 1)) {
    if (!graph.find_value(word.substr(0, next))) continue;
    at = next;
    break;
  }
  return {word.substr(0, at), word.substr(at + 1)};
}

const OptionInfo* PassInfo::find_option(std::string_view option) const {
  const auto found = std::ranges::find_if(options, [&](const OptionInfo& each) {
    return each.name == option || std::ranges::find(each.aliases, option) != each.aliases.end();
  });
  return found == options.end() ? nullptr : &*found;
}

}  // namespace onnx_surgeon
