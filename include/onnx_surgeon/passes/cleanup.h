#pragma once

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct CleanupOptions {
  /// Also remove the model's inputs that nothing reads.
  bool drop_unused_inputs = false;
};

/// Removes the nodes, weights and functions that no output depends on, inside subgraphs too.
ONNX_SURGEON_API Report cleanup(Model& model, const CleanupOptions& options = {});

}  // namespace onnx_surgeon
