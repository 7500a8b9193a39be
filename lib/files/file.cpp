#include "files/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <vector>

namespace onnx_surgeon::detail {

Error system_error(const std::string& action) {
  const int cause = errno;
  Error error(ErrorCode::io, action + ": " + std::generic_category().message(cause));
  if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) {
    error.hint("the disk is full, or a limit on file size was reached");
  }
  if (cause == EPIPE) error.hint("the program that reads the pipe has closed it");
  return error;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

void write_all(int descriptor, std::span<const std::byte> bytes, std::int64_t offset) {
  while (!bytes.empty()) {
    const ssize_t done = offset < 0 ? ::write(descriptor, bytes.data(), bytes.size())
                                    : ::pwrite(descriptor, bytes.data(), bytes.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) throw system_error("cannot write");
    bytes = bytes.subspan(static_cast<std::size_t>(done));
    if (offset >= 0) offset += done;
  }
}

std::filesystem::path temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen && *chosen != '\0' ? chosen : "/tmp";
}

Descriptor anonymous_file() {
  const std::string folder = temporary_folder();
  std::string name = folder + "/onnx-surgeon-XXXXXX";
  Descriptor file(::mkostemp(name.data(), O_CLOEXEC));
  if (!file) {
    throw system_error("cannot make a temporary file in " + quote(folder))
        .hint("set TMPDIR to a writable folder");
  }
  ::unlink(name.c_str());
  return file;
}

Descriptor spool(int descriptor) {
  Descriptor file = anonymous_file();
  std::vector<std::byte> buffer(std::size_t{1} << 18U);
  while (true) {
    const ssize_t size = ::read(descriptor, buffer.data(), buffer.size());
    if (size == 0) return file;
    if (size < 0 && errno != EINTR) throw system_error("cannot read");
    if (size > 0) write_all(file.get(), std::span(buffer).first(static_cast<std::size_t>(size)));
  }
}

}  // namespace onnx_surgeon::detail
