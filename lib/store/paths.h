#pragma once

#include <filesystem>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon::detail {

bool is_text_path(const std::filesystem::path& path);

/// OUT.data, or OUT.1.data and so on if a file has that name: some model may still use it.
std::filesystem::path unused_data_path(const std::filesystem::path& target);

/// The data files of the model now at `target` that nothing will need once `model` replaces it:
/// those that are named after it, and that no other input of `model` uses.
std::vector<std::filesystem::path> obsolete_data_files(const Model& model,
                                                       const std::filesystem::path& target);

}  // namespace onnx_surgeon::detail
