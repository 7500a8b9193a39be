#pragma once

#include <utility>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon::batching {

using InputShapes = std::vector<std::pair<Value, Shape>>;

/// Gives inputs new shapes, and takes from every other declared type what may no longer be true.
void reshape_inputs(Model& model, const InputShapes& shapes);

/// Sets the batch axis of the inputs to `size`, and rewrites the constants that held the old one.
void set_batch(Model& model, const Dim& size, Report& report);

}  // namespace onnx_surgeon::batching
