#pragma once

#include <utility>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon::resizing {

using InputShapes = std::vector<std::pair<Value, Shape>>;

/// Gives inputs new shapes, and takes from every other declared type what may no longer be true.
void reshape_inputs(Model& model, const InputShapes& shapes);

/// Throws if the input has a default of another shape.
void require_default_fits(Value input, const Shape& shape);

struct BatchedInput {
  Value value;
  std::size_t axis = 0;
};

/// The inputs that share the batch of the first, which comes first.
std::vector<BatchedInput> batched_inputs(const Graph& graph, Report& report);

/// Sets their batch axis to `size`, and rewrites the constants that held the old one.
void set_batch(Model& model, const std::vector<BatchedInput>& inputs, const Dim& size, bool force,
               Report& report);

/// Throws, naming the node, unless the model can take `shapes` in place of the fixed sizes that its
/// inputs have now. The model is not changed.
void require_no_built_in_size(const Model& model, const InputShapes& shapes, Report& report);

/// Keeps what Ultralytics' exporter recorded of the picture true, now that it is no longer `old`.
void update_export_metadata(Model& model, const Type& old, const Type& picture);

/// Throws if an input is a frame whose preprocessing would be wrong for its new shape.
void require_same_frames(const InputShapes& shapes);

}  // namespace onnx_surgeon::resizing
