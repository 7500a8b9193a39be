#pragma once

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct FuseAttentionOptions {
  /// Also write what TensorRT refuses: a soft cap, values with another head size than the keys,
  /// and `softmax_precision`.
  bool onnxruntime_only = false;
};

/// Writes ONNX's Attention operator for each Softmax between two matrix products, in the form that
/// ONNX Runtime and TensorRT both accept. It throws below opset 23.
///
/// A row whose keys are all masked can come out differently, and the report warns where one may.
/// Axes of the inputs that have one name are taken to have one size.
ONNX_SURGEON_API Report fuse_attention(Model& model, const FuseAttentionOptions& options = {});

}  // namespace onnx_surgeon
