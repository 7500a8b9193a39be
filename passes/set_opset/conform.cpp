// The part of a conversion that follows from the two schemas alone.

#include <fmt/format.h>

#include <map>

#include "conversion.h"
#include "onnx_surgeon/signature.h"

namespace onnx_surgeon::opset {
namespace {

void conform_attributes(Conversion& c, const Signature& source, const Signature& target) {
  for (const Attribute& attribute : Attributes(c.node.attributes())) {
    if (target.attributes.contains(attribute.name())) continue;
    const auto formal = source.attributes.find(attribute.name());
    if (formal == source.attributes.end() || formal->second.fallback != attribute) {
      c.refuse(fmt::format("it has no attribute {} there, to set to {}", quote(attribute.name()),
                           to_string(*c.attribute(attribute.name()))));
    }
    c.drop(attribute.name());
  }
  for (const auto& [name, formal] : target.attributes) {
    if (formal.required && !c.node.attribute(name)) c.refuse("it needs attribute " + quote(name));
  }
}

void check_values(const Conversion& c, const std::vector<Value>& values,
                  const FormalParameters& formals, std::string_view side,
                  std::map<std::string, DataType>& bound) {
  for (std::size_t index = 0; index < std::max(values.size(), formals.list.size()); ++index) {
    const FormalParameter* formal = formals.at(index);
    if (index >= values.size() || !values[index]) {
      if (formal && formal->required) c.refuse(fmt::format("it needs {} '{}'", side, formal->name));
      continue;
    }
    if (!formal) c.refuse(fmt::format("it has no {} {} there", side, index));
    const Type& type = c.facts().type(values[index]);
    if (!formal->accepts(type)) {
      c.refuse(fmt::format("{} '{}' cannot be {} there", side, formal->name,
                           type.is_tensor() ? to_string(type.dtype()) : to_string(type)));
    }
    if (formal->type_variable.empty() || type.dtype() == DataType::undefined) continue;
    const DataType other = bound.try_emplace(formal->type_variable, type.dtype()).first->second;
    if (other != type.dtype()) {
      c.refuse(
          fmt::format("it cannot mix {} and {} there", to_string(other), to_string(type.dtype())));
    }
  }
}

/// Omitted values at the end count against a schema that has no place for them.
void trim_omitted(Conversion& c, const Signature& target) {
  const std::size_t inputs = c.node.input_count();
  if (inputs > 0 && !target.inputs.at(inputs - 1))
    c.set_input(inputs - 1, c.node.input(inputs - 1));

  std::size_t outputs = c.node.output_count();
  if (outputs < 2 || target.outputs.at(outputs - 1)) return;
  while (outputs > 1 && !c.node.output(outputs - 1)) --outputs;
  if (outputs == 1) c.replace(c.op(c.node.op_type(), c.node.inputs(), c.node.attributes()));
}

}  // namespace

void conform(Conversion& c, const std::string& source_op_type) {
  const Signature* source = find_signature(source_op_type, c.source());
  const Signature* target = find_signature(c.node.op_type(), c.target());
  if (source == target) return;
  if (!target || target->deprecated) c.refuse("there is no such operator there");
  conform_attributes(c, *source, *target);
  std::map<std::string, DataType> bound;
  check_values(c, c.node.inputs(), target->inputs, "input", bound);
  check_values(c, c.node.outputs(), target->outputs, "output", bound);
  trim_omitted(c, *target);
}

}  // namespace onnx_surgeon::opset
