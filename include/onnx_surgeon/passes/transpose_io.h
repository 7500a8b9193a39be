#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct TransposeIoOptions {
  /// "nhwc" or "nchw".
  std::string to{};
  /// Names or globs. With neither inputs nor outputs, the input that takes a picture is meant.
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
};

/// Moves the channel axis of inputs and outputs of rank 4, which keep their names.
ONNX_SURGEON_API Report transpose_io(Model& model, const TransposeIoOptions& options);

}  // namespace onnx_surgeon
