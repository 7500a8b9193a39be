// A program that recovers from its own bus errors, as databases and virtual machines do. It exits
// with 0 if that still works after a model is loaded, and the library's handler stays in place.

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "onnx_surgeon/io.h"

namespace {

constexpr std::size_t page = 4096;
void* own_page = nullptr;

void recover(int /*signal*/, siginfo_t* info, void* /*context*/) {
  if (info->si_addr != own_page) ::_exit(3);
  if (::mmap(own_page, page, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
      MAP_FAILED) {
    ::_exit(4);
  }
}

}  // namespace

int main(int /*count*/, char** words) {
  struct sigaction action{};
  action.sa_sigaction = recover;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &action, nullptr);
  const onnx_surgeon::Model model = onnx_surgeon::load(words[1]);

  own_page = ::mmap(nullptr, page, PROT_READ, MAP_SHARED, ::memfd_create("empty", 0), 0);
  const int first_byte = *static_cast<volatile unsigned char*>(own_page);
  ::sigaction(SIGBUS, nullptr, &action);
  return first_byte == 0 && action.sa_sigaction != recover ? 0 : 5;
}
