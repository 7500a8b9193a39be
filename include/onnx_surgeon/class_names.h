#pragma once

// The names of a model's classes.

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

using ClassNames = std::map<std::int64_t, std::string>;

/// Those under the key "names", as a Python or JSON list or dictionary. Empty if there are none.
ONNX_SURGEON_API ClassNames class_names(const Metadata& metadata);

/// Stores them under that key, as a Python dictionary, in place of any others.
ONNX_SURGEON_API void set_class_names(Model& model, const ClassNames& names);

/// From YAML or JSON, under the key "names", "label_list" or "id2label"; or one name a line.
ONNX_SURGEON_API ClassNames load_class_names(const std::filesystem::path& path);

}  // namespace onnx_surgeon
