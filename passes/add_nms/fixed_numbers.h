#pragma once

#include <optional>
#include <unordered_map>

#include "element.h"

namespace onnx_surgeon::nms {

/// The values that depend on no input, such as grids and strides, computed when first asked for.
class FixedNumbers {
 public:
  explicit FixedNumbers(const Inference& facts) : facts_(facts) {}

  /// Nullopt if it depends on an input, or cannot be computed.
  const std::optional<Tensor>& tensor(Value value, int depth = 0);
  std::optional<double> at(const Element& element);

 private:
  const Inference& facts_;
  std::unordered_map<Value, std::optional<Tensor>> known_;
};

}  // namespace onnx_surgeon::nms
