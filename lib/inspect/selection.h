#pragma once

#include "onnx_surgeon/inspect.h"

namespace onnx_surgeon {

/// Throws if one of the nodes is another model's.
void require_own(const Model& model, const std::vector<Node>& nodes);

}  // namespace onnx_surgeon
