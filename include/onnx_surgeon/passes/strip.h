#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct StripOptions {
  /// Keys or globs of the metadata to keep.
  std::vector<std::string> keep{};
};

/// Removes every doc string, and the metadata of everything but the model itself.
ONNX_SURGEON_API Report strip(Model& model, const StripOptions& options = {});

}  // namespace onnx_surgeon
