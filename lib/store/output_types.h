#pragma once

#include <functional>
#include <memory>

#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::detail {

/// Gives the encoder types for undeclared outputs. Few models have any, so it starts on first use.
inline std::function<Type(Value)> output_types_of(const Model& model) {
  return [&model, facts = std::shared_ptr<Inference>()](Value output) mutable {
    if (!facts) facts = std::make_shared<Inference>(model);
    return facts->declarable_type(output);
  };
}

}  // namespace onnx_surgeon::detail
