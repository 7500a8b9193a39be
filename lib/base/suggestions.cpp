// The names that a misspelt one may have meant.

#include <algorithm>
#include <numeric>

#include "onnx_surgeon/error.h"

namespace onnx_surgeon {
namespace {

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

std::string did_you_mean(std::string_view name, const std::vector<std::string>& candidates) {
  const std::string wanted = folded_case(name);
  std::vector<std::pair<std::size_t, std::size_t>> ranked;
  ranked.reserve(candidates.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const std::string other = folded_case(candidates[i]);
    const auto holds = [](const std::string& whole, const std::string& part) {
      return part.size() > 2 && whole.find(part) != std::string::npos;
    };
    const std::size_t distance = edit_distance(wanted, other);
    if (holds(other, wanted)) {
      ranked.emplace_back(std::min<std::size_t>(distance, 2), i);
    } else if (holds(wanted, other) || distance * 3 <= std::max(wanted.size(), other.size()) + 2) {
      // Otherwise more than about a third of the name is wrong, and it is another name.
      ranked.emplace_back(distance, i);
    }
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

Error unknown_name(std::string_view cause, std::string_view name,
                   const std::vector<std::string>& candidates) {
  return Error(ErrorCode::not_found, std::string(cause) + " " + quote(name))
      .hint(did_you_mean(name, candidates));
}

}  // namespace onnx_surgeon
