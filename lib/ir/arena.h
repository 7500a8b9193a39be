#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace onnx_surgeon::detail {

/// Objects that never move and live as long as the arena, so a stale handle is safe to examine.
template <class T>
class Arena {
 public:
  T& add() {
    if (blocks_.empty() || blocks_.back().size() == blocks_.back().capacity()) {
      blocks_.emplace_back().reserve(std::clamp<std::size_t>(size_, 16, 4096));
    }
    ++size_;
    return blocks_.back().emplace_back();
  }
  std::size_t size() const { return size_; }

 private:
  std::vector<std::vector<T>> blocks_;
  std::size_t size_ = 0;
};

}  // namespace onnx_surgeon::detail
