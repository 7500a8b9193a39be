#pragma once

// What passes report.

#include <cstddef>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "onnx_surgeon/export.h"

namespace onnx_surgeon {

/// What a pass did. The lines are printable text for people, and their wording may change.
struct Report {
  /// How many things were added, removed or rewritten; 0 means that there was nothing to do.
  std::size_t changes = 0;
  std::vector<std::string> notes{};
  /// What will have no effect, or may surprise.
  std::vector<std::string> warnings{};
  /// The figures in the notes, for programs. docs/reports.md lists the keys.
  std::map<std::string, std::size_t> counts{};

  /// Adds what a later step did.
  ONNX_SURGEON_API void append(const Report& later);
};

/// Lines of a report that say the same of many things: the first is named and the rest counted.
class ONNX_SURGEON_API Remarks {
 public:
  void add(const std::string& subject, const std::string& remark);
  void append_to(std::vector<std::string>& lines) const;

 private:
  struct Group {
    std::string first;
    std::string remark;
    std::size_t count = 0;
  };
  std::vector<Group> groups_;
  std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace onnx_surgeon
