// FusedConv, FusedGemm and FusedMatMul, which ONNX Runtime's optimiser leaves in a model it saves.

#include <algorithm>
#include <map>
#include <numeric>

#include "contrib.h"
#include "onnx_surgeon/version.h"
#include "onnx_surgeon/windows.h"

namespace onnx_surgeon::contrib {
namespace {

/// Those that may follow a layer, with their parameters in the order of `activation_params`.
const std::vector<std::string>& parameters_of(const std::string& activation) {
  static const std::map<std::string, std::vector<std::string>> known{
      {"Relu", {}},
      {"Tanh", {}},
      {"Sigmoid", {}},
      {"Softplus", {}},
      {"Softsign", {}},
      {"HardSwish", {}},
      {"Elu", {"alpha"}},
      {"LeakyRelu", {"alpha"}},
      {"Clip", {"min", "max"}},
      {"HardSigmoid", {"alpha", "beta"}},
      {"Selu", {"alpha", "gamma"}}};
  const auto found = known.find(activation);
  if (found == known.end()) refuse("activation " + quote(activation) + " is not supported");
  return found->second;
}

Value activated(Writer& w, Value x, const std::string& activation, const Attributes& parameters) {
  constexpr int first_opset_with_clip_inputs = 11;
  if (activation == "HardSwish")
    return w.mul(x, w.op("HardSigmoid", {x}, {{"alpha", 1.0 / 6}, {"beta", 0.5}}));
  if (activation != "Clip" || w.builder().opset() < first_opset_with_clip_inputs)
    return w.op(activation, {x}, parameters);
  if (parameters.size() != 2) refuse("its Clip lacks a bound");
  const DataType dtype = w.float_type(x, "input");
  return w.op("Clip", {x, w.real(parameters[0].as<float>(), dtype),
                       w.real(parameters[1].as<float>(), dtype)});
}

/// The node's attributes but those of its activation.
Attributes layer_attributes(const Node& node) {
  Attributes kept = node.attributes();
  std::erase_if(kept, [](const Attribute& each) { return each.name().starts_with("activation"); });
  return kept;
}

std::vector<Value> write_fused_conv(Writer& w) {
  const Node& node = w.node;
  w.require_form({0, 1}, 4,
                 {"activation", "activation_params", "auto_pad", "dilations", "group",
                  "kernel_shape", "pads", "strides"});
  std::vector inputs{node.input(0), node.input(1)};
  if (node.input(2)) inputs.push_back(node.input(2));
  const Value sum = w.plus(w.op("Conv", inputs, layer_attributes(node)), node.input(3));
  const std::string activation = node.string_attribute("activation", "");
  if (activation.empty()) return {sum};
  const Attribute* given = node.attribute("activation_params");
  const auto numbers = given ? given->as<std::vector<float>>() : std::vector<float>();
  Attributes parameters;
  for (const std::string& name : parameters_of(activation)) {
    if (parameters.size() == numbers.size()) refuse("it has too few activation_params");
    parameters.emplace_back(name, numbers[parameters.size()]);
  }
  return {activated(w, sum, activation, parameters)};
}

Dim convolved_size(const Inference& facts, const Dim& size, const WindowAxis& window,
                   bool pads_to_same) {
  if (window.stride == 1) return pads_to_same ? size : facts.sum(size, window.travel(0) + 1);
  if (!size.size()) return {};
  if (pads_to_same) return *size.size() / window.stride + (*size.size() % window.stride != 0);
  const auto count = window.positions(*size.size(), false);
  return count ? Dim(*count) : Dim();
}

std::vector<Type> fused_conv_types(const Node& node, const Inference& facts) {
  const DataType dtype = facts.dtype(node.input(0));
  const auto weight = facts.type(node.input(1)).sizes();
  if (!weight) return {dtype};
  Shape shape = facts.shape(node.input(0)).value_or(Shape(weight->size()));
  if (shape.size() != weight->size() || shape.size() < 3) {
    throw Error(ErrorCode::shape_mismatch,
                "weight " + to_string(*weight) + " does not fit shape " + to_string(shape));
  }
  shape[1] = weight->front();
  const bool pads_to_same = node.string_attribute("auto_pad", "NOTSET").starts_with("SAME");
  std::size_t axis = 2;
  for (const WindowAxis& window : window_axes(node, {weight->begin() + 2, weight->end()})) {
    shape[axis] = convolved_size(facts, shape[axis], window, pads_to_same);
    ++axis;
  }
  return {Type(dtype, std::move(shape))};
}

std::optional<BatchAxes> fused_conv_batch(const Node&, const Inference&, std::size_t axis) {
  if (axis != 0) return std::nullopt;
  return BatchAxes{{0, std::nullopt, std::nullopt, 0}, {0}};
}

std::vector<Value> write_fused_gemm(Writer& w) {
  const Node& node = w.node;
  w.require_form({0, 1}, 3,
                 {"activation", "activation_alpha", "activation_beta", "activation_gamma", "alpha",
                  "beta", "transA", "transB"});
  std::vector inputs{node.input(0), node.input(1)};
  if (node.input(2)) inputs.push_back(node.input(2));
  const std::string activation = node.string_attribute("activation", "");
  Attributes parameters;
  for (const std::string& name : parameters_of(activation)) {
    if (const Attribute* given = node.attribute("activation_" + name))
      parameters.push_back(given->renamed(name));
  }
  return {activated(w, w.op("Gemm", inputs, layer_attributes(node)), activation, parameters)};
}

bool is_set(const Node& node, const std::string& flag) { return node.int_attribute(flag, 0) != 0; }

std::vector<Type> fused_gemm_types(const Node& node, const Inference& facts) {
  return {Type(facts.dtype(node.input(0)),
               {dim_of(facts, node.input(0), is_set(node, "transA") ? 1 : 0),
                dim_of(facts, node.input(1), is_set(node, "transB") ? 0 : 1)})};
}

std::optional<BatchAxes> fused_gemm_batch(const Node& node, const Inference& facts,
                                          std::size_t axis) {
  const auto bias_rank = node.input(2) ? facts.type(node.input(2)).rank() : 0;
  if (axis != (is_set(node, "transA") ? 1U : 0U) || !bias_rank) return std::nullopt;
  return bias_rank == 2U ? BatchAxes{{axis, std::nullopt, 0}, {0}} : BatchAxes{{axis}, {0}};
}

/// The order in which FusedMatMul takes the axes of an input.
Ints operand_order(const Node& node, std::size_t input, std::size_t rank) {
  const std::string name = input == 0 ? "A" : "B";
  Ints order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (rank < 2) return order;
  if (is_set(node, "transBatch" + name))
    std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (is_set(node, "trans" + name)) std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

std::vector<Value> write_fused_matmul(Writer& w) {
  const Node& node = w.node;
  w.require_form({0, 1}, 2, {"alpha", "transA", "transB", "transBatchA", "transBatchB"});
  const auto operand = [&](std::size_t input, const std::string& name) {
    const Value value = node.input(input);
    if (!is_set(node, "trans" + name) && !is_set(node, "transBatch" + name)) return value;
    const Ints order = operand_order(node, input, w.rank(value, "input " + name));
    return std::ranges::is_sorted(order) ? value : w.transpose(value, order);
  };
  const Value product = w.op("MatMul", {operand(0, "A"), operand(1, "B")});
  const float alpha = node.float_attribute("alpha", 1);
  return {alpha == 1 ? product : w.mul(product, w.real(alpha, w.float_type(product, "input")))};
}

Dim broadcast_size(const Dim& a, const Dim& b) {
  if (a == Dim(1)) return b;
  if (b == Dim(1) || a == b || a.size()) return a;
  return b.size() ? b : Dim();
}

std::vector<Type> fused_matmul_types(const Node& node, const Inference& facts) {
  const auto ordered = [&](std::size_t input) {
    const Shape given = facts.shape(node.input(input)).value_or(Shape());
    Shape shape;
    for (const std::int64_t axis : operand_order(node, input, given.size()))
      shape.push_back(given[static_cast<std::size_t>(axis)]);
    return shape;
  };
  const Shape a = ordered(0);
  const Shape b = ordered(1);
  const DataType dtype = facts.dtype(node.input(0));
  if (a.empty() || b.empty()) return {dtype};
  // From the last axis to the first.
  Shape shape;
  if (b.size() > 1) shape.push_back(b.back());
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  for (std::size_t back = 3; back <= std::max(a.size(), b.size()); ++back) {
    shape.push_back(broadcast_size(back <= a.size() ? a[a.size() - back] : 1,
                                   back <= b.size() ? b[b.size() - back] : 1));
  }
  std::ranges::reverse(shape);
  return {Type(dtype, std::move(shape))};
}

std::optional<BatchAxes> fused_matmul_batch(const Node& node, const Inference& facts,
                                            std::size_t axis) {
  const std::size_t rank = facts.type(node.input(0)).rank().value_or(0);
  const std::size_t other_rank = facts.type(node.input(1)).rank().value_or(0);
  const Ints order = operand_order(node, 0, rank);
  const auto place = static_cast<std::size_t>(
      std::ranges::find(order, static_cast<std::int64_t>(axis)) - order.begin());
  if (other_rank == 2 && place + 1 < rank) return BatchAxes{{axis}, {place}};
  if (other_rank != rank || place + 2 >= rank) return std::nullopt;
  return BatchAxes{{axis, static_cast<std::size_t>(operand_order(node, 1, rank)[place])}, {place}};
}

}  // namespace

void add_fused_layers(Registry& registry) {
  // With an activation, the result of these two is not a layer's own, so they do not claim to
  // convolve or multiply. ONNX Runtime has them for float32 alone.
  CustomOperator conv =
      contrib_operator("FusedConv", first_opset_that_broadcasts, write_fused_conv);
  conv.infer = fused_conv_types;
  conv.traits = {Trait::channels_first | Trait::inexact};
  conv.batch_axes = fused_conv_batch;
  conv.takes_float16 = {};
  registry.add_operator(std::move(conv));

  CustomOperator gemm =
      contrib_operator("FusedGemm", first_opset_that_broadcasts, write_fused_gemm);
  gemm.infer = fused_gemm_types;
  gemm.minimum_opset = [](const Node& node, const Inference&) {
    constexpr int first_opset_with_optional_bias = 11;
    return node.input(2) ? first_opset_that_broadcasts : first_opset_with_optional_bias;
  };
  gemm.batch_axes = fused_gemm_batch;
  gemm.takes_float16 = {};
  registry.add_operator(std::move(gemm));

  CustomOperator matmul =
      contrib_operator("FusedMatMul", first_opset_that_broadcasts, write_fused_matmul);
  matmul.infer = fused_matmul_types;
  matmul.traits = {Trait::matrix_product | Trait::inexact};
  matmul.batch_axes = fused_matmul_batch;
  registry.add_operator(std::move(matmul));
}

}  // namespace onnx_surgeon::contrib
