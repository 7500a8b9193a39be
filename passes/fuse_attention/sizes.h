#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>

#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::attention {

/// Shapes, given that nothing is empty. Inference loses track of a size at many a Reshape, as a
/// computed 0 would copy another size; but ONNX Runtime's Attention takes no empty tensor anyway.
class Sizes {
 public:
  explicit Sizes(const Inference& facts) : facts_(&facts) {}

  const Inference& facts() const { return *facts_; }
  /// Notes what the sizes of a Reshape's result stand for. Call it on producers first.
  void learn(const Node& reshape);
  /// Notes what a size that inference has made up stands for.
  void note(const Dim& dim, const Dim& meaning);
  /// Notes that `result`, which is `source` broadcast against something, is no larger than that.
  void assume_not_enlarged(Value source, Value result);

  /// Empty if the rank is unknown.
  Shape of(Value value) const;
  bool has_rank(Value value) const { return facts_->shape(value).has_value(); }
  /// Whether the result of `node` has the last `count` sizes of its first input.
  bool keeps_last_axes(const Node& node, std::size_t count) const;

 private:
  Dim plain(Dim dim) const;
  std::optional<Dim> quotient(Shape whole, const Shape& others) const;

  const Inference* facts_;
  std::unordered_map<std::string, Dim> meanings_;
};

/// Whether a size is a number or follows from those of the inputs: inference has not made it up.
bool is_traced(const Dim& dim);

/// Whether the model shows that two sizes need not be equal.
bool can_differ(const Dim& a, const Dim& b);

}  // namespace onnx_surgeon::attention
