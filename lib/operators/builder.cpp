// The part of Builder that knows what each opset has.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/edit.h"
#include "onnx_surgeon/signature.h"
#include "onnx_surgeon/spelling.h"
#include "onnx_surgeon/version.h"
#include "operators/custom.h"

namespace onnx_surgeon {
namespace {

/// Slice had no steps before opset 10, where those of 1 can be left out.
bool is_unit_steps(const NodeSpec& spec, const Attribute& attribute) {
  const auto* steps = attribute.get_if<Ints>();
  return spec.op_type == "Slice" && attribute.name() == "steps" && steps &&
         std::ranges::all_of(*steps, [](std::int64_t step) { return step == 1; });
}

void move_lists_to_inputs(Builder& build, NodeSpec& spec) {
  if (spec.attributes.empty()) return;
  // A refusal must come before the first constant is added.
  for (const Value& input : spec.inputs)
    detail::require_visible(detail::data_of(build.graph()), input);
  std::erase_if(spec.attributes, [&](const Attribute& attribute) {
    const auto* list = attribute.get_if<Ints>();
    const auto* one = attribute.get_if<std::int64_t>();
    if (!list && !one) return false;
    const auto input = input_for_list(spec.op_type, attribute.name(), build.opset());
    if (!input) return is_unit_steps(spec, attribute);
    spec.inputs.resize(std::max(spec.inputs.size(), *input + 1));
    spec.inputs[*input] = build.constant(Tensor::of(list ? *list : Ints{*one}), attribute.name());
    return true;
  });
}

bool is_defined_elsewhere(const Model& model, const NodeSpec& spec) {
  // Whoever adds one of ONNX's operators means ONNX's, and not a runtime's forerunner of it.
  const CustomOperator* custom = detail::find_custom_operator(spec.op_type, "");
  return (custom && !(custom->domain && find_operator_row(spec.op_type))) ||
         std::ranges::any_of(model.functions(), [&](const Function* function) {
           return function->name() == spec.op_type &&
                  detail::is_standard_domain(function->domain());
         });
}

Error missing_operator(const std::string& op_type, const OperatorRow* row, int opset) {
  Error error(ErrorCode::invalid_edit,
              fmt::format("opset {} has no operator {}", opset, quote(op_type)));
  if (row && opset < row->since) {
    return error.hint(fmt::format("it came with opset {}; first run {}", row->since,
                                  spell_pass("set-opset", std::to_string(row->since))));
  }
  if (row) return error.hint(fmt::format("opset {} was the last to have it", row->until - 1));
  std::vector<std::string> known;
  for (const OperatorRow& each : operator_table()) known.emplace_back(each.op_type);
  const std::string nearest = did_you_mean(op_type, known);
  return error.hint(nearest.empty() ? "give an operator of your own a domain" : nearest);
}

Error missing_attribute(const std::string& op_type, const std::string& name,
                        const Signature& signature, int opset) {
  Error error(ErrorCode::invalid_edit,
              fmt::format("{} has no attribute {} in opset {}", op_type, quote(name), opset));
  if (std::ranges::count(signature.inputs.list, name, &FormalParameter::name) > 0) {
    return error.hint("there it is an input");
  }
  std::vector<std::string> known;
  known.reserve(signature.attributes.size());
  for (const auto& attribute : signature.attributes) known.push_back(attribute.first);
  return error.hint(known.empty() ? "it has none"
                                  : fmt::format("it has {}", fmt::join(known, ", ")));
}

void require_defined(const Builder& build, const NodeSpec& spec) {
  const int opset = build.opset();
  if (opset == 0 || opset > newest_known_opset || spec.op_type.empty()) return;
  const OperatorRow* row = find_operator_row(spec.op_type);
  if (!row || opset < row->since || (row->until != 0 && opset >= row->until)) {
    if (is_defined_elsewhere(build.graph().model(), spec)) return;
    throw missing_operator(spec.op_type, row, opset);
  }
  if (spec.op_type == "Cast" && opset < 6 && !spec.attributes.empty() &&
      spec.attributes.front().get_if<std::int64_t>()) {
    throw Error(ErrorCode::invalid_edit, "before opset 6, Cast names its type in words")
        .hint("first run " + spell_pass("set-opset", "13"));
  }
  for (const Attribute& attribute : spec.attributes) {
    const std::string& name = attribute.name();
    const bool is_list = attribute.get_if<Ints>() || attribute.get_if<std::int64_t>();
    if (is_unit_steps(spec, attribute) || (is_list && input_for_list(spec.op_type, name, opset)))
      continue;
    const Signature* signature = find_signature(spec.op_type, opset);
    if (signature && !signature->attributes.contains(name)) {
      throw missing_attribute(spec.op_type, name, *signature, opset);
    }
  }
}

}  // namespace

Value Builder::op(std::string op_type, std::vector<Value> inputs, Attributes attributes) {
  return node({std::move(op_type), std::move(inputs), std::move(attributes)}).output();
}

Node Builder::node(NodeSpec spec) {
  if (detail::is_standard_domain(spec.domain)) {
    if (checks_nodes_ && !spec.unchecked) require_defined(*this, spec);
    move_lists_to_inputs(*this, spec);
  }
  return add(std::move(spec));
}

}  // namespace onnx_surgeon
