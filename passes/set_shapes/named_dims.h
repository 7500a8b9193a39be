#pragma once

// Giving the symbols of a model sizes, or other names.

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon::resizing {

/// What NAME=N or NAME=OTHER sets NAME to.
Dim read_new_dim(const std::string& word);

/// Applies such words all at once, and returns whether any gave a size.
bool set_named_dims(Model& model, const std::vector<std::string>& words);

}  // namespace onnx_surgeon::resizing
