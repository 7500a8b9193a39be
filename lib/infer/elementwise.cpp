// Operators whose result has the shape of their input, or of their inputs broadcast together.

#include <algorithm>
#include <limits>

#include "infer/context.h"
#include "onnx_surgeon/traits.h"

namespace onnx_surgeon::detail {
namespace {

bool holds_sizes(DataType dtype) { return dtype == DataType::int64 || dtype == DataType::int32; }

void same_as_input(InferenceContext& context) {
  if (context.outputs.size() > 1) return infer_from_schema(context);
  context.result(context.dtype(0), context.shape(0));
}

void identity(InferenceContext& context) { context.outputs.front() = context.input(0); }

void dropout(InferenceContext& context) {
  context.result(context.dtype(0), context.shape(0));
  if (context.outputs.size() < 2) return;
  context.outputs[1].type = {context.node.opset() >= 10 ? DataType::boolean : context.dtype(0),
                             context.shape(0)};
}

void predicate(InferenceContext& context) { context.result(DataType::boolean, context.shape(0)); }

void cast(InferenceContext& context) {
  const DataType from = context.dtype(0);
  const DataType to = context.node.is("CastLike")
                          ? context.dtype(1)
                          : static_cast<DataType>(context.node.int_attribute("to", 0));
  context.result(to, context.shape(0));
  const auto carries = [](DataType dtype) {
    return holds_sizes(dtype) || dtype == DataType::float32;
  };
  auto elements = context.input(0).elements;
  if (!elements || !carries(from) || !carries(to)) return;
  // Sizes are taken to fit in 32 bits, but only small numbers are sure to survive a float.
  const bool is_exact = holds_sizes(from) && holds_sizes(to);
  const std::int64_t largest = is_exact ? std::numeric_limits<std::int32_t>::max() : 1 << 24;
  for (Dim& element : *elements) {
    const bool survives =
        element.number()
            ? *element.number() >= -largest && *element.number() <= largest
            : is_exact && (to == DataType::int64 || context.symbols.is_non_negative(element));
    if (!survives && from != to) element = {};
  }
  context.result_elements(std::move(elements));
}

void broadcast_inputs(InferenceContext& context, DataType dtype) {
  context.result(dtype);
  std::optional<Shape> shape = context.shape(0);
  for (std::size_t i = 1; shape && i < context.node.input_count(); ++i) {
    if (!context.shape(i)) return;
    shape = broadcast_shapes(context.symbols, *shape, *context.shape(i));
  }
  context.result(dtype, std::move(shape));
}

/// The elements of each input, repeated to one length, if all are lists or scalars.
std::optional<std::vector<Elements>> aligned_elements(const InferenceContext& context,
                                                      std::size_t count) {
  if (context.node.input_count() != count) return std::nullopt;
  std::vector<Elements> operands;
  std::size_t length = 1;
  for (std::size_t i = 0; i < count; ++i) {
    auto elements = context.input(i).type.rank() <= 1 ? context.elements(i) : std::nullopt;
    if (!elements || elements->empty() || context.dtype(i) == DataType::float32)
      return std::nullopt;
    length = std::max(length, elements->size());
    operands.push_back(std::move(*elements));
  }
  for (Elements& operand : operands) operand.resize(length, Dim(operand.front()));
  return operands;
}

Dim decided(bool is_true, bool is_false) {
  return is_true || is_false ? Dim(is_true ? 1 : 0) : Dim();
}

Dim combine(Symbols& symbols, const std::string& op, const Dim& a, const Dim& b) {
  if (op == "Add") return symbols.add(a, b);
  if (op == "Sub") return symbols.subtract(a, b);
  if (op == "Mul") return symbols.multiply(a, b);
  if (op == "Div") return symbols.divide(a, b);
  const Dim gap = symbols.subtract(a, b);
  const Dim negated = symbols.multiply(gap, -1);
  const bool at_least = symbols.is_non_negative(gap);
  const bool at_most = symbols.is_non_negative(negated);
  const bool greater = symbols.is_positive(gap);
  const bool less = symbols.is_positive(negated);
  if (op == "Equal") return decided(at_least && at_most, greater || less);
  if (op == "Greater") return decided(greater, at_most);
  if (op == "Less") return decided(less, at_least);
  if (op == "GreaterOrEqual") return decided(at_least, less);
  if (op == "LessOrEqual") return decided(at_most, greater);
  if ((op == "Max" || op == "Min") && (at_least || at_most))
    return (op == "Max") == at_least ? a : b;
  return {};
}

void combine_elements(InferenceContext& context) {
  if (!holds_sizes(context.dtype(0))) return;
  const auto operands = aligned_elements(context, 2);
  if (!operands) return;
  Elements result;
  for (std::size_t i = 0; i < operands->front().size(); ++i) {
    Dim element =
        combine(context.symbols, context.node.op_type(), (*operands)[0][i], (*operands)[1][i]);
    const auto number = element.number().value_or(0);
    const bool overflows =
        context.dtype(0) == DataType::int32 && !std::in_range<std::int32_t>(number);
    result.push_back(overflows ? Dim() : std::move(element));
  }
  context.result_elements(std::move(result));
}

void arithmetic(InferenceContext& context) {
  const bool first_is_known = context.dtype(0) != DataType::undefined || context.node.is("Pow");
  broadcast_inputs(context, context.dtype(first_is_known ? 0 : 1));
  combine_elements(context);
}

void comparison(InferenceContext& context) {
  broadcast_inputs(context, DataType::boolean);
  combine_elements(context);
}

void negate(InferenceContext& context) {
  same_as_input(context);
  auto elements = context.dtype(0) == DataType::int64 ? context.elements(0) : std::nullopt;
  if (!elements) return;
  for (Dim& element : *elements) element = context.symbols.multiply(element, -1);
  context.result_elements(std::move(elements));
}

void where(InferenceContext& context) {
  broadcast_inputs(context, context.dtype(context.dtype(1) != DataType::undefined ? 1 : 2));
  const auto operands = aligned_elements(context, 3);
  if (!operands || context.dtype(1) != context.dtype(2)) return;
  Elements result;
  for (std::size_t i = 0; i < operands->front().size(); ++i) {
    const auto condition = (*operands)[0][i].number();
    result.push_back(condition ? (*operands)[*condition != 0 ? 1 : 2][i] : Dim());
  }
  context.result_elements(std::move(result));
}

}  // namespace

void add_elementwise_rules(ShapeRules& table) {
  for (const OperatorRow& row : operator_table()) {
    const bool is_boolean = row.traits.has_any(Trait::boolean);
    if (row.traits.has_any(Trait::keeps_type)) {
      table[row.op_type] = same_as_input;
    } else if (row.traits.has_any(Trait::broadcasts)) {
      table[row.op_type] = is_boolean ? comparison : arithmetic;
    } else if (row.traits.has_any(Trait::elementwise) && is_boolean) {
      table[row.op_type] = predicate;
    } else if (row.traits.has_any(Trait::casts)) {
      table[row.op_type] = cast;
    }
  }
  table["Dropout"] = dropout;
  table["Identity"] = identity;
  table["Neg"] = negate;
  table["Where"] = where;
}

}  // namespace onnx_surgeon::detail
