#pragma once

// The repairs that suit any operator. Those for particular ones are in repairs/.

#include <vector>

#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/target_judge.h"
#include "repairs/repairs.h"

namespace onnx_surgeon::mending {

/// Omitting outputs, and storing or folding constants. `current` must outlive them, and hold what
/// the target has against the node that they are offered.
std::vector<repairs::Repair> light_repairs(const Violations& current);

/// Every way in which the plugin can lower nodes of this qualified type.
std::vector<repairs::Repair> lowerings_of(const std::string& type, const CustomOperator& custom);

repairs::Repair writing_out();

}  // namespace onnx_surgeon::mending
