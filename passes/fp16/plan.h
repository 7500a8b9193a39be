#pragma once

#include <unordered_set>
#include <vector>

#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/passes/fp16.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::mixed_precision {

/// What will be float16, decided before anything changes.
struct Plan {
  /// Every float32 tensor in the main graph and its subgraphs, and the same as a set.
  std::vector<Value> floats{};
  std::unordered_set<Value> is_float{};
  std::unordered_set<Value> was_half{};
  /// The nodes that will compute in float16. Those with subgraphs pass it in and out of them.
  std::unordered_set<Node> nodes{};
  /// The values that must stay float32, even as inputs or outputs of the model.
  std::unordered_set<Value> precise{};
  Remarks notes{};
  Remarks warnings{};
};

Plan make_plan(const Model& model, const Fp16Options& options);

/// Whether an input stays float32 though its node computes in float16, as Resize's scales do.
bool must_stay_exact(const Node& node, std::size_t input);

/// A weight, an input's default or a Constant's result.
std::optional<Tensor> stored_tensor(Value value);

/// Whether the options ask for this node to stay float32.
bool is_kept(const Node& node, const Fp16Options& options);

}  // namespace onnx_surgeon::mixed_precision
