#include "vendor_layers.h"

#include <algorithm>
#include <utility>

#include "onnx_surgeon/normalization.h"
#include "onnx_surgeon/shapes.h"
#include "onnx_surgeon/version.h"
#include "steps.h"

namespace onnx_surgeon::preprocessing {
namespace {

constexpr int first_opset_with_negative_axes = 11;

void require_form(const Node& node, std::size_t most_inputs,
                  std::initializer_list<std::string_view> attributes) {
  if (!node.input(0) || node.input_count() > most_inputs || node.output_count() != 1) {
    throw Error(ErrorCode::unsupported,
                "the vendor's has " + counted(most_inputs, "input") + " and one output");
  }
  for (const Attribute& attribute : node.attributes()) {
    if (std::ranges::count(attributes, attribute.name()) == 0)
      throw Error(ErrorCode::unsupported, "attribute " + quote(attribute.name()) + " is not known");
  }
}

CustomOperator vendor_layer(std::string type) {
  return {.op_type = std::move(type),
          .infer = [](const Node& node,
                      const Inference& facts) { return std::vector{facts.type(node.input(0))}; },
          .domain = domain};
}

/// x times a gate that follows from x.
CustomOperator gated(std::string type, Value (*gate)(Builder&, Value)) {
  CustomOperator custom = vendor_layer(std::move(type));
  custom.minimum_opset = [](const Node&, const Inference&) { return first_opset_that_broadcasts; };
  custom.lower = [gate](const Node& node, const Inference&, Builder& build) {
    require_form(node, 1, {});
    return std::vector{build.op("Mul", {node.input(0), gate(build, node.input(0))})};
  };
  custom.traits = {Trait::elementwise | Trait::keeps_type | Trait::inexact};
  return custom;
}

// The converter keeps only the first of the axes that it has seen reduced. So an axis before the
// last may mean that one alone or all from there on, and only the scale's shape can tell.
std::optional<std::int64_t> normalized_axes(const Node& node, const Inference& facts) {
  const std::int64_t axis = node.int_attribute("axis", -1);
  if (axis == -1) return 1;
  const auto& shape = facts.shape(node.input(0));
  const auto first = shape ? normalize_axis(axis, shape->size()) : std::nullopt;
  if (!first) return std::nullopt;
  const Shape tail(shape->begin() + static_cast<std::ptrdiff_t>(*first), shape->end());
  if (tail.size() > 1 && facts.shape(node.input(1)) != tail) return std::nullopt;
  return std::ssize(tail);
}

std::vector<Value> write_layer_norm(const Node& node, const Inference& facts, Builder& build) {
  require_form(node, 3, {"axis", "epsilon", "stash_type"});
  const DataType dtype = facts.dtype(node.input(0));
  if (!is_floating(dtype) || !node.input(1))
    throw Error(ErrorCode::unsupported, "it needs an input of a known float type, and a scale");
  const auto axes = normalized_axes(node, facts);
  if (!axes) {
    throw Error(ErrorCode::unsupported,
                "its axis is not known to be the last, and the shape of its scale does not say "
                "which axes it normalises");
  }
  const Normalization how{node.input(0), dtype, *axes, node.float_attribute("epsilon", 1e-5F)};
  return {normalize(build, how, node.input(1), node.input(2))};
}

std::optional<BatchAxes> layer_norm_batch(const Node& node, const Inference& facts,
                                          std::size_t axis) {
  const auto axes = normalized_axes(node, facts);
  const auto rank = facts.type(node.input(0)).rank();
  if (!axes || !rank || axis + static_cast<std::size_t>(*axes) >= *rank) return std::nullopt;
  return BatchAxes{{axis}, {axis}};
}

}  // namespace

void add_vendor_layers(Registry& registry) {
  registry.add_operator(
      gated("Swish", [](Builder& build, Value x) { return build.op("Sigmoid", {x}); }));
  registry.add_operator(gated("HardSwish", [](Builder& build, Value x) {
    return build.op("HardSigmoid", {x}, {{"alpha", 1.0 / 6}, {"beta", 0.5}});
  }));
  registry.add_operator(gated("Mish", [](Builder& build, Value x) {
    return build.op("Tanh", {build.op("Softplus", {x})});
  }));
  CustomOperator norm = vendor_layer("LayerNorm");
  norm.minimum_opset = [](const Node&, const Inference&) { return first_opset_with_negative_axes; };
  norm.lower = write_layer_norm;
  norm.traits = {Trait::keeps_type | Trait::normalizes | Trait::inexact};
  norm.batch_axes = layer_norm_batch;
  registry.add_operator(std::move(norm));
}

}  // namespace onnx_surgeon::preprocessing
