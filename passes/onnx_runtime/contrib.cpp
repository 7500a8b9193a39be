#include "contrib.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "onnx_surgeon/shapes.h"
#include "onnx_surgeon/spelling.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon::contrib {

void refuse(std::string why) {
  throw Error(ErrorCode::unsupported, "it cannot be lowered, as " + std::move(why));
}

void Writer::require_form(std::initializer_list<std::size_t> required, std::size_t inputs,
                          std::initializer_list<std::string_view> attributes) const {
  for (const std::size_t index : required) {
    if (!node.input(index)) refuse("it lacks input " + std::to_string(index));
  }
  for (std::size_t index = inputs; index < node.input_count(); ++index) {
    if (node.input(index)) refuse("input " + std::to_string(index) + " is not supported");
  }
  for (const Attribute& attribute : node.attributes()) {
    if (std::ranges::count(attributes, attribute.name()) == 0)
      refuse("attribute " + quote(attribute.name()) + " is not supported");
  }
}

bool Writer::is_read(std::size_t output) const {
  return node.output(output) && node.output(output).use_count() > 0;
}

DataType Writer::float_type(Value value, std::string_view what) const {
  if (!is_floating(facts.dtype(value)))
    refuse("its " + std::string(what) + " is not known to have a floating-point type");
  return facts.dtype(value);
}

std::size_t Writer::rank(Value value, std::string_view what) const {
  const auto known = facts.type(value).rank();
  if (!known) refuse("the rank of its " + std::string(what) + " is not known");
  return *known;
}

std::int64_t Writer::count(std::string_view attribute) const {
  const std::int64_t number = node.int_attribute(attribute, 0);
  if (number < 1 || number > std::numeric_limits<std::int32_t>::max())
    refuse("attribute " + quote(attribute) + " is missing or out of range");
  return number;
}

Tensor Writer::weight(std::size_t input, std::string_view what) const {
  const Value value = node.input(input);
  const auto reshapes = [](const Node& step) { return has_trait(step, Trait::reshapes); };
  Value source = look_through(value, reshapes);
  if (const auto step = source.producer_if("Cast")) source = look_through(step->input(0), reshapes);
  const auto tensor = source ? facts.constant(source) : std::nullopt;
  const auto sizes = facts.type(value).sizes();
  if (!tensor || !sizes) refuse("its input " + std::string(what) + " is not a constant");
  return tensor->cast(facts.dtype(value)).reshaped(*sizes);
}

Value Writer::size(Value value, std::int64_t axis) {
  if (const auto known = facts.type(value).rank(); known && !normalize_axis(axis, *known))
    refuse(quote(value.name()) + " has too few axes");
  return sizes(facts, value, {axis});
}

Value Writer::converted(Value value, DataType dtype) {
  return !value || facts.dtype(value) == dtype ? value : cast(value, dtype);
}

Dim dim_of(const Inference& facts, Value value, std::int64_t axis) {
  const auto& shape = facts.shape(value);
  const auto index = shape ? normalize_axis(axis, shape->size()) : std::nullopt;
  return index ? (*shape)[*index] : Dim();
}

std::vector<Type> type_of_first_input(const Node& node, const Inference& facts) {
  return {facts.type(node.input(0))};
}

decltype(CustomOperator::lower) lowering(std::vector<Value> (*write)(Writer&)) {
  return [write](const Node& node, const Inference& facts, Builder& build) {
    Writer writer(node, facts, build);
    std::vector<Value> results;
    try {
      results = write(writer);
    } catch (Error& error) {
      if (node.graph().function())
        error.hint("types are not known inside a function; " + spell_pass("inline") + " opens it");
      throw;
    }
    results.resize(node.output_count());
    for (std::size_t index = 0; index < results.size(); ++index) {
      if (writer.is_read(index) && !results[index])
        refuse("output " + std::to_string(index) + " is not supported");
      if (!writer.is_read(index)) results[index] = {};
    }
    return results;
  };
}

CustomOperator contrib_operator(std::string op_type, int minimum_opset,
                                std::vector<Value> (*write)(Writer&)) {
  const auto opset_for = [minimum_opset](const Node& node, const Inference& facts) {
    constexpr int first_opset_with_bfloat16 = 13;
    const bool is_bfloat16 = facts.dtype(node.output()) == DataType::bfloat16;
    return is_bfloat16 ? std::max(minimum_opset, first_opset_with_bfloat16) : minimum_opset;
  };
  return {.op_type = std::move(op_type),
          .infer = type_of_first_input,
          .minimum_opset = opset_for,
          .lower = lowering(write),
          .traits = {Trait::inexact},
          .domain = "com.microsoft",
          .takes_float16 = [](const Node&) { return true; },
          .in_onnx_runtime = true};
}

std::optional<BatchAxes> batch_before_last_axis(const Node& node, const Inference& facts,
                                                std::size_t axis) {
  if (axis + 1 >= facts.type(node.input(0)).rank().value_or(0)) return std::nullopt;
  return BatchAxes{{axis}, std::vector(node.output_count(), axis)};
}

}  // namespace onnx_surgeon::contrib
