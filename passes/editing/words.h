#pragma once

// Reading the editing passes' options, and wording their reports.

#include <fmt/format.h>
#include <fnmatch.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon::editing {

struct Assignment {
  std::string name;
  std::string text;
};

/// Splits NAME=TEXT. Names may hold '=', so the first one that ends a name in `graph` is taken.
inline Assignment split_assignment(const std::string& word, const Graph& graph,
                                   std::string_view usage) {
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

/// Whether `name` is `pattern` itself, or fits its *, ? and [...].
inline bool matches_glob(const std::string& pattern, const std::string& name) {
  return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

inline Error unknown_name(std::string_view cause, const std::string& name,
                          const std::vector<std::string>& candidates) {
  return Error(ErrorCode::not_found, fmt::format("{} {}", cause, quote(name)))
      .hint(did_you_mean(name, candidates));
}

/// "1 node", "2 nodes".
inline std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Lines of a report that say the same of many things: the first is named and the rest counted.
class Remarks {
 public:
  void add(const std::string& subject, const std::string& remark) {
    const auto [found, is_new] = positions_.try_emplace(remark, groups_.size());
    if (is_new) groups_.push_back({subject, remark});
    ++groups_[found->second].count;
  }

  void append_to(std::vector<std::string>& lines) const {
    for (const Group& group : groups_) {
      const std::string more = group.count > 1 ? fmt::format(" and {} more", group.count - 1) : "";
      lines.push_back(fmt::format("{}{}: {}", group.first, more, group.remark));
    }
  }

 private:
  struct Group {
    std::string first;
    std::string remark;
    std::size_t count = 0;
  };
  std::vector<Group> groups_;
  std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace onnx_surgeon::editing
