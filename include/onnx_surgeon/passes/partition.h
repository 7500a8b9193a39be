#pragma once

#include <filesystem>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct PartitionOptions {
  /// The name of a built-in target, such as "bnns", or a YAML file as docs/targets.md describes.
  std::filesystem::path target{};
  /// Give the reason for every node that stays out, instead of grouping them.
  bool explain = false;
};

/// Moves what an accelerator supports into local functions in its domain.
ONNX_SURGEON_API Report partition(Model& model, const PartitionOptions& options);

}  // namespace onnx_surgeon
