#pragma once

// What a model says about itself to people, which no result depends on.

#include <cstddef>
#include <functional>
#include <string>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

struct RemovedDocumentation {
  std::size_t doc_strings = 0;
  std::size_t properties = 0;
  /// Of their text.
  std::size_t bytes = 0;
};

/// Removes every doc string, and the properties of graphs, functions, nodes, values and tensors
/// whose keys it is not told to keep. The model's own properties stay. Unlike `set_metadata`, this
/// reaches tensors, attributes, and values that a file declares twice.
ONNX_SURGEON_API RemovedDocumentation
remove_documentation(Model& model, const std::function<bool(const std::string& key)>& keeps);

}  // namespace onnx_surgeon
