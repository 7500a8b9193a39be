#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

/// All but `skip` are those of FoldConstantsOptions.
struct SimplifyOptions {
  bool freeze_initializers = false;
  std::string max_growth = "auto";
  bool use_runtime = false;
  bool explain = false;
  /// Rules to switch off; docs/simplify.md lists them.
  std::vector<std::string> skip{};
  bool trust_dim_names = false;
};

/// Folds constants and applies every built-in rule. It keeps the interface and the opset, and
/// writes standard operators only.
ONNX_SURGEON_API Report simplify(Model& model, const SimplifyOptions& options = {});

}  // namespace onnx_surgeon
