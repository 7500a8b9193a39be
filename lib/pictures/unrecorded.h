#pragma once

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon {

/// Nodes between a uint8 input and the network's first layer that may be preprocessing; null where
/// there is none. They are a reason to ask, and are never read for an answer.
struct UnrecordedSteps {
  Node reorders{};
  Node unpacks{};
  Node crops{};
  Node resizes{};
};

UnrecordedSteps find_unrecorded_steps(const Value& input);

}  // namespace onnx_surgeon
