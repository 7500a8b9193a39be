#include "heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <initializer_list>

namespace onnx_surgeon::cli {

void prefer_huge_pages() {
#ifdef __GLIBC__
  // The heap is reserved ahead. That uses no memory, but it would count against a cap.
  for (const auto resource : {RLIMIT_DATA, RLIMIT_AS}) {
    rlimit cap{};
    if (::getrlimit(resource, &cap) != 0 || cap.rlim_cur != RLIM_INFINITY) return;
  }
  constexpr int reserved = 1 << 30;
  constexpr int largest_on_heap = 1 << 23;
  constexpr std::uintptr_t huge_page = 1U << 21U;
  auto* const start = static_cast<char*>(::sbrk(0));
  ::mallopt(M_MMAP_THRESHOLD, largest_on_heap);
  ::mallopt(M_TRIM_THRESHOLD, reserved + reserved / 2);
  ::mallopt(M_TOP_PAD, reserved);
  void* volatile growth = std::malloc(largest_on_heap / 2);
  ::mallopt(M_TOP_PAD, 1 << 17);
  std::free(growth);
  char* const first = start + huge_page - reinterpret_cast<std::uintptr_t>(start) % huge_page;
  auto* const end = static_cast<char*>(::sbrk(0));
  if (end > first) ::madvise(first, static_cast<std::size_t>(end - first), MADV_HUGEPAGE);
#endif
}

}  // namespace onnx_surgeon::cli
