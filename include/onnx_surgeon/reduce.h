#pragma once

// Shrinking a model for as long as something keeps failing on it. docs/reduce.md has the steps.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/samples.h"

namespace onnx_surgeon {

/// Whether the failure shows on this model, which may be fed these inputs. Both change after the
/// call, so clone what must last. What it throws ends the reduction and passes on.
using FailureTest = std::function<bool(const Model& model, const NamedTensors& inputs)>;

/// A model that fails.
struct Reduction {
  Model model{};
  /// What its inputs held in the original.
  NamedTensors inputs{};
  /// Its nodes other than Constant, in every graph.
  std::size_t nodes = 0;
  /// How often the test has been called.
  std::size_t runs = 0;
  /// What weakens the result, in printable words.
  std::vector<std::string> warnings{};
};

struct ReduceOptions {
  /// The original's inputs: given, or seeded.
  SampleOptions samples{};
  /// Feeds every cut with a constant, and never with a new input.
  bool constants = false;
  /// Takes the values at cuts from ONNX Runtime. Without it, or where that fails, they are made up.
  bool run = true;
  /// Called with the original once it is known to fail, and then after each step that is kept.
  std::function<void(const Reduction& best, std::string_view step)> progress{};
};

/// A part of `model` that still fails, and from which no single node can be taken. If `model`
/// passes `check`, so does all that `fails` is given. Throws `unsupported` if `model` does not
/// fail, or if trivial models do too.
ONNX_SURGEON_API Reduction reduce(const Model& model, const FailureTest& fails,
                                  const ReduceOptions& options = {});

}  // namespace onnx_surgeon
