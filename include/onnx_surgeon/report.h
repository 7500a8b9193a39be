#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace onnx_surgeon {

/// What a pass did. The lines are printable text for people, and their wording may change.
struct Report {
  /// How many things were added, removed or rewritten; 0 means that there was nothing to do.
  std::size_t changes = 0;
  std::vector<std::string> notes{};
  /// What will have no effect, or may surprise.
  std::vector<std::string> warnings{};
};

}  // namespace onnx_surgeon
