// Which operators have a 16-bit form.

#include <algorithm>

#include "queries.h"
#include "rules.h"

namespace onnx_surgeon::mixed_precision {
namespace {

/// Their schemas allow 16 bits, but ONNX's own definition or ONNX Runtime's kernel fails on them.
bool fails_in_half(const Node& node) {
  return node.is("MeanVarianceNormalization") ||
         (has_trait(node, Trait::scatters) && node.string_attribute("reduction", "none") != "none");
}

/// Whether the float32 inputs may have 16 bits, and each float32 result then does too.
bool has_form(const Survey& survey, const Node& node, int opset) {
  const Signature* signature = find_signature(node.op_type(), opset);
  if (!signature) return false;
  // The converter gives these their results' types itself.
  if (node.is({"Cast", "ConstantOfShape", "If", "Loop", "Scan"}))
    return signature->outputs.at(0)->accepts(survey.format.dtype);
  std::vector<std::string_view> variables;
  for (std::size_t index = 0; index < node.input_count(); ++index) {
    if (!survey.is_float.contains(node.input(index)) || must_stay_exact(node, index)) continue;
    const FormalParameter* formal = signature->inputs.at(index);
    if (!formal || !formal->accepts(survey.format.dtype)) return false;
    if (index < signature->inputs.list.size()) variables.emplace_back(formal->type_variable);
  }
  for (std::size_t index = 0; index < node.output_count(); ++index) {
    if (!survey.is_float.contains(node.output(index))) continue;
    const FormalParameter* formal = signature->outputs.at(index);
    if (!formal || std::ranges::count(variables, formal->type_variable) == 0) return false;
  }
  return node.subgraphs().empty();
}

bool has_plugins_form(const Survey& survey, const Node& node) {
  const CustomOperator* custom = find_custom_operator(node);
  return survey.format.dtype == DataType::float16 && custom && custom->takes_float16 &&
         custom->takes_float16(node);
}

std::optional<Cause> obstacle(const Survey& survey, const Node& node, bool meets_opaque) {
  const bool is_defined = node.is_standard() && find_signature(node.op_type(), node.opset());
  if (!is_defined && !has_plugins_form(survey, node)) return Cause{Reason::not_standard};
  if (meets_opaque) return Cause{Reason::opaque};
  if (!is_defined) return {};
  if (has_trait(node, Trait::quantizes | Trait::quantized) || node.is("BitCast"))
    return Cause{Reason::quantised};
  if (fails_in_half(node)) return Cause{Reason::no_form};
  if (has_form(survey, node, node.opset())) return {};
  for (int opset = node.opset() + 1; opset <= newest_opset(); ++opset) {
    if (has_form(survey, node, opset))
      return Cause{.reason = Reason::later_opset, .figure = static_cast<double>(opset)};
  }
  return Cause{Reason::no_form};
}

}  // namespace

void keep_unconvertible(Survey& survey, const std::unordered_set<Value>& opaque) {
  for (const Node& node : survey.nodes) {
    const std::vector<Value> values = boundary(node);
    const auto meets = [&](const std::unordered_set<Value>& some) {
      return std::ranges::any_of(values, [&](Value value) { return some.contains(value); });
    };
    if (survey.kept.contains(node) || !meets(survey.is_float)) continue;
    if (const auto cause = obstacle(survey, node, meets(opaque))) survey.kept.emplace(node, *cause);
  }
}

}  // namespace onnx_surgeon::mixed_precision
