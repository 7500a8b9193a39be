#pragma once

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct InferShapesOptions {
  /// Take axes of the inputs that have one name to have one size.
  bool trust_dim_names = false;
};

/// Declares the inferred type of every value, correcting wrong declarations. Throws, naming the
/// node, if the shapes do not fit together.
ONNX_SURGEON_API Report infer_shapes(Model& model, const InferShapesOptions& options = {});

}  // namespace onnx_surgeon
