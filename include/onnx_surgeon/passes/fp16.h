#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct Fp16Options {
  /// Inputs and outputs stay float32.
  bool keep_io = false;
  /// Operator types that stay float32.
  std::vector<std::string> keep_ops{};
  /// Names or globs of nodes that stay float32. A node also answers to its outputs' names.
  std::vector<std::string> keep_nodes{};
};

/// Converts float32 weights and arithmetic to float16, with Casts around what must stay: operators
/// that lack float16, arithmetic on sizes and indices, and the readers of weights that are out of
/// range. Local functions are inlined first, since their bodies have no types of their own.
ONNX_SURGEON_API Report fp16(Model& model, const Fp16Options& options = {});

}  // namespace onnx_surgeon
