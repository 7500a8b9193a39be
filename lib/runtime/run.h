#pragma once

#include <string_view>

#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon::runtime {

/// Whether the model has an operator that a plugin can lower.
bool needs_lowering(const Model& model);

/// A copy of the model in which plugins' operators are written as standard ones.
Model runnable_copy(const Model& model);

/// Throws, saying what the input needs and what it got, unless `given` fits its declared type.
void require_fit(const Value& input, const Type& given);

/// Throws unless `inputs` feeds every required input of `graph` once, and fits.
void require_inputs(const Graph& graph, const NamedTensors& inputs);

/// Null if there is none of that name.
const Tensor* find_named(const NamedTensors& tensors, std::string_view name);

}  // namespace onnx_surgeon::runtime
