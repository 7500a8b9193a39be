// Preloaded into the program, this counts the calls that change files, and lets one go wrong.
//
//   FAULT_AT=N   which call, from 0
//   FAULT=...    error, kill or interrupt; anything else names a file to cut short
//   NAMED_FILES  if set, temporary files must have names, as on NFS

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "onnx_surgeon/export.h"

namespace {

bool must_fail(const char* call) {
  static std::atomic<long> calls = 0;
  const char* chosen = std::getenv("FAULT_AT");
  const char* fault = std::getenv("FAULT");
  if (!chosen || !fault || calls++ != std::strtol(chosen, nullptr, 10)) return false;
  ::dprintf(STDERR_FILENO, "fault at %s\n", call);
  const std::string_view kind = fault;
  if (kind == "error") return true;
  if (kind == "kill" || kind == "interrupt") {
    ::kill(::getpid(), kind == "kill" ? SIGKILL : SIGINT);
  } else if (::truncate(fault, 100) != 0) {
    std::abort();
  }
  return false;
}

template <class Result, class... Arguments>
Result real(const char* call, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(::dlsym(RTLD_NEXT, call))(arguments...);
}

template <class Result, class... Arguments>
Result counted(const char* call, Arguments... arguments) {
  if (!must_fail(call)) return real<Result>(call, arguments...);
  errno = ENOSPC;
  return -1;
}

}  // namespace

extern "C" {

ONNX_SURGEON_API ssize_t write(int file, const void* bytes, size_t size) {
  return file <= STDERR_FILENO ? real<ssize_t>("write", file, bytes, size)
                               : counted<ssize_t>("write", file, bytes, size);
}

ONNX_SURGEON_API ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return counted<ssize_t>("pwrite", file, bytes, size, offset);
}

ONNX_SURGEON_API ssize_t copy_file_range(int from, off_t* start, int to, off_t* offset, size_t size,
                                         unsigned flags) {
  return counted<ssize_t>("copy_file_range", from, start, to, offset, size, flags);
}

ONNX_SURGEON_API int fsync(int file) { return counted<int>("fsync", file); }

ONNX_SURGEON_API int linkat(int from_folder, const char* from, int to_folder, const char* to,
                            int flags) noexcept {
  return counted<int>("linkat", from_folder, from, to_folder, to, flags);
}

ONNX_SURGEON_API int rename(const char* from, const char* to) noexcept {
  return counted<int>("rename", from, to);
}

ONNX_SURGEON_API int remove(const char* path) noexcept { return counted<int>("remove", path); }

// A file with no name is given one through /proc, so hiding that forces the other way.
ONNX_SURGEON_API int access(const char* path, int mode) noexcept {
  const bool hides = std::getenv("NAMED_FILES") && std::string_view(path).starts_with("/proc/");
  return hides ? -1 : real<int>("access", path, mode);
}
}
