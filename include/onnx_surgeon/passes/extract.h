#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct ExtractOptions {
  /// The values at which the part starts; with none, the model's inputs that it needs.
  std::vector<std::string> inputs{};
  /// The values at which it ends; with none, the model's outputs.
  std::vector<std::string> outputs{};
  /// Names or globs of further values to expose.
  std::vector<std::string> add_outputs{};
  /// Each is NAME=float32[1,3,N], for a new input or output whose type cannot be inferred.
  std::vector<std::string> types{};
};

/// Cuts a part out of the main graph. Throws, naming it, if the part needs an input that is not in
/// `inputs`. With `add_outputs` alone, nothing is removed.
ONNX_SURGEON_API Report extract(Model& model, const ExtractOptions& options);

}  // namespace onnx_surgeon
