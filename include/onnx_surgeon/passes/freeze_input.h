#pragma once

#include <string>
#include <utility>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct FreezeInputOptions {
  /// Each is NAME=1,1 or NAME=FILE.npy. One number fills an input of fixed shape.
  std::vector<std::string> values{};
  /// The same from memory.
  std::vector<std::pair<std::string, Tensor>> tensors{};
};

/// Turns inputs into constants. Throws if a value does not fit its input; nothing is cast.
ONNX_SURGEON_API Report freeze_input(Model& model, const FreezeInputOptions& options);

}  // namespace onnx_surgeon
