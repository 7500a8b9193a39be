#pragma once

// Whole files other than models. Errors name the file.

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>

#include "onnx_surgeon/export.h"

namespace onnx_surgeon {

/// Reads a file or a pipe. Throws `limit_exceeded` if it has more than `max_bytes`.
ONNX_SURGEON_API std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// Writes `parts` one after another. The file appears whole, or an old one stays as it was.
ONNX_SURGEON_API void write_file(const std::filesystem::path& path,
                                 std::initializer_list<std::span<const std::byte>> parts);

}  // namespace onnx_surgeon
