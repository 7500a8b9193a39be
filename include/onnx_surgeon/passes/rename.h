#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct RenameOptions {
  std::vector<std::string> from{};
  /// One for each of `from`.
  std::vector<std::string> to{};
};

/// Renames values, in subgraphs too, or nodes where no value has the name. All change at once, so
/// two can swap their names.
ONNX_SURGEON_API Report rename(Model& model, const RenameOptions& options);

}  // namespace onnx_surgeon
