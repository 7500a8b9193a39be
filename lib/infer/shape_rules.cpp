// Which rule infers a standard operator: ours, or else that of ONNX's schema.

#include <algorithm>

#include "infer/context.h"
#include "schema/libonnx.h"

namespace onnx_surgeon::detail {

ShapeRule find_shape_rule(std::string_view op_type) {
  static const ShapeRules table = [] {
    ShapeRules made;
    add_elementwise_rules(made);
    add_layout_rules(made);
    add_indexing_rules(made);
    add_network_rules(made);
    add_control_flow_rules(made);
    return made;
  }();
  const auto found = table.find(op_type);
  return found == table.end() ? nullptr : found->second;
}

void infer_from_schema(InferenceContext& context) {
  const Node& node = context.node;
  if (!node.subgraphs().empty()) return;
  std::vector<Type> types;
  std::vector<std::optional<Tensor>> data;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    const Facts& facts = context.input(i);
    if (node.input(i) && !facts.type.is_known()) return;
    types.push_back(facts.type);
    const bool is_read =
        facts.constant && (facts.constant->size() <= most_elements || is_list(*facts.constant));
    data.push_back(is_read ? facts.constant : std::nullopt);
  }
  auto outputs = infer_with_schema(node, types, data);
  for (std::size_t i = 0; i < std::min(outputs.size(), context.outputs.size()); ++i) {
    context.outputs[i].type = std::move(outputs[i]);
  }
}

}  // namespace onnx_surgeon::detail
