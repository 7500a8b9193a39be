#pragma once

#include "onnx_surgeon/io.h"

namespace onnx_surgeon::detail {

/// `save`, which calls `when_written` once the files are whole and before they take their names. If
/// that throws, none does. Errors do not name the path.
SavedFiles save_to_path(const Model& model, const std::filesystem::path& path,
                        const SaveOptions& options, const std::function<void()>& when_written);

}  // namespace onnx_surgeon::detail
