#pragma once

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct ToposortOptions {};

/// Puts every producer before its readers, and otherwise keeps the order.
ONNX_SURGEON_API Report toposort(Model& model, const ToposortOptions& options = {});

}  // namespace onnx_surgeon
