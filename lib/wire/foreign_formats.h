#pragma once

// Telling what a file is when it is not a model.

#include <optional>
#include <string_view>

#include "onnx_surgeon/error.h"

namespace onnx_surgeon::detail {

/// An error that names the kind of file and what to do, if the bytes are of a kind that we know.
std::optional<Error> identify_foreign_file(std::string_view bytes, std::string_view extension);

bool is_lfs_pointer(std::string_view bytes);
Error lfs_pointer_error();

}  // namespace onnx_surgeon::detail
