#pragma once

#include "ir/data.h"
#include "onnx_surgeon/limits.h"

namespace onnx_surgeon::detail {

/// To be called before anything that goes through every call of a local function, as inlining,
/// ONNX's checker and ONNX Runtime do.
inline void require_bounded_expansion(const Model& model) {
  if (!data_of(model).expands_too_far) return;
  throw Error(ErrorCode::limit_exceeded, "the model's functions expand to more than " +
                                             std::to_string(limits::expanded_nodes) + " nodes");
}

}  // namespace onnx_surgeon::detail
