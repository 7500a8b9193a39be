#include "files/fault_guard.h"

#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <vector>

namespace onnx_surgeon::detail {

/// Ranges are reused and never freed, so the signal handler can walk them without a lock.
struct FaultGuard::Range {
  std::atomic<const std::byte*> start = nullptr;
  std::atomic<std::size_t> size = 0;
  std::atomic<bool> faulted = false;
  Range* next = nullptr;
  Range* next_free = nullptr;
};

namespace {

std::atomic<FaultGuard::Range*> all_ranges = nullptr;
FaultGuard::Range* free_ranges = nullptr;
std::mutex ranges_mutex;
struct sigaction earlier_bus_action;

/// A host that recovers from its own faults needs their address and context.
void pass_on(int signal, siginfo_t* info, void* context) {
  const struct sigaction earlier = earlier_bus_action;
  const bool is_fault = info->si_code > 0;
  if (earlier.sa_handler == SIG_IGN && !is_fault) return;
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
    // A fault comes again on returning, this time to end the program.
    std::signal(signal, SIG_DFL);
    if (!is_fault) ::raise(signal);
    return;
  }
  if ((earlier.sa_flags & SA_RESETHAND) != 0) earlier_bus_action.sa_handler = SIG_DFL;
  if ((earlier.sa_flags & SA_SIGINFO) != 0) return earlier.sa_sigaction(signal, info, context);
  earlier.sa_handler(signal);
}

void on_bus_error(int signal, siginfo_t* info, void* context) {
  if (info->si_code <= 0) return pass_on(signal, info, context);
  const auto* address = static_cast<const std::byte*>(info->si_addr);
  for (FaultGuard::Range* range = all_ranges; range; range = range->next) {
    const std::byte* start = range->start;
    const std::size_t size = range->size;
    if (!start || address < start || address >= start + size) continue;
    range->faulted = true;
    if (::mmap(const_cast<std::byte*>(start), size, PROT_READ,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
      return;
    }
  }
  pass_on(signal, info, context);
}

}  // namespace

FaultGuard::FaultGuard(const std::byte* start, std::size_t size) {
  const std::scoped_lock lock(ranges_mutex);
  if (!all_ranges) {
    ::sigaction(SIGBUS, nullptr, &earlier_bus_action);
    // The earlier handler is called from ours, so ours runs with its mask and on its stack.
    struct sigaction action = earlier_bus_action;
    action.sa_sigaction = on_bus_error;
    action.sa_flags = SA_SIGINFO | (action.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART));
    ::sigaction(SIGBUS, &action, nullptr);
  }
  range_ = free_ranges;
  if (range_) {
    free_ranges = range_->next_free;
  } else {
    range_ = new Range{.next = all_ranges};
    all_ranges = range_;
  }
  range_->faulted = false;
  range_->size = size;
  range_->start = start;
}

FaultGuard::~FaultGuard() {
  const std::scoped_lock lock(ranges_mutex);
  range_->start = nullptr;
  range_->next_free = free_ranges;
  free_ranges = range_;
}

bool FaultGuard::faulted() const { return range_->faulted; }

}  // namespace onnx_surgeon::detail
