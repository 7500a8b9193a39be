// LayerNormalization and its kin. "Simplified" ones do not subtract the mean, and "Skip" ones first
// add a residual and a bias.

#include "contrib.h"
#include "onnx_surgeon/normalization.h"
#include "onnx_surgeon/shapes.h"

namespace onnx_surgeon::contrib {
namespace {

bool centres(const Node& node) { return node.op_type().find("Simplified") == std::string::npos; }

/// How many axes, from the last, the node normalises.
std::optional<std::int64_t> normalized_axes(const Node& node, const Inference& facts) {
  const std::int64_t axis = node.int_attribute("axis", -1);
  const std::size_t rank = facts.type(node.input(0)).rank().value_or(axis == -1 ? 1 : 0);
  const auto first = normalize_axis(axis, rank);
  return first ? std::optional(static_cast<std::int64_t>(rank - *first)) : std::nullopt;
}

Type statistic_type(const Type& input, std::optional<std::int64_t> axes, DataType dtype) {
  std::optional<Shape> shape = axes ? input.shape() : std::nullopt;
  if (shape && std::ssize(*shape) >= *axes) std::fill(shape->end() - *axes, shape->end(), 1);
  return {dtype, std::move(shape)};
}

DataType stash_type(const Node& node) {
  return static_cast<DataType>(node.int_attribute("stash_type", 1));
}

/// The result, the mean and the inverse deviation. The last two are null unless `with_statistics`.
std::vector<Value> write_normalization(Writer& w, const Normalization& how, Value scale, Value bias,
                                       bool with_statistics) {
  if (!with_statistics) return {normalize(w.builder(), how, scale, bias), {}, {}};
  const Standardized made = standardize(w.builder(), how);
  return {w.plus(w.mul(made.result, scale), bias), w.converted(made.mean, stash_type(w.node)),
          w.converted(w.op("Reciprocal", {made.deviation}), stash_type(w.node))};
}

std::vector<Type> layer_norm_types(const Node& node, const Inference& facts) {
  const Type& x = facts.type(node.input(0));
  const Type statistic = statistic_type(x, normalized_axes(node, facts), stash_type(node));
  return {Type(facts.dtype(node.input(1)), x.shape()), statistic, statistic};
}

std::vector<Value> write_layer_norm(Writer& w) {
  const Node& node = w.node;
  w.require_form({0, 1}, centres(node) ? 3 : 2, {"axis", "epsilon", "stash_type"});
  const auto axes = normalized_axes(node, w.facts);
  if (!axes) refuse("its axis is not known to be one of its input's");
  // The result has the scale's type, which need not be the input's.
  const DataType given = w.float_type(node.input(0), "input");
  const DataType wanted = w.float_type(node.input(1), "scale");
  const DataType dtype = bit_width(given) > bit_width(wanted) ? given : wanted;
  const Normalization how{w.converted(node.input(0), dtype), dtype, *axes,
                          node.float_attribute("epsilon", 1e-5F), centres(node)};
  const Value scale = w.converted(node.input(1), dtype);
  const Value bias = w.converted(node.input(2), dtype);
  auto results = write_normalization(w, how, scale, bias, w.is_read(1) || w.is_read(2));
  results[0] = w.converted(results[0], wanted);
  if (!how.centres) results.erase(results.begin() + 1);
  return results;
}

std::optional<BatchAxes> layer_norm_batch(const Node& node, const Inference& facts,
                                          std::size_t axis) {
  const auto axes = normalized_axes(node, facts);
  const std::size_t rank = facts.type(node.input(0)).rank().value_or(0);
  if (!axes || axis + static_cast<std::size_t>(*axes) >= rank) return std::nullopt;
  return batch_before_last_axis(node, facts, axis);
}

std::vector<Type> skip_norm_types(const Node& node, const Inference& facts) {
  const Type& x = facts.type(node.input(0));
  const Type statistic = statistic_type(x, 1, DataType::float32);
  return {x, statistic, statistic, x};
}

std::vector<Value> write_skip_norm(Writer& w) {
  const Node& node = w.node;
  const std::size_t bias_input = centres(node) ? 4 : 3;
  w.require_form({0, 1, 2}, bias_input + 1, {"epsilon"});
  const Value sum = w.add(w.plus(node.input(0), node.input(bias_input)), node.input(1));
  const Normalization how{sum, w.float_type(node.input(0), "input"), 1,
                          node.float_attribute("epsilon", 1e-12F), centres(node)};
  auto results = write_normalization(w, how, node.input(2), how.centres ? node.input(3) : Value(),
                                     w.is_read(1) || w.is_read(2));
  results.push_back(sum);
  return results;
}

std::optional<BatchAxes> skip_norm_batch(const Node& node, const Inference& facts,
                                         std::size_t axis) {
  auto axes = batch_before_last_axis(node, facts, axis);
  const auto rank = facts.type(node.input(0)).rank();
  const auto skip_rank = facts.type(node.input(1)).rank();
  if (!axes || !skip_rank || skip_rank > rank) return std::nullopt;
  // The residual may lack the first axis.
  const std::size_t lacking = *rank - *skip_rank;
  if (axis >= lacking) axes->inputs.emplace_back(axis - lacking);
  return axes;
}

}  // namespace

void add_normalizations(Registry& registry) {
  for (const std::string name : {"LayerNormalization", "SimplifiedLayerNormalization"}) {
    CustomOperator plain = contrib_operator(name, first_opset_with_range, write_layer_norm);
    plain.domain = "";
    plain.infer = layer_norm_types;
    plain.traits = {Trait::normalizes | Trait::inexact};
    plain.batch_axes = layer_norm_batch;
    // The statistics stay float32 whatever the input is.
    plain.takes_float16 = [](const Node& node) { return !node.output(1) && !node.output(2); };

    CustomOperator skip = contrib_operator("Skip" + name, first_opset_with_range, write_skip_norm);
    skip.infer = skip_norm_types;
    skip.traits = {Trait::keeps_type | Trait::normalizes | Trait::inexact};
    skip.batch_axes = skip_norm_batch;
    skip.takes_float16 = plain.takes_float16;

    registry.add_operator(std::move(plain));
    registry.add_operator(std::move(skip));
  }
}

}  // namespace onnx_surgeon::contrib
