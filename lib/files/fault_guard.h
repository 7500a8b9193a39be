#pragma once

#include <cstddef>

namespace onnx_surgeon::detail {

/// Reading a mapped file that another program has cut short raises SIGBUS. While a guard lives,
/// such a read in its range gives zeros instead, and the guard remembers, so that an error can be
/// thrown before anything is saved. Other bus errors go to the handler that was installed before.
class FaultGuard {
 public:
  FaultGuard(const std::byte* start, std::size_t size);
  FaultGuard(const FaultGuard&) = delete;
  FaultGuard& operator=(const FaultGuard&) = delete;
  ~FaultGuard();

  bool faulted() const;

  struct Range;

 private:
  Range* range_;
};

}  // namespace onnx_surgeon::detail
