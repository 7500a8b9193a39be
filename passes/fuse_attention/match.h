#pragma once

// Recognising attention. Nothing here changes the graph.

#include <optional>
#include <string>
#include <vector>

#include "views.h"

namespace onnx_surgeon::attention {

/// One thing that is done to the scores on their way to the Softmax.
struct ScoreStep {
  enum class Kind {
    /// By `number`.
    scale,
    multiply,
    divide,
    add,
    subtract,
    /// Max(scores, `operand`).
    clamp,
    /// Where(`operand`, scores, `fill`) and Where(`operand`, `fill`, scores).
    keep_where,
    drop_where,
    tanh,
  };
  Kind kind = Kind::scale;
  Value operand{};
  Value fill{};
  double number = 1;
  /// The masked probabilities are set to zero afterwards, so `fill` is as good as minus infinity.
  bool is_zeroed = false;
  /// The shape of the scores there.
  Shape shape{};
};

/// `mixing`(Softmax(`steps`(`scoring`))). Its operands are queries times transposed keys, and
/// probabilities times values.
struct Candidate {
  Node softmax;
  Product scoring{};
  std::vector<ScoreStep> steps{};
  Product mixing{};
  /// NaNs among the probabilities are replaced by zeros.
  bool guards_nans = false;
  /// The shape of each Reshape's result between the products.
  std::vector<Shape> regroupings{};
  /// Shape nodes that read the scores or probabilities.
  std::vector<Node> shape_readers{};
  /// Why it cannot be fused; empty if nothing is known against it.
  std::string obstacle{};
};

/// The attention that ends in `node`, if a Softmax's result goes into it as a matrix product.
std::optional<Candidate> find_candidate(const Node& node, Sizes& sizes);

}  // namespace onnx_surgeon::attention
