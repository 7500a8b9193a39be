#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

namespace detail {
class Engine;
}

struct InferenceOptions {
  /// Take axes of the inputs that have one name to have one size, which no runtime checks.
  bool trust_dim_names = false;
};

/// What is certain about a model's values. It believes the main graph's input types and the
/// weights, and no other declared shape. Answers are worked out on demand, for new nodes too, and
/// remembered: after an edit that changes what an existing value holds, start a new Inference.
class ONNX_SURGEON_API Inference {
 public:
  explicit Inference(const Model& model);
  Inference(const Model& model, const InferenceOptions& options);

  /// Every dimension is a number or a symbol, made up if need be, so equal dimensions are equal at
  /// run time. The rank or the whole type may be unknown, as it is for a null value.
  const Type& type(Value value) const;
  DataType dtype(Value value) const { return type(value).dtype(); }
  const std::optional<Shape>& shape(Value value) const { return type(value).shape(); }
  /// The type to write into a model: `type` under the inputs' own names, its gaps filled from the
  /// declared type where the two do not contradict each other.
  Type declarable_type(Value value) const;

  /// `value.constant()`, or a small result that follows from constants and known shapes.
  std::optional<Tensor> constant(Value value) const;
  /// The elements of a short integer tensor that is computed from shapes, as numbers and symbols.
  std::optional<std::vector<Dim>> elements(Value value) const;
  /// Whether a symbol or number is certain not to be negative.
  bool is_non_negative(const Dim& dim) const;
  /// Whether a size may be 0, as any open size of an input may.
  bool may_vanish(const Dim& dim) const;
  /// The product or sum of dimensions, as a number or symbol that can be compared with others.
  Dim product(const std::vector<Dim>& dims) const;
  Dim sum(const Dim& a, const Dim& b) const;

  /// An integer list that is an attribute or an input, by the names that `Builder::node` lists.
  /// It is empty if the node omits it, and nullopt if it is not constant.
  std::optional<Ints> ints(const Node& node, std::string_view name) const;

  /// The branch that an If is certain to take. Null if either may run, or the node is no If.
  const Graph* taken_branch(const Node& node) const;

  /// Why `node` cannot run on its inputs, if inference found that it cannot.
  std::optional<std::string> fault(const Node& node) const;

 private:
  friend struct detail::Access;
  explicit Inference(detail::Engine& borrowed);

  std::shared_ptr<detail::Engine> engine_;
};

}  // namespace onnx_surgeon
