#include "wire/external_data.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "wire/foreign_formats.h"

namespace onnx_surgeon::detail {
namespace fs = std::filesystem;
namespace {

std::size_t parse_byte_count(std::string_view key, std::string_view text) {
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw Error(ErrorCode::invalid_model,
                fmt::format("its external data's {} {} is not a byte count", key,
                            quote(text.substr(0, 40))));
  }
  return count;
}

[[noreturn]] void throw_outside(std::string_view location) {
  throw Error(ErrorCode::invalid_model,
              "its external data " + quote(location) + " lies outside the model's folder")
      .hint("a model may name only files beside or below it");
}

}  // namespace

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

bool ExternalFiles::is_permitted(const fs::path& real) const {
  std::error_code ignored;
  const fs::path folder = fs::canonical(folder_, ignored);
  if (!folder.empty() && is_inside(real, folder)) return true;
  // Hugging Face's cache links every file of a snapshot to one folder of blobs. So where the model
  // is itself a link, its data may be one too, to a file beside the real model.
  return !model_.empty() && fs::is_symlink(model_, ignored) &&
         real.parent_path() == fs::canonical(model_, ignored).parent_path();
}

const std::shared_ptr<const MappedFile>& ExternalFiles::open(std::string_view location) {
  if (const auto known = files_.find(location); known != files_.end()) return known->second;
  if (folder_.empty()) {
    throw Error(ErrorCode::unsupported, "its external data " + quote(location) +
                                            " is read only for a binary model in a file")
        .hint("name the .onnx file; a pipe, a buffer or ONNX text has no folder for data");
  }
  if (location.empty() || location.find('\0') != std::string_view::npos) {
    throw Error(ErrorCode::invalid_model, "it is external, but names no valid file");
  }
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.is_absolute() || *relative.begin() == "..") throw_outside(location);

  const fs::path path = folder_ / relative;
  std::error_code failure;
  const fs::path real = fs::canonical(path, failure);
  if (failure) {
    throw Error(ErrorCode::io,
                "cannot open its external data " + quote(path.string()) + ": " + failure.message())
        .hint("that file must be copied along with the model");
  }
  if (!is_permitted(real)) throw_outside(location);
  if (!fs::is_regular_file(real, failure)) {
    throw Error(ErrorCode::invalid_model,
                "its external data " + quote(location) + " is not a file");
  }
  Descriptor file(::open(real.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (!file) throw system_error("cannot open its external data " + quote(path.string()));
  auto mapped = std::make_shared<MappedFile>(std::move(file), fs::absolute(path),
                                             MappedFile::Role::external_data);
  return files_.emplace(location, std::move(mapped)).first->second;
}

void ExternalFiles::attach(TensorData& tensor, const ExternalPlace& place) {
  const auto& file = open(place.location);
  const std::size_t offset = place.offset ? parse_byte_count("offset", *place.offset) : 0;
  if (place.length) {
    const std::size_t length = parse_byte_count("length", *place.length);
    if (bit_width(tensor.dtype) == 0) tensor.byte_size = length;
    // ONNX reads a length of 0 as none given.
    if (length != 0 && length != tensor.byte_size) {
      throw Error(
          ErrorCode::invalid_model,
          fmt::format("{}{} needs {} bytes, but its length in {} is {}", to_string(tensor.dtype),
                      to_string(tensor.dims), tensor.byte_size, quote(place.location), length));
    }
  } else if (bit_width(tensor.dtype) == 0) {
    tensor.byte_size = file->size() - std::min(offset, file->size());
  }
  if (offset > file->size() || tensor.byte_size > file->size() - offset) {
    if (is_lfs_pointer(file->view())) throw lfs_pointer_error().at(place.location);
    throw Error(ErrorCode::invalid_model,
                fmt::format("its external data {} is cut short: it has {} bytes, and the tensor "
                            "needs {} from offset {}",
                            quote(place.location), file->size(), tensor.byte_size, offset))
        .hint("copy or download that file again");
  }
  if (tensor.byte_size == 0) return;
  tensor.storage = file;
  tensor.offset = offset;
}

}  // namespace onnx_surgeon::detail
