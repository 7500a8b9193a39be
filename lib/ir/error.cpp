#include "onnx_surgeon/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "ir/data.h"
#include "text/ascii.h"

namespace onnx_surgeon {
namespace {

/// The length of the valid, harmless UTF-8 character that `text` starts with, or 0.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const std::size_t length = lead >= 0xf0 ? 4 : (lead >= 0xe0 ? 3 : 2);
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  std::uint32_t code = lead & (0xffU >> (length + 1));
  for (std::size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0U) != 0x80) return 0;
    code = (code << 6U) | (next & 0x3fU);
  }
  const auto within = [&](std::uint32_t low, std::uint32_t high) {
    return code >= low && code <= high;
  };
  const bool overlong = code < (length == 4 ? 0x10000U : (length == 3 ? 0x800U : 0x80U));
  const bool invalid = overlong || code > 0x10ffff || within(0xd800, 0xdfff);
  // C1 controls, and the marks that break lines or reverse the text around them.
  const bool control = within(0x80, 0x9f) || within(0x2028, 0x202e) || within(0x2066, 0x2069);
  return invalid || control ? 0 : length;
}

std::string folded_case(std::string_view text) {
  // Names can be long, and the distance is quadratic in their length.
  constexpr std::size_t longest = 96;
  return ascii::lower(text.substr(text.size() - std::min(text.size(), longest)));
}

/// Insertions, deletions, substitutions and swaps of neighbours.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

Error::Error(ErrorCode code, std::string cause) : code_(code), message_(std::move(cause)) {
  compose();
}

Error& Error::at(std::string_view place) {
  message_.insert(0, printable(place) + ": ");
  return compose();
}

Error& Error::at(const Node& node) { return at(describe(node)); }
Error& Error::at(const Value& value) { return at("value " + quote(value.name())); }

Error& Error::hint(std::string advice) {
  hint_ = std::move(advice);
  return compose();
}

Error& Error::compose() {
  what_ = hint_.empty() ? message_ : message_ + "\n  hint: " + hint_;
  return *this;
}

void detail::throw_bad_handle(const char* what, bool is_null) {
  throw Error(ErrorCode::invalid_edit,
              fmt::format("{} {} was used", is_null ? "a null" : "an erased", what));
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length > 0) {
      result += text.substr(0, length);
    } else if (text.front() == '\n') {
      result += "\\n";
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string quote(std::string_view name) { return "'" + printable(name) + "'"; }

std::string did_you_mean(std::string_view name, const std::vector<std::string>& candidates) {
  const std::string wanted = folded_case(name);
  std::vector<std::pair<std::size_t, std::size_t>> ranked;
  ranked.reserve(candidates.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const std::string other = folded_case(candidates[i]);
    const bool contains = wanted.size() > 2 && other.find(wanted) != std::string::npos;
    const std::size_t distance = edit_distance(wanted, other);
    ranked.emplace_back(contains ? std::min<std::size_t>(distance, 2) : distance, i);
  }
  const std::size_t most = std::min<std::size_t>(ranked.size(), 3);
  std::partial_sort(ranked.begin(), ranked.begin() + static_cast<std::ptrdiff_t>(most),
                    ranked.end());
  std::string text;
  for (std::size_t i = 0; i < most && ranked[i].first <= ranked[0].first * 3 / 2; ++i) {
    text += (i == 0 ? "did you mean " : " or ") + quote(candidates[ranked[i].second]);
  }
  return text.empty() ? text : text + "?";
}

}  // namespace onnx_surgeon
