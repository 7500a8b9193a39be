#pragma once

// What the code for .npy and .npz files shares.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "onnx_surgeon/error.h"
#include "onnx_surgeon/tensor.h"

namespace onnx_surgeon::runtime {

/// The array in the bytes of a .npy file.
Tensor parse_npy(std::string_view bytes);

/// Errors do not name the file.
std::string read_whole_file(const std::filesystem::path& path);

/// Writes `parts` beside `path` and renames them over it, so a failure leaves the old file.
void replace_file(const std::filesystem::path& path,
                  std::initializer_list<std::span<const std::byte>> parts);

/// `size` bytes from `offset` on; throws if the file ends before they do.
std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size);

/// The little-endian number of `size` bytes at `offset`.
std::uint64_t number_at(std::string_view bytes, std::uint64_t offset, std::size_t size);

inline Error malformed(std::string cause) { return {ErrorCode::invalid_file, std::move(cause)}; }

}  // namespace onnx_surgeon::runtime
