#pragma once

// Random valid models. A model is a row of motifs: a few nodes that some rule matches, or only just
// fails to. Each motif has a seed of its own, so leaving one out shrinks the model around the rest.

#include <functional>
#include <unordered_set>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/inference.h"
#include "random.h"

namespace onnx_surgeon::test {

/// The inputs' dynamic dimensions are named N, H and W.
Model random_model(std::uint64_t seed, const std::vector<std::uint64_t>& motifs);
std::vector<std::uint64_t> random_motifs(Random& random);

/// A model while it is made. Operands are small float32 tensors of known rank.
class Sketch : public Random {
 public:
  using Filter = std::function<bool(const Shape&)>;

  explicit Sketch(std::uint64_t seed);
  /// Adds a random motif, whose result becomes an operand.
  Value add_motif(std::uint64_t seed);
  Model finish();

  int opset() const { return model_.opset(); }
  Node node(NodeSpec spec);
  Value op(std::string op_type, std::vector<Value> inputs, Attributes attributes = {});
  /// With the operands in either order.
  Value commuted(std::string op_type, Value a, Value b);
  /// Fills a subgraph, whose outputs `fill` returns. It may use the operands around it.
  void fill_subgraph(Graph& graph, const std::function<std::vector<Value>()>& fill);
  int depth() const { return depth_; }

  /// A recent operand that `fits`; one that has rank 4 and fixed channels always exists, as does a
  /// matrix with fixed columns.
  Value operand(const Filter& fits);
  Value operand(std::size_t least_rank = 0);
  /// One that has elements at every size. On empty ones ONNX Runtime crashes in some layers.
  Value filled_operand(const Filter& fits);
  /// A graph input. Steps such as Floor take these, where a rewrite's rounding cannot tip them.
  Value exact_operand() { return pick(inputs_); }

  /// Empty where the rank is unknown.
  Shape shape(Value value) const { return facts_.shape(value).value_or(Shape()); }
  std::int64_t rank(Value value) const { return std::ssize(shape(value)); }
  /// The same axis, counted from either end.
  std::int64_t spelt(std::int64_t axis, std::int64_t rank) {
    return percent(30) ? axis - rank : axis;
  }

  /// As a weight, a Constant node, an input's default, an earlier equal one, or a computation.
  Value constant(const Tensor& tensor);
  Value ints(const Ints& values) { return constant(Tensor::of(values)); }
  Value index(std::int64_t value) { return constant(Tensor::of({}, Ints{value})); }
  Value scalar(double value) { return constant(Tensor::scalar(value, DataType::float32)); }
  /// Mostly the scalar, and otherwise a near miss: another number, or another rank.
  Value about(double value);
  Tensor uniform(const Ints& dims, double low, double high, DataType dtype = DataType::float32);
  /// Random numbers, positive ones, zeros or ones, or an earlier weight of these sizes.
  Value weight(const Ints& dims);
  Value positive_weight(const Ints& dims);
  /// A weight that broadcasts with `x`: one number, one for each index of an axis, or more.
  Value weight_beside(Value x);

 private:
  Value choose(const std::function<bool(Value)>& fits);
  bool is_operand(Value value) const;

  Model model_;
  Inference facts_;
  Builder build_;
  int depth_ = 0;
  std::vector<Value> inputs_;
  std::vector<Value> operands_;
  /// What the motif in hand has made so far.
  std::vector<Value> made_;
  std::vector<Value> exposed_;
  std::vector<Value> weights_;
  std::unordered_set<Value> may_be_empty_;
};

using Motif = Value (*)(Sketch&);
std::vector<Motif> layout_motifs();
std::vector<Motif> layer_motifs();
std::vector<Motif> dynamic_motifs();
std::vector<Motif> typed_motifs();
std::vector<Motif> transformer_motifs();
std::vector<Motif> movement_motifs();

/// A scale or shift by a constant.
Value affine_step(Sketch& s, Value x);
Value activation(Sketch& s, Value x);
Value random_transpose(Sketch& s, Value x);

}  // namespace onnx_surgeon::test
