#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct LowerOptions {
  /// The operators to lower, as types or globs, with or without "domain::". Empty means all.
  std::vector<std::string> ops{};
};

/// Replaces every node that a plugin can lower (see `CustomOperator`) with standard operators,
/// raising the opset only if that needs it. Other custom nodes draw a warning, or an `unsupported`
/// error if there was nothing else to lower. A model in standard ONNX stays as it is. Each of
/// `ops` must match a node that can be lowered.
ONNX_SURGEON_API Report lower(Model& model, const LowerOptions& options = {});

}  // namespace onnx_surgeon
