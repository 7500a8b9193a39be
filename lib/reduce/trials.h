#pragma once

// Trying an edit, and keeping it if the model still fails.

#include <optional>
#include <unordered_set>

#include "onnx_surgeon/reduce.h"
#include "reduce/values.h"

namespace onnx_surgeon::reduction {

/// Nodes other than Constant, in every graph.
std::size_t count_nodes(const Model& model);

struct Edit {
  /// For the user, as "cut the end off".
  std::string_view step;
  /// Returns false if it cannot be made.
  std::function<bool(Case&)> apply;
  /// Whether the nodes that stay may get other values than they had, and so may no longer run.
  bool changes_values = false;
};

class Trials {
 public:
  /// Throws unless `model` fails and a trivial one does not.
  Trials(const Model& model, const FailureTest& fails, const ReduceOptions& options);

  /// The smallest that is known to fail. An edit that is not kept leaves its handles valid.
  const Model& model() const { return best_.model; }
  /// Returns whether the edit is kept. No model is tested twice, and no invalid one at all.
  bool attempt(const Edit& edit);
  /// How many have been kept.
  std::size_t kept() const { return kept_; }
  Reduction result() const;

 private:
  bool test(const Model& model, const NamedTensors& inputs);
  bool fails_on_anything();
  /// Makes the edit, and returns whether the model is now worth testing.
  bool make_candidate(const Edit& edit);

  const FailureTest* fails_;
  const ReduceOptions* options_;
  Case best_;
  bool is_valid_;
  /// Whether ONNX Runtime runs `best_`, once that has been asked.
  std::optional<bool> is_runnable_;
  std::unordered_set<std::size_t> tried_;
  /// The first error that an edit has met.
  std::string obstacle_;
  std::size_t runs_ = 0;
  std::size_t kept_ = 0;
};

}  // namespace onnx_surgeon::reduction
