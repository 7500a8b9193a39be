#pragma once

#include "head.h"

namespace onnx_surgeon::nms {

/// The thresholds, the limit and the background class of an NMS node and of the nodes after it.
OldSettings settings_of(const Node& nms, const Head& head, const ConcreteFacts& concrete);

/// The options, with what they leave unset taken from the replaced NMS, or else the defaults.
/// Throws if that NMS has a setting that is neither fixed nor given.
Parameters parameters_for(const Head& head, const AddNmsOptions& options, Report& report);

}  // namespace onnx_surgeon::nms
