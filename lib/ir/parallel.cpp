#include "ir/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "onnx_surgeon/tensor.h"

namespace onnx_surgeon {
namespace {

std::atomic<unsigned> wanted_threads = 0;
/// Work that is itself part of a parallel loop stays on its thread.
thread_local bool in_parallel_loop = false;

std::size_t workers_for(std::size_t count) {
  if (count < 2 || in_parallel_loop) return 1;
  const unsigned wanted = wanted_threads;
  const unsigned threads = wanted > 0 ? wanted : std::thread::hardware_concurrency();
  return std::min<std::size_t>(count, std::clamp(threads, 1U, detail::most_workers));
}

}  // namespace

void set_thread_count(unsigned count) { wanted_threads = count; }

void detail::parallel_for(std::size_t count,
                          const std::function<void(std::size_t, unsigned)>& work) {
  const std::size_t workers = workers_for(count);
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto run = [&](unsigned worker) {
    const bool was_inside = std::exchange(in_parallel_loop, true);
    try {
      for (std::size_t index = next++; index < count && !failed; index = next++)
        work(index, worker);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    in_parallel_loop = was_inside;
  };
  std::vector<std::thread> threads;
  threads.reserve(workers - 1);
  for (unsigned worker = 1; worker < workers; ++worker) {
    try {
      threads.emplace_back(run, worker);
    } catch (const std::system_error&) {
      break;  // Fewer threads do the same work.
    }
  }
  run(0);
  for (std::thread& thread : threads) thread.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace onnx_surgeon
