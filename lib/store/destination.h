#pragma once

// What an output's path says about how it must be written.

#include <filesystem>

namespace onnx_surgeon::detail {

bool is_text_path(const std::filesystem::path& path);

/// Whether the path leads to an open descriptor, as /dev/stdout and /dev/fd/3 do.
bool names_descriptor(const std::filesystem::path& path);

/// Whether a file is mounted at the path, as in a container, so that no rename can replace it.
bool is_mount_point(const std::filesystem::path& path);

}  // namespace onnx_surgeon::detail
