#include "onnx_surgeon/report.h"

#include <fmt/format.h>

namespace onnx_surgeon {

void Remarks::add(const std::string& subject, const std::string& remark) {
  const auto [found, is_new] = positions_.try_emplace(remark, groups_.size());
  if (is_new) groups_.push_back({subject, remark});
  ++groups_[found->second].count;
}

void Remarks::append_to(std::vector<std::string>& lines) const {
  for (const Group& group : groups_) {
    const std::string more = group.count > 1 ? fmt::format(" and {} more", group.count - 1) : "";
    lines.push_back(fmt::format("{}{}: {}", group.first, more, group.remark));
  }
}

void Report::append(const Report& later) {
  changes += later.changes;
  notes.insert(notes.end(), later.notes.begin(), later.notes.end());
  warnings.insert(warnings.end(), later.warnings.begin(), later.warnings.end());
  for (const auto& [key, count] : later.counts) counts[key] += count;
}

}  // namespace onnx_surgeon
