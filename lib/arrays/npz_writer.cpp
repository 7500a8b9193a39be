// Writes a zip archive whose entries are stored, as numpy.savez does.

#include <zlib.h>

#include "arrays/arrays.h"
#include "onnx_surgeon/files.h"
#include "onnx_surgeon/npy.h"

namespace onnx_surgeon {
namespace arrays {
namespace {

void append_number(std::string& bytes, std::uint64_t number, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) bytes += static_cast<char>(number >> (8 * i));
}

void append_size(std::string& bytes, std::uint64_t number, std::size_t size) {
  // All ones would announce a zip64 record.
  if (number + 1 >= std::uint64_t{1} << (8 * size)) {
    throw Error(ErrorCode::limit_exceeded, "an archive holds at most 4 GiB and 65,534 arrays");
  }
  append_number(bytes, number, size);
}

/// The fields that an entry's own header and its line in the directory share.
std::string entry_fields(const std::string& name, const std::string& contents) {
  using namespace std::string_literals;
  // Version 2.0, a name in UTF-8, no compression, and the first second of 1980.
  std::string fields = "\x14\0\0\x08\0\0\0\0\x21\0"s;
  const auto checksum =
      crc32_z(0, reinterpret_cast<const Bytef*>(contents.data()), contents.size());
  append_number(fields, checksum, 4);
  append_size(fields, contents.size(), 4);
  append_size(fields, contents.size(), 4);
  append_size(fields, name.size(), 2);
  return fields.append(2, '\0');
}

std::string npz_bytes(const NamedTensors& tensors) {
  std::string archive;
  std::string directory;
  for (const auto& [stem, tensor] : tensors) {
    const std::string name = stem + ".npy";
    const std::string contents = npy_bytes(tensor);
    const std::string fields = entry_fields(name, contents);
    directory.append("PK\1\2\x14\3").append(fields).append(10, '\0');
    append_size(directory, archive.size(), 4);
    directory += name;
    archive.append("PK\3\4").append(fields).append(name).append(contents);
  }
  std::string end = std::string("PK\5\6").append(4, '\0');
  append_size(end, tensors.size(), 2);
  append_size(end, tensors.size(), 2);
  append_size(end, directory.size(), 4);
  append_size(end, archive.size(), 4);
  return std::move(archive.append(directory).append(end).append(2, '\0'));
}

}  // namespace
}  // namespace arrays

void save_npz(const NamedTensors& tensors, const std::filesystem::path& path) {
  const std::string bytes = arrays::about_file(path, [&] { return arrays::npz_bytes(tensors); });
  write_file(path, {std::as_bytes(std::span(bytes))});
}

}  // namespace onnx_surgeon
