#pragma once

// What a model's values hold when it runs.

#include <optional>
#include <string>
#include <unordered_map>

#include "onnx_surgeon/samples.h"

namespace onnx_surgeon::reduction {

/// A model, and what it is fed.
struct Case {
  Model model{};
  NamedTensors inputs{};
  /// Why some values are not real; empty if all are.
  std::string made_up{};
};

struct Contents {
  /// A value that is neither computed nor of a known type is missing.
  std::unordered_map<Value, Tensor> tensors{};
  /// Why some are made up; empty if none is.
  std::string made_up{};
};

/// Whether the type may stand in a model's interface: a tensor needs its element type and rank.
bool is_complete(const Type& type);

/// A copy of `model`, with inputs on which it runs if any are found.
Case first_case(const Model& model, const SampleOptions& options, bool run);

/// The inputs that the model still has.
NamedTensors needed_inputs(const Case& subject);

/// Gives the model's inputs the sizes of what they are fed.
void fix_input_sizes(const Case& subject);

/// Whether ONNX Runtime runs the whole of it.
bool runs(const Case& subject);

/// The contents of values of one graph; in a body, on its first iteration. Only the nodes that they
/// depend on are run, and the model is left as it was.
Contents contents_of(Case& subject, const std::vector<Value>& values, bool run);

}  // namespace onnx_surgeon::reduction
