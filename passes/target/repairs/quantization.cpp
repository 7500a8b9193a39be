#include "quantization.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "families.h"

namespace onnx_surgeon::repairs {
namespace {

bool is_one_number(Value parameter, const Inference& facts) {
  const auto sizes = facts.type(parameter).sizes();
  return !parameter || sizes == Ints{} || sizes == Ints{1};
}

bool is_zero_or_omitted(Value zero_point, const Inference& facts) {
  if (!zero_point) return true;
  const auto known = facts.constant(zero_point);
  return known && std::ranges::all_of(known->bytes(), [](std::byte b) { return b == std::byte{}; });
}

bool hold_same_numbers(Value a, Value b, const Inference& facts) {
  if (a == b) return true;
  const auto first = a ? facts.constant(a) : std::nullopt;
  const auto second = b ? facts.constant(b) : std::nullopt;
  if (!first || !second || (first->size() > 1 && first->dims() != second->dims())) return false;
  if (first->is_plain() && second->is_plain()) return first->to_doubles() == second->to_doubles();
  return *first == *second;
}

double largest_finite(DataType dtype) {
  if (dtype == DataType::float16) return 65504;
  return dtype == DataType::bfloat16 ? 0x1.FEp127 : std::numeric_limits<float>::max();
}

}  // namespace

Quantization Quantization::of(const Node& node) {
  return {node.input(1), node.input(2), node.int_attribute("axis", 1),
          node.int_attribute("block_size", 0)};
}

bool Quantization::is_per_tensor(const Inference& facts) const {
  return is_one_number(scale, facts) && is_one_number(zero_point, facts);
}

bool Quantization::is_fixed(const Inference& facts) const {
  const auto scales = scale ? facts.constant(scale) : std::nullopt;
  return scales && scales->is_plain() && (!zero_point || facts.constant(zero_point)) &&
         std::ranges::all_of(scales->to_doubles(), [](double each) { return each > 0; });
}

bool Quantization::equals(const Quantization& other, const Inference& facts) const {
  const bool both_zero =
      is_zero_or_omitted(zero_point, facts) && is_zero_or_omitted(other.zero_point, facts);
  return hold_same_numbers(scale, other.scale, facts) &&
         (both_zero || hold_same_numbers(zero_point, other.zero_point, facts)) &&
         (is_per_tensor(facts) || (axis == other.axis && block_size == other.block_size));
}

bool is_either(const Node& node, std::string_view op_type) {
  return node.op_type() == op_type && (node.is_standard() || node.domain() == "com.microsoft");
}

DataType quantized_type(const Node& quantize, const Inference& facts) {
  if (quantize.input(2)) return facts.dtype(quantize.input(2));
  const std::int64_t chosen = quantize.int_attribute("output_dtype", 0);
  return chosen == 0 ? DataType::uint8 : static_cast<DataType>(chosen);
}

Value QuantizationWriter::op(std::string op_type, std::vector<Value> inputs,
                             Attributes attributes) {
  return folded_op(build_, facts_, std::move(op_type), std::move(inputs), std::move(attributes));
}

Value QuantizationWriter::cast(Value value, DataType dtype) {
  if (facts_.dtype(value) == dtype) return value;
  const Value source =
      dtype == DataType::float32 ? before_lossless_cast(value, dtype, facts_) : Value();
  return source ? source : op("Cast", {value}, {{"to", dtype}});
}

Value QuantizationWriter::lined_up(Value parameter, const Quantization& quantization, Value data) {
  const auto own_rank = facts_.type(parameter).rank();
  if (is_one_number(parameter, facts_))
    return own_rank == 0U ? parameter : op("Reshape", {parameter}, {{"shape", Ints{}}});
  if (own_rank > 1U && quantization.block_size == 0) return parameter;
  const auto& shape = facts_.shape(data);
  const auto axis = shape ? normalize_axis(quantization.axis, shape->size()) : std::nullopt;
  if (!own_rank || !axis)
    throw Error(ErrorCode::unsupported, "the axis along which its scales run is not known");
  if (quantization.block_size <= 0) {
    Ints sizes(shape->size() - *axis, 1);
    sizes.front() = -1;
    return sizes.size() == 1 ? parameter : op("Reshape", {parameter}, {{"shape", sizes}});
  }
  const auto length = (*shape)[*axis].size();
  if (!length || length > most_table_elements)
    throw Error(ErrorCode::unsupported, "the axis of its blocks has no fixed size");
  Ints blocks = counting(static_cast<std::size_t>(*length));
  for (std::int64_t& block : blocks) block /= quantization.block_size;
  return op("Gather", {parameter, build_.ints(blocks)}, {{"axis", *axis}});
}

Value QuantizationWriter::dequantized(Value integers, const Quantization& quantization) {
  const auto real = [&](Value parameter) {
    return lined_up(cast(parameter, DataType::float32), quantization, integers);
  };
  Value result = cast(integers, DataType::float32);
  if (!is_zero_or_omitted(quantization.zero_point, facts_))
    result = op("Sub", {result, real(quantization.zero_point)});
  return quantization.scale ? op("Mul", {result, real(quantization.scale)}) : result;
}

Value QuantizationWriter::quantized(const Node& quantize) {
  const Quantization quantization = Quantization::of(quantize);
  const Value x = quantize.input(0);
  auto precision = static_cast<DataType>(quantize.int_attribute("precision", 0));
  if (precision == DataType::undefined) precision = facts_.dtype(quantization.scale);
  if (!is_floating(precision) || bit_width(precision) < 16) precision = DataType::float32;
  const Value scale = lined_up(cast(quantization.scale, precision), quantization, x);
  Value result = rounded(cast(op("Div", {cast(x, precision), scale}), DataType::float32));
  if (!is_zero_or_omitted(quantization.zero_point, facts_)) {
    const Value zero_point = cast(quantization.zero_point, DataType::float32);
    result = op("Add", {result, lined_up(zero_point, quantization, x)});
  }
  const IntegerRange range(quantized_type(quantize, facts_));
  const Value lowest = build_.scalar(range.lowest, DataType::float32);
  return clipped(result, lowest, build_.scalar(range.highest, DataType::float32));
}

Value QuantizationWriter::saturated(const Node& quantize, DataType dtype) {
  const Quantization quantization = Quantization::of(quantize);
  const auto real = [&](Value parameter) {
    return lined_up(cast(parameter, DataType::float32), quantization, quantize.input(0));
  };
  const auto bound = [&](double integer, double sign) {
    Value steps = build_.scalar(integer, DataType::float32);
    if (quantization.zero_point) steps = op("Sub", {steps, real(quantization.zero_point)});
    const auto bounds = facts_.constant(cast(op("Mul", {steps, real(quantization.scale)}), dtype));
    if (!bounds) throw Error(ErrorCode::unsupported, "its range cannot be computed");
    // Calibrating on a mask of -inf gives an infinite scale, and TensorRT takes only finite bounds.
    std::vector<double> numbers = bounds->to_doubles();
    std::ranges::replace_if(
        numbers, [](double number) { return !std::isfinite(number); },
        sign * largest_finite(dtype));
    return build_.constant(Tensor::of_doubles(dtype, bounds->dims(), numbers), "bound");
  };
  const IntegerRange range(quantized_type(quantize, facts_));
  const Value input = cast(quantize.input(0), dtype);
  const Value lowest = bound(range.lowest, -1);
  return clipped(input, lowest, bound(range.highest, 1));
}

Value QuantizationWriter::rounded(Value value) {
  if (operator_revision("Round", build_.opset())) return op("Round", {value});
  return op("Floor", {op("Add", {value, build_.scalar(0.5, DataType::float32)})});
}

Value QuantizationWriter::clipped(Value value, Value lowest, Value highest) {
  constexpr int first_opset_with_bounds_as_inputs = 11;
  if (build_.opset() >= first_opset_with_bounds_as_inputs && facts_.type(lowest).rank() == 0U)
    return op("Clip", {value, lowest, highest});
  return op("Min", {op("Max", {value, lowest}), highest});
}

}  // namespace onnx_surgeon::repairs
