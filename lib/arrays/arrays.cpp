#include "arrays/arrays.h"

#include <system_error>

#include "onnx_surgeon/files.h"

namespace onnx_surgeon::arrays {

std::string read_array_file(const std::filesystem::path& path) {
  // A pipe or a device may never end.
  constexpr std::size_t longest_stream = std::size_t{2} << 30U;
  std::error_code unknown;
  const bool ends = std::filesystem::is_regular_file(path, unknown);
  std::string bytes = read_file(path, ends ? SIZE_MAX : longest_stream);
  if (bytes.empty()) throw malformed("the file is empty").at(path.string());
  return bytes;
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

}  // namespace onnx_surgeon::arrays
