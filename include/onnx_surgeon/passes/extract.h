#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

/// Each name may be a glob, unless a value has that very name.
struct ExtractOptions {
  /// The values at which the part starts; with none, the model's inputs that it needs.
  std::vector<std::string> inputs{};
  /// The values at which it ends; with none, the model's outputs.
  std::vector<std::string> outputs{};
  /// Further values to expose.
  std::vector<std::string> add_outputs{};
  /// Each is NAME=float32[1,3,N], for a new input or output whose type cannot be inferred.
  std::vector<std::string> types{};
  /// Whatever else the part needs becomes an input too, after `inputs`.
  bool add_inputs = false;
  /// As in `InferenceOptions`: a size may then be read from any input that has its name.
  bool trust_dim_names = false;
};

/// Cuts a part out of the main graph. Throws, naming it, if the part needs an input that is not in
/// `inputs` and may not be added. With `add_outputs` alone, nothing is removed.
ONNX_SURGEON_API Report extract(Model& model, const ExtractOptions& options);

/// The values that names and globs stand for, each once. A glob fits what nodes compute: first the
/// graph's outputs in their order, and no constants. Throws if one stands for nothing.
ONNX_SURGEON_API std::vector<Value> find_cut_points(Graph& graph,
                                                    const std::vector<std::string>& patterns);

}  // namespace onnx_surgeon
