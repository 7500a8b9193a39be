#pragma once

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct SetOpsetOptions {
  /// The version of ONNX's own operator set, 7 or later.
  int version = 0;
  /// Never lower the IR version.
  bool keep_ir_version = false;
};

/// Rewrites the nodes, in subgraphs and functions too, so that they mean the same in another
/// opset. Throws `unsupported`, naming the node, if that opset cannot say what a node does.
/// The IR version becomes that of the opset, unless something in the model needs a newer one.
ONNX_SURGEON_API Report set_opset(Model& model, const SetOpsetOptions& options);

}  // namespace onnx_surgeon
