#pragma once

// Thin, throwing wrappers of POSIX files.

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

#include "onnx_surgeon/error.h"

namespace onnx_surgeon::detail {

/// "`action`: <what errno says>".
Error system_error(const std::string& action);

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// Writes at `offset`, or at the present position if that is negative.
void write_all(int descriptor, std::span<const std::byte> bytes, std::int64_t offset = -1);

/// TMPDIR, or else /tmp.
std::filesystem::path temporary_folder();

/// A file with no name in the system's folder for temporary files.
Descriptor anonymous_file();

/// Copies all that remains in a pipe into an anonymous file.
Descriptor spool(int descriptor);

}  // namespace onnx_surgeon::detail
