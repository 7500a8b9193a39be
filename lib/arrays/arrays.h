#pragma once

// What the code for .npy and .npz files shares.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "onnx_surgeon/error.h"
#include "onnx_surgeon/tensor.h"

namespace onnx_surgeon::arrays {

/// The array in the bytes of a .npy file.
Tensor parse_npy(std::string_view bytes);
/// The reverse.
std::string npy_bytes(const Tensor& tensor);

/// Errors name the file.
std::string read_array_file(const std::filesystem::path& path);

/// `size` bytes from `offset` on; throws if the file ends before they do.
std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size);

/// The little-endian number of `size` bytes at `offset`.
std::uint64_t number_at(std::string_view bytes, std::uint64_t offset, std::size_t size);

/// Runs `action`, adding the file to what it throws.
template <class Action>
auto about_file(const std::filesystem::path& path, const Action& action) {
  try {
    return action();
  } catch (Error& error) {
    error.at(path.string());
    throw;
  }
}

inline Error malformed(std::string cause) { return {ErrorCode::invalid_file, std::move(cause)}; }

}  // namespace onnx_surgeon::arrays
