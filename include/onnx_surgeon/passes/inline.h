#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct InlineOptions {
  /// Names or globs of functions whose calls stay.
  std::vector<std::string> keep{};
};

/// Replaces each call of a local function with its body, and removes the functions.
ONNX_SURGEON_API Report inline_functions(Model& model, const InlineOptions& options = {});

}  // namespace onnx_surgeon
