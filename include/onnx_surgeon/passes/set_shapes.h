#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct SetShapesOptions {
  /// Each is NAME=1x3x640x640, as `parse_shape` reads it. NAME may be a glob, and a model's only
  /// input needs no NAME=.
  std::vector<std::string> shapes{};
  /// A number or a symbol for the batch axis, applied after `shapes`; empty leaves it alone.
  std::string batch{};
  /// Go on without proof that the model can take the new sizes.
  bool force = false;
  /// Each is NAME=N, which gives a symbol a size, or NAME=OTHER, which renames it. NAME may be a
  /// glob. They are applied all at once, before `shapes`.
  std::vector<std::string> dims{};
};

/// Changes the shapes of inputs, drops the annotations that this makes stale, and declares the
/// outputs anew. A new batch size also reaches the constants that hold the old one. Throws, naming
/// the node, if a node has an old size built in, cannot run on the new shapes, or might mix
/// samples.
ONNX_SURGEON_API Report set_shapes(Model& model, const SetShapesOptions& options);

}  // namespace onnx_surgeon
