#include "conversion.h"

#include <fmt/format.h>

#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::opset {

void Conversion::refuse(const std::string& reason) const {
  Error error(ErrorCode::unsupported,
              fmt::format("cannot go from opset {} to {}: {}", source_, target(), reason));
  error.at(node);
  if (const Function* function = node.graph().function()) {
    error.at("function " + quote(function->name()))
        .hint("after " + spell_pass("inline") +
              ", the types and attributes inside functions are known");
  }
  throw Error(error);
}

const Attribute* Conversion::attribute(std::string_view name) const {
  const Attribute* found = node.attribute(name);
  if (found && found->get_if<AttributeReference>()) {
    refuse(fmt::format("attribute {} depends on the function's caller", quote(name)));
  }
  return found;
}

std::int64_t Conversion::integer(std::string_view name, std::int64_t fallback) const {
  return attribute(name) ? node.int_attribute(name, fallback) : fallback;
}

std::string Conversion::text(std::string_view name, std::string_view fallback) const {
  return attribute(name) ? node.string_attribute(name, fallback) : std::string(fallback);
}

std::size_t Conversion::rank(std::size_t input) const {
  const auto known = facts().type(node.input(input)).rank();
  if (!known) refuse(fmt::format("the rank of input {} is not known", input));
  return *known;
}

std::size_t Conversion::axis(std::int64_t axis) const {
  if (axis >= 0) return static_cast<std::size_t>(axis);
  const auto index = normalize_axis(axis, rank());
  if (!index) refuse(fmt::format("axis {} is out of range", axis));
  return *index;
}

Tensor Conversion::constant(std::size_t input, std::string_view role) const {
  const Value value = node.input(input);
  if (!value) refuse(fmt::format("input {} is missing", quote(role)));
  if (const auto known = facts().constant(value)) return *known;
  refuse(fmt::format("input {} must be a constant there{}", quote(role),
                     value.initializer() ? " (" + spell_pass("fold-constants") + " with " +
                                               spell_flag("freeze-initializers") + " makes it one)"
                                         : ""));
}

std::optional<std::int64_t> Conversion::size(std::int64_t axis) const {
  const auto& shape = facts().shape(node.input(0));
  const auto index = shape ? normalize_axis(axis, shape->size()) : std::nullopt;
  return index ? (*shape)[*index].size() : std::nullopt;
}

void Conversion::set(Attribute attribute) {
  const Attribute* present = node.attribute(attribute.name());
  if (present && *present == attribute) return;
  node.set_attribute(std::move(attribute));
  changed_ = true;
}

void Conversion::drop(std::string_view attribute) {
  if (!node.attribute(attribute)) return;
  node.remove_attribute(attribute);
  changed_ = true;
}

void Conversion::set_operator(std::string op_type) {
  node.set_operator(std::move(op_type));
  changed_ = true;
}

void Conversion::set_input(std::size_t index, Value value) {
  std::vector<Value> inputs = node.inputs();
  inputs.resize(std::max(inputs.size(), index + 1));
  context_.released.push_back(std::exchange(inputs[index], value));
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  if (inputs == node.inputs()) return;
  node.set_inputs(inputs);
  changed_ = true;
}

void Conversion::set_input(std::size_t index, Tensor tensor) {
  set_input(index, Builder::before(node).constant(std::move(tensor)));
}

Value Conversion::referenced(const Attribute& attribute, std::string holder) {
  const std::string& name = attribute.as<AttributeReference>().name;
  if (target() < 12 || context_.omitted_attributes.contains({node.graph().function(), name})) {
    refuse(fmt::format("attribute {} depends on the function's caller", quote(attribute.name())));
  }
  return op("Constant", {}, {attribute.renamed(std::move(holder))});
}

void Conversion::list_to_input(std::string_view name, std::size_t index) {
  const Attribute* list = node.attribute(name);
  if (!list) return;
  if (list->get_if<AttributeReference>()) {
    set_input(index, referenced(*list, "value_ints"));
  } else if (!list->as<Ints>().empty() || name == "shape" || node.is("Unsqueeze")) {
    set_input(index, ints(list->as<Ints>()));
  }
  drop(name);
}

void Conversion::list_to_attribute(std::size_t index, const std::string& name) {
  if (node.input(index)) {
    const Ints list = constant(index, name).to_ints();
    if (!list.empty()) set({name, list});
  }
  set_input(index, Value());
}

void Conversion::number_to_input(std::string_view name, std::size_t index) {
  const Attribute* number = node.attribute(name);
  if (!number) return;
  const DataType dtype = facts().dtype(node.input(0));
  const bool is_reference = number->get_if<AttributeReference>() != nullptr;
  if (!is_reference && dtype != DataType::undefined) {
    set_input(index, Tensor::scalar(number->as<float>(), dtype));
  } else if (target() >= 15) {
    const Value value = is_reference ? referenced(*number, "value_float")
                                     : op("Constant", {}, {number->renamed("value_float")});
    set_input(index, op("CastLike", {value, node.input(0)}));
  } else {
    refuse("the element type of its input is not known");
  }
  drop(name);
}

void Conversion::number_to_attribute(std::size_t index, const std::string& name) {
  if (node.input(index)) {
    const Tensor tensor = constant(index, name);
    if (tensor.size() != 1 || !tensor.is_plain()) refuse(quote(name) + " is not one number");
    const double number = tensor.to_doubles()[0];
    if (static_cast<float>(number) != number) refuse(quote(name) + " is not exactly a float32");
    set({name, number});
  }
  set_input(index, Value());
}

Value Conversion::op(std::string op_type, std::vector<Value> inputs, Attributes attributes) {
  if (!operator_revision(op_type, target())) refuse("it would need " + op_type);
  return Builder::before(node).op(std::move(op_type), std::move(inputs), std::move(attributes));
}

void Conversion::replace(Value result) {
  if (const auto heir = result.producer()) {
    if (!node.name().empty()) heir->rename(node.name());
    heir->set_metadata(node.metadata());
  }
  for (const Value input : node.inputs()) context_.released.push_back(input);
  replace_node(node, {result});
  changed_ = true;
}

}  // namespace onnx_surgeon::opset
