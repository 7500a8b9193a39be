#pragma once

// The order of the repairs: functions, the opset, nodes, and last what the file says of itself.

#include <map>
#include <string>

#include "node_mending.h"

namespace onnx_surgeon::mending {

struct Mending {
  Report report{};
  Findings left{};
  History history{};
  /// What was done about findings that concern the whole model, or else why nothing was.
  std::map<Finding::Kind, std::string> done{};
  std::map<Finding::Kind, std::string> obstacles{};
  /// What was done to nodes that drew no objection, so that others could be mended.
  std::string detour{};
};

/// Leaves the model half mended if something is left.
Mending mend(Model& model, const Target& target, bool dequantize);

}  // namespace onnx_surgeon::mending
