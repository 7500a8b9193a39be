#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct RenameOptions {
  /// Names or globs. A name goes before a glob that fits it.
  std::vector<std::string> from{};
  /// One for each of `from`. After a glob, each * stands for what that * of the glob fits.
  std::vector<std::string> to{};
};

/// Renames values, in subgraphs too, or nodes where no value has the name. All change at once, so
/// two can swap their names.
ONNX_SURGEON_API Report rename(Model& model, const RenameOptions& options);

}  // namespace onnx_surgeon
