#include "runtime/arrays.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace onnx_surgeon::runtime {

std::string read_whole_file(const std::filesystem::path& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  std::string bytes;
  std::array<char, 65536> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    // A device may never end, and what is no array is known by its first bytes.
    if (!bytes.starts_with("\x93NUMPY") && !bytes.starts_with("PK")) break;
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw Error(ErrorCode::io, "cannot read it: " + std::generic_category().message(errno));
  }
  if (bytes.empty()) throw malformed("the file is empty");
  return bytes;
}

void replace_file(const std::filesystem::path& path,
                  std::initializer_list<std::span<const std::byte>> parts) {
  static std::atomic<unsigned> serial;
  const auto draft = path.parent_path() / fmt::format(".onnx-surgeon-{}-{}", getpid(), serial++);
  std::FILE* file = std::fopen(draft.c_str(), "wbx");
  bool written = file != nullptr;
  for (const auto& part : parts) {
    written = written && (part.empty() || std::fwrite(part.data(), part.size(), 1, file) == 1);
  }
  if (file && std::fclose(file) != 0) written = false;
  if (written && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const std::string reason = std::generic_category().message(errno);
  if (file) std::remove(draft.c_str());
  throw Error(ErrorCode::io, "cannot write it: " + reason);
}

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw malformed("the file is truncated");
  }
  return bytes.substr(offset, size);
}

std::uint64_t number_at(std::string_view bytes, std::uint64_t offset, std::size_t size) {
  const std::string_view digits = slice(bytes, offset, size);
  std::uint64_t number = 0;
  for (std::size_t i = size; i-- > 0;) number = number << 8U | static_cast<std::uint8_t>(digits[i]);
  return number;
}

}  // namespace onnx_surgeon::runtime
