// A .npz file is a zip archive of .npy files. Its directory, at the end, says where each one is.

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>

#include "arrays/arrays.h"
#include "onnx_surgeon/npy.h"

namespace onnx_surgeon {
namespace arrays {
namespace {

// Deflate packs a thousand bytes into one, so a small archive could otherwise fill the memory.
constexpr std::uint64_t most_unpacked_bytes = std::uint64_t{4} << 30U;

struct ZipEntry {
  std::string_view name;
  std::uint64_t flags, method, checksum;
  std::uint64_t size, packed_size, offset;
};

// A field that is all ones has its real value in the zip64 record among the extra fields.
void widen_to_zip64(std::string_view extras, ZipEntry& entry) {
  for (std::uint64_t at = 0; at + 4 <= extras.size(); at += 4 + number_at(extras, at + 2, 2)) {
    if (number_at(extras, at, 2) != 1) continue;
    std::uint64_t next = at + 4;
    for (std::uint64_t* field : {&entry.size, &entry.packed_size, &entry.offset}) {
      if (*field != 0xFFFFFFFF) continue;
      *field = number_at(extras, next, 8);
      next += 8;
    }
  }
}

std::string_view zip_directory(std::string_view archive) {
  constexpr std::size_t end_size = 22;
  constexpr std::size_t locator_size = 20;
  if (!archive.starts_with("PK")) throw malformed("it is not a .npz archive");
  const std::size_t end =
      archive.rfind("PK\5\6", archive.size() - std::min(end_size, archive.size()));
  if (end == std::string_view::npos) throw malformed("the archive is truncated");
  if (end >= locator_size && archive.substr(end - locator_size).starts_with("PK\6\7")) {
    const std::string_view record = slice(archive, number_at(archive, end - 12, 8), 56);
    return slice(archive, number_at(record, 48, 8), number_at(record, 40, 8));
  }
  return slice(archive, number_at(archive, end + 16, 4), number_at(archive, end + 12, 4));
}

std::vector<ZipEntry> zip_entries(std::string_view archive) {
  constexpr std::size_t fixed_size = 46;
  std::vector<ZipEntry> entries;
  for (std::string_view rest = zip_directory(archive); !rest.empty();) {
    if (!rest.starts_with("PK\1\2")) throw malformed("the archive's directory is damaged");
    ZipEntry entry{.name = slice(rest, fixed_size, number_at(rest, 28, 2)),
                   .flags = number_at(rest, 8, 2),
                   .method = number_at(rest, 10, 2),
                   .checksum = number_at(rest, 16, 4),
                   .size = number_at(rest, 24, 4),
                   .packed_size = number_at(rest, 20, 4),
                   .offset = number_at(rest, 42, 4)};
    const auto extras = slice(rest, fixed_size + entry.name.size(), number_at(rest, 30, 2));
    widen_to_zip64(extras, entry);
    const std::size_t length =
        fixed_size + entry.name.size() + extras.size() + number_at(rest, 32, 2);
    rest.remove_prefix(slice(rest, 0, length).size());
    entries.push_back(entry);
  }
  return entries;
}

// The result grows as the stream gives it: the size that the archive claims is only a bound.
std::string inflated(std::string_view packed, std::uint64_t size) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  std::string bytes;
  std::array<char, 65536> block{};
  for (int status = Z_OK; status != Z_STREAM_END;) {
    if (stream.avail_in == 0) {
      stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
      stream.avail_in = static_cast<uInt>(std::min(packed.size(), block.size()));
      packed.remove_prefix(stream.avail_in);
    }
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    status = inflate(&stream, Z_NO_FLUSH);
    bytes.append(block.data(), block.size() - stream.avail_out);
    if ((status != Z_OK && status != Z_STREAM_END) || bytes.size() > size) {
      throw malformed("its compressed data is damaged");
    }
  }
  return bytes;
}

Tensor read_entry(std::string_view archive, const ZipEntry& entry) try {
  if ((entry.flags & 1U) != 0) throw malformed("it is encrypted");
  if (entry.method != 0 && entry.method != Z_DEFLATED) {
    throw malformed("it is neither stored nor deflated");
  }
  const std::string_view local = slice(archive, entry.offset, 30);
  const std::uint64_t start = entry.offset + 30 + number_at(local, 26, 2) + number_at(local, 28, 2);
  std::string_view bytes = slice(archive, start, entry.packed_size);
  std::string unpacked;
  if (entry.method == Z_DEFLATED) bytes = unpacked = inflated(bytes, entry.size);
  if (bytes.size() != entry.size ||
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != entry.checksum) {
    throw malformed("its checksum is wrong");
  }
  return parse_npy(bytes);
} catch (Error& error) {
  error.at(quote(entry.name));
  throw;
}

NamedTensors parse_npz(std::string_view archive) {
  const auto entries = zip_entries(archive);
  std::uint64_t budget = std::max<std::uint64_t>(most_unpacked_bytes, archive.size());
  for (const auto& entry : entries) {
    if (entry.size > budget) {
      throw Error(ErrorCode::limit_exceeded, "it unpacks to more than 4 GiB")
          .hint("save the arrays without compression");
    }
    budget -= entry.size;
  }
  NamedTensors found;
  for (const auto& entry : entries) {
    const std::size_t suffix = entry.name.ends_with(".npy") ? 4 : 0;
    found.emplace_back(entry.name.substr(0, entry.name.size() - suffix),
                       read_entry(archive, entry));
  }
  return found;
}

}  // namespace
}  // namespace arrays

NamedTensors load_npz(const std::filesystem::path& path) {
  const std::string archive = arrays::read_array_file(path);
  return arrays::about_file(path, [&] { return arrays::parse_npz(archive); });
}

}  // namespace onnx_surgeon
