#pragma once

#include <cstddef>
#include <functional>

namespace onnx_surgeon::detail {

/// Calls `work(index, worker)` for each index below `count`, on up to `most_workers` threads. The
/// caller's own thread is worker 0. The first exception stops the rest, and is thrown again here.
void parallel_for(std::size_t count, const std::function<void(std::size_t, unsigned)>& work);

inline constexpr unsigned most_workers = 16;

}  // namespace onnx_surgeon::detail
