#pragma once

#include <string>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct FoldConstantsOptions {
  /// Treat the inputs that have a default as constants, and take them off the interface.
  bool freeze_initializers = false;
  /// How much the weights may grow in all: "0", "500KB", "2MB" or "10%". "auto" is 5%, and at least
  /// 64 KiB.
  std::string max_growth = "auto";
  /// Hand ONNX Runtime what has no native kernel.
  bool use_runtime = false;
  /// Note why each node that might have gone has stayed.
  bool explain = false;
  /// Take axes of the inputs that have one name to have one size.
  bool trust_dim_names = false;
};

/// Replaces what can be computed ahead of time by its result, and a decided If by its branch.
ONNX_SURGEON_API Report fold_constants(Model& model, const FoldConstantsOptions& options = {});

}  // namespace onnx_surgeon
