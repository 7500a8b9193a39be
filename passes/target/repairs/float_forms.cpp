#include "float_forms.h"

#include <algorithm>
#include <map>

namespace onnx_surgeon::repairs {
namespace {

using Form = std::optional<FloatForm>;

/// The axes along which the factors of a matrix product, and a filter, may have a scale each.
constexpr std::int64_t by_row = -2;
constexpr std::int64_t by_column = -1;
constexpr std::int64_t by_filter = 0;

/// Most operators list a scale and then a zero point.
Quantization quantization_at(const Node& node, std::size_t scale, std::int64_t axis = 1) {
  return {node.input(scale), node.input(scale + 1), axis};
}

Operand operand_at(const Node& node, std::size_t index, std::int64_t axis = 1) {
  return {node.input(index), quantization_at(node, index + 1, axis)};
}

Form dequantize_form(const Node& node, const Inference& facts) {
  auto dtype = static_cast<DataType>(node.int_attribute("output_dtype", 0));
  if (dtype == DataType::undefined) dtype = facts.dtype(node.input(1));
  if (!is_floating(dtype)) return std::nullopt;
  return FloatForm{.operands = {{node.input(0), Quantization::of(node)}}, .dtype = dtype};
}

Form conv_form(const Node& node, const Inference& /*facts*/) {
  FloatForm form{.op_type = "Conv",
                 .operands = {operand_at(node, 0), operand_at(node, 3, by_filter)},
                 .attributes = node.attributes(),
                 .result = quantization_at(node, 6)};
  if (node.input(8)) {
    form.operands.push_back(
        {node.input(8), Quantization{.scale = node.input(4), .axis = by_filter}, node.input(1)});
  }
  return form;
}

Form matmul_form(const Node& node, const Inference& /*facts*/) {
  return FloatForm{.op_type = "MatMul",
                   .operands = {operand_at(node, 0, by_row), operand_at(node, 3, by_column)},
                   .result = quantization_at(node, 6)};
}

Form gemm_form(const Node& node, const Inference& /*facts*/) {
  const bool transposes_b = node.int_attribute("transB", 0) != 0;
  FloatForm form{
      .op_type = "Gemm",
      .operands = {operand_at(node, 0), operand_at(node, 3, transposes_b ? by_row : by_column)},
      .attributes = node.attributes()};
  if (node.input(6)) {
    form.operands.push_back(
        {node.input(6), Quantization{.scale = node.input(4), .axis = by_column}, node.input(1)});
    form.attributes.emplace_back("beta", node.float_attribute("alpha", 1));
  }
  if (node.input(7)) form.result = quantization_at(node, 7);
  return form;
}

Form dynamic_matmul_form(const Node& node, const Inference& /*facts*/) {
  return FloatForm{.op_type = "MatMul",
                   .operands = {{node.input(0)}, operand_at(node, 1, by_column)},
                   .bias = node.input(4)};
}

Form matmul_to_float_form(const Node& node, const Inference& facts) {
  const Quantization first{node.input(2), node.input(4)};
  // Its definition does not settle along which axis several scales of the first factor run.
  if (!is_floating(facts.dtype(first.scale)) || !first.is_per_tensor(facts)) return std::nullopt;
  return FloatForm{
      .op_type = "MatMul",
      .operands = {{node.input(0), first},
                   {node.input(1), Quantization{node.input(3), node.input(5), by_column}}},
      .dtype = facts.dtype(node.input(2)),
      .bias = node.input(6)};
}

/// ONNX Runtime's QLinearX: `first` other inputs, the operands in threes, and the result's pair.
FloatForm plain_form(const Node& node, std::size_t first, std::size_t operands) {
  constexpr std::string_view prefix = "QLinear";
  FloatForm form{.op_type = node.op_type().substr(prefix.size()), .attributes = node.attributes()};
  for (std::size_t i = 0; i < first; ++i) form.operands.push_back({node.input(i)});
  for (std::size_t i = 0; i < operands; ++i)
    form.operands.push_back(operand_at(node, first + 3 * i));
  form.result = quantization_at(node, first + 3 * operands);
  return form;
}

Form unary_form(const Node& node, const Inference& /*facts*/) { return plain_form(node, 0, 1); }
Form binary_form(const Node& node, const Inference& /*facts*/) { return plain_form(node, 0, 2); }
Form where_form(const Node& node, const Inference& /*facts*/) { return plain_form(node, 1, 2); }

Form concat_form(const Node& node, const Inference& /*facts*/) {
  FloatForm form{
      .op_type = "Concat", .attributes = node.attributes(), .result = quantization_at(node, 0)};
  for (std::size_t i = 2; i < node.input_count(); i += 3)
    form.operands.push_back(operand_at(node, i));
  return form;
}

/// It names the opset whose Softmax it is, and before 13 that spans all axes from `axis` on.
Form softmax_form(const Node& node, const Inference& facts) {
  constexpr int first_opset_with_one_axis = 13;
  const std::int64_t axis = node.int_attribute("axis", -1);
  const auto rank = facts.type(node.input(0)).rank();
  const bool is_last = axis == -1 || (rank && std::cmp_equal(axis + 1, *rank));
  if (!is_last && (node.int_attribute("opset", 0) < first_opset_with_one_axis) !=
                      (node.graph().opset() < first_opset_with_one_axis)) {
    return std::nullopt;
  }
  FloatForm form = plain_form(node, 0, 1);
  form.attributes = {{"axis", axis}};
  return form;
}

bool is_dynamic_scale_of(Value scale, Value integers) {
  const auto source = scale.producer_if("DynamicQuantizeLinear");
  return source && look_through(integers, only_moves_first_input) == source->output();
}

/// Dynamic quantisation writes Mul(Cast(sums), Mul(one scale, the other)).
Form scaled_sums_form(const Node& node, const Inference& facts) {
  const auto cast = node.output().sole_reader();
  if (!cast || !cast->is("Cast") || facts.dtype(cast->output()) != DataType::float32) return {};
  const auto mul = cast->output().sole_reader();
  if (!mul || !mul->is("Mul")) return {};
  const auto scales = mul->input(mul->input(0) == cast->output() ? 1 : 0).producer_if("Mul");
  if (!scales || !(facts.type(node.input(1)).rank() >= 2U)) return {};
  Value first = scales->input(0);
  Value second = scales->input(1);
  if (is_dynamic_scale_of(second, node.input(0)) || is_dynamic_scale_of(first, node.input(1)))
    std::swap(first, second);
  if (!Quantization{first}.is_per_tensor(facts)) return {};

  FloatForm form = unscaled_form_of(node);
  form.last = *mul;
  form.operands[0].quantization->scale = first;
  const auto columns = facts.shape(node.input(1))->back().size();
  const bool is_by_column =
      node.is("MatMulInteger") && columns && facts.type(second).sizes() == Ints{*columns};
  if (is_by_column || Quantization{second}.is_per_tensor(facts)) {
    form.operands[1].quantization->scale = second;
  } else {
    form.factor = second;
  }
  return form;
}

using FormReader = Form (*)(const Node&, const Inference&);

const std::map<std::string, FormReader>& form_readers() {
  static const std::map<std::string, FormReader> readers{
      {"DequantizeLinear", dequantize_form},
      {"QLinearConv", conv_form},
      {"QLinearMatMul", matmul_form},
      {"ConvInteger", scaled_sums_form},
      {"MatMulInteger", scaled_sums_form},
      {"com.microsoft::DequantizeLinear", dequantize_form},
      {"com.microsoft::DynamicQuantizeMatMul", dynamic_matmul_form},
      {"com.microsoft::MatMulIntegerToFloat", matmul_to_float_form},
      {"com.microsoft::QGemm", gemm_form},
      {"com.microsoft::QLinearAdd", binary_form},
      {"com.microsoft::QLinearAveragePool", unary_form},
      {"com.microsoft::QLinearConcat", concat_form},
      {"com.microsoft::QLinearConv", conv_form},
      {"com.microsoft::QLinearGlobalAveragePool", unary_form},
      {"com.microsoft::QLinearLeakyRelu", unary_form},
      {"com.microsoft::QLinearMul", binary_form},
      {"com.microsoft::QLinearSigmoid", unary_form},
      {"com.microsoft::QLinearSoftmax", softmax_form},
      {"com.microsoft::QLinearWhere", where_form},
  };
  return readers;
}

}  // namespace

std::vector<std::string> integer_operators() {
  std::vector<std::string> types;
  for (const auto& entry : form_readers()) types.push_back(entry.first);
  return types;
}

std::optional<FloatForm> float_form_of(const Node& node, const Inference& facts) {
  const auto reader = form_readers().find(node.qualified_type());
  if (reader == form_readers().end() || !node.output()) return std::nullopt;
  Form form = reader->second(node, facts);
  const auto lacks_input = [](const Operand& operand) { return !operand.value; };
  if (!form || form->operands.empty() || std::ranges::any_of(form->operands, lacks_input))
    return std::nullopt;
  if (form->result && !(form->result->scale && form->result->is_per_tensor(facts)))
    return std::nullopt;
  if (!form->last) form->last = node;
  form->channels_last = node.int_attribute("channels_last", 0) != 0;
  std::erase_if(form->attributes, [](const Attribute& a) { return a.name() == "channels_last"; });
  return form;
}

FloatForm unscaled_form_of(const Node& product) {
  const bool convolves = product.is("ConvInteger");
  const Quantization first{.zero_point = product.input(2), .axis = by_row};
  const Quantization second{.zero_point = product.input(3),
                            .axis = convolves ? by_filter : by_column};
  return {.last = product,
          .op_type = convolves ? "Conv" : "MatMul",
          .operands = {{product.input(0), first}, {product.input(1), second}},
          .attributes = product.attributes()};
}

}  // namespace onnx_surgeon::repairs
