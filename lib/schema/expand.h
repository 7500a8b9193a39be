#pragma once

#include "onnx_surgeon/operators.h"

namespace onnx_surgeon::detail {

/// `expand`, for a function that is already found, which may belong to any model.
std::optional<std::vector<Value>> expand_function(const Function& function, const Node& call,
                                                  Builder& build, const std::vector<Value>& inputs);

}  // namespace onnx_surgeon::detail
