#pragma once

// What a part of the main graph needs from the rest.

#include <vector>

#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::extracting {

struct Cut {
  /// With none, the part may use all of the model's inputs.
  std::vector<Value> inputs;
  std::vector<Value> outputs;
  bool may_add_inputs = false;
};

/// Where the part reads no more of a value than its shape, makes it read those sizes from values
/// that it has anyway. Returns the inputs to add, if it may add any: the model's own, and the
/// results of layers before the cut. What needs no layer, such as a mask, the part computes itself.
std::vector<Value> settle_needs(Graph& graph, const Inference& facts, const Cut& cut);

}  // namespace onnx_surgeon::extracting
