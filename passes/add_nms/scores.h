#pragma once

// Whether columns are scores. The graph says it where it can, and the options say the rest.

#include "head.h"

namespace onnx_surgeon::nms {

/// The columns from `first` up to `end` along `axis`.
struct ScoreColumns {
  Value tensor;
  std::size_t axis = 2;
  std::int64_t first = 0;
  std::int64_t end = 1;
  /// The kind of model says that they are probabilities, for where the graph cannot be followed.
  bool are_vouched_for = false;
};

/// Returns whether they are logits. Throws if a column is no score, if their activation is neither
/// shown nor given, or if --score-activation contradicts the graph.
bool read_scores(const HeadContext& context, const ScoreColumns& scores);

}  // namespace onnx_surgeon::nms
