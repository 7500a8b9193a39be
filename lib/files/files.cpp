#include "onnx_surgeon/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "files/staged_file.h"

namespace onnx_surgeon {

std::string read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  const detail::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw detail::system_error("cannot read it").at(path.string());
  std::string bytes;
  std::array<char, 65536> block{};
  while (bytes.size() <= max_bytes) {
    const ssize_t size = ::read(file.get(), block.data(), block.size());
    if (size == 0) return bytes;
    if (size < 0 && errno != EINTR) throw detail::system_error("cannot read it").at(path.string());
    if (size > 0) bytes.append(block.data(), static_cast<std::size_t>(size));
  }
  throw Error(ErrorCode::limit_exceeded,
              "it is too large; it may have at most " + byte_count(max_bytes))
      .at(path.string());
}

void write_file(const std::filesystem::path& path,
                std::initializer_list<std::span<const std::byte>> parts) {
  try {
    detail::StagedFile file(path.has_parent_path() ? path.parent_path() : ".");
    for (const auto& part : parts) detail::write_all(file.descriptor(), part);
    file.inherit_from(path);
    file.replace(path);
  } catch (Error& error) {
    error.at(path.string());
    throw;
  }
}

}  // namespace onnx_surgeon
