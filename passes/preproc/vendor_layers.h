#pragma once

#include "onnx_surgeon/registry.h"

namespace onnx_surgeon::preprocessing {

/// Swish, HardSwish, Mish and LayerNorm, which MetaX's converter writes in its own domain.
void add_vendor_layers(Registry& registry);

}  // namespace onnx_surgeon::preprocessing
