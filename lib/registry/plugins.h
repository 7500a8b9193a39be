#pragma once

#include <filesystem>
#include <vector>

#include "onnx_surgeon/registry.h"

namespace onnx_surgeon::detail {

/// Loads a plugin for good, and checks that it was built for this library.
const PluginEntry& open_plugin(const std::filesystem::path& path);

/// The plugins in the folder onnx-surgeon/ beside this library, sorted.
std::vector<std::filesystem::path> bundled_plugins();

}  // namespace onnx_surgeon::detail
