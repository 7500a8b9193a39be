#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon::cli {

using ClassNames = std::map<std::int64_t, std::string>;

/// From `file`, which is YAML, JSON or one name a line; without one, from the model's metadata.
ClassNames class_names(const Model& model, const std::string& file);

}  // namespace onnx_surgeon::cli
