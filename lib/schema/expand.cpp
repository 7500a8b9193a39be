#include "schema/expand.h"

#include <algorithm>

#include "ir/expansion.h"
#include "schema/libonnx.h"
#include "wire/decode.h"

namespace onnx_surgeon {
namespace {

/// Whether every node of `body` means at `place` what it means where it is.
bool keeps_its_meaning(const Graph& body, const Graph& place) {
  for (const Node& node : body.nodes()) {
    const int here = node.opset();
    int there = place.opset(node.domain());
    if (there == 0) there = place.model().opset(node.domain());
    if (there != 0 && there != here && !body.model().find_function(node)) {
      const auto revision = operator_revision(node.op_type(), here, node.domain());
      if (!revision || revision != operator_revision(node.op_type(), there, node.domain())) {
        return false;
      }
    }
    for (const Graph* inner : node.subgraphs()) {
      if (!keeps_its_meaning(*inner, place)) return false;
    }
  }
  return true;
}

const Attribute* default_of(const Function& function, const std::string& name) {
  const auto found = std::ranges::find(function.attribute_defaults(), name, &Attribute::name);
  return found == function.attribute_defaults().end() ? nullptr : &*found;
}

void bind_references(const Node& node, const Node& call, const Function& function) {
  for (const Graph* inner : node.subgraphs()) {
    for (const Node& each : inner->nodes()) bind_references(each, call, function);
  }
  if (!node.has_attribute_references()) return;
  for (const Attribute& attribute : Attributes(node.attributes())) {
    const auto* reference = attribute.get_if<AttributeReference>();
    if (!reference) continue;
    const Attribute* given = call.attribute(reference->name);
    if (!given) given = default_of(function, reference->name);
    if (given) {
      node.set_attribute(given->renamed(attribute.name()));
    } else {
      node.remove_attribute(attribute.name());
    }
  }
}

}  // namespace

std::optional<std::vector<Value>> detail::expand_function(const Function& function,
                                                          const Node& call, Builder& build,
                                                          const std::vector<Value>& inputs) {
  const Graph& body = function.body();
  require_bounded_expansion(body.model());
  const auto parameters = body.inputs();
  // Where the outer attribute turns out to be absent, the default would have had to apply.
  const auto hides_default = [&](const Attribute& attribute) {
    return attribute.get_if<AttributeReference>() && default_of(function, attribute.name());
  };
  if (inputs.size() > parameters.size() || call.output_count() > body.outputs().size() ||
      !call.subgraphs().empty() || std::ranges::any_of(call.attributes(), hides_default) ||
      !keeps_its_meaning(body, build.graph())) {
    return std::nullopt;
  }
  ValueMap values;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    values[parameters[i]] = i < inputs.size() ? inputs[i] : Value();
  }
  Transaction transaction(build.graph().model());
  auto outputs = build.splice(body, values);
  NodeData* copy = Access::last(build);
  for (std::size_t left = body.node_count(); left > 0; --left, copy = copy->previous) {
    bind_references(handle(copy), call, function);
    // A body's declarations cannot hold for every call.
    for (ValueData* output : copy->outputs) {
      if (output) output->type = {};
    }
  }
  transaction.commit();
  outputs.resize(call.output_count());
  return outputs;
}

std::optional<std::vector<Value>> expand(const Node& call, Builder& build,
                                         const std::vector<Value>& inputs,
                                         const std::vector<Type>& input_types) {
  if (const Function* local = call.graph().model().find_function(call)) {
    return detail::expand_function(*local, call, build, inputs);
  }
  if (call.has_attribute_references() || !call.subgraphs().empty()) return std::nullopt;
  auto bytes = detail::function_body(call, input_types);
  if (!bytes) return std::nullopt;
  Model holder;
  detail::Source source = detail::source_of(std::move(*bytes));
  Function* function = nullptr;
  try {
    function = &detail::decode_function(source, holder);
  } catch (const Error&) {
    return std::nullopt;  // A few of ONNX's bodies leave an optional output undefined.
  }
  // ONNX publishes a new body whenever an opset would break the old one.
  if (call.is_standard()) function->set_opset("", call.opset());
  return detail::expand_function(*function, call, build, inputs);
}

}  // namespace onnx_surgeon
