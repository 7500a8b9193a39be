#pragma once

#include <unordered_map>

#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::detail {

/// Where the elements of the model's inputs go. Answers are remembered.
class DataFlow {
 public:
  enum class Kind {
    any,
    /// Floating-point inputs and what layers compute, until indices are chosen from them.
    floats,
  };

  DataFlow(const Inference& facts, Kind kind) : facts_(facts), kind_(kind) {}

  bool reaches(Value value);
  /// Whether the data decides the size of the node's result.
  bool sets_size_of(const Node& node);

 private:
  /// The answer, if it does not depend on the producer's inputs.
  std::optional<bool> at_source(Value value) const;

  const Inference& facts_;
  Kind kind_;
  std::unordered_map<Value, bool> known_;
};

}  // namespace onnx_surgeon::detail
