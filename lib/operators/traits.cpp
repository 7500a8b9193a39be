#include "onnx_surgeon/traits.h"

#include <algorithm>
#include <unordered_map>

#include "ir/edit.h"
#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/version.h"

namespace onnx_surgeon {
namespace {

bool is_dropout_switched_off(const Node& node) {
  if (!node.is("Dropout") || node.opset() < 7) return false;
  const Value training = node.input(2);
  const auto mode = training ? training.constant() : std::nullopt;
  return !training || (mode && mode->dtype() == DataType::boolean && mode->to_ints() == Ints{0});
}

const OperatorRow* row_of(const Node& node) {
  const detail::Operator& op = *detail::data_of(node).op;
  if (!op.row && op.standard) op.row = find_operator_row(op.op_type);
  return op.row;
}

}  // namespace

const OperatorRow* find_operator_row(std::string_view op_type) {
  static const auto rows = [] {
    std::unordered_map<std::string_view, const OperatorRow*> by_name;
    for (const OperatorRow& row : operator_table()) by_name.emplace(row.op_type, &row);
    return by_name;
  }();
  const auto found = rows.find(op_type);
  return found == rows.end() ? nullptr : found->second;
}

std::vector<std::string_view> operators_with(Trait any) {
  std::vector<std::string_view> op_types;
  for (const OperatorRow& row : operator_table()) {
    if (row.traits.has_any(any)) op_types.push_back(row.op_type);
  }
  return op_types;
}

const OperatorTraits& traits_of(const Node& node) {
  static const OperatorTraits unknown;
  if (const OperatorRow* row = row_of(node)) return row->traits;
  const CustomOperator* custom = find_custom_operator(node);
  return custom ? custom->traits : unknown;
}

std::vector<Value> data_inputs(const Node& node) {
  const OperatorTraits& traits = traits_of(node);
  std::vector<Value> inputs;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    if (node.input(i) && traits.role(i) == InputRole::data) inputs.push_back(node.input(i));
  }
  return inputs;
}

bool only_moves_first_input(const Node& node) {
  return has_trait(node, Trait::moves_data) && data_inputs(node) == std::vector{node.input(0)};
}

bool is_deterministic(const Node& node) {
  const int opset = node.opset();
  if (opset == 0 || opset > newest_known_opset) return false;
  if (node.graph().model().find_function(node)) return false;
  if (node.domain() == "ai.onnx.ml") {
    return operator_revision(node.op_type(), opset, node.domain()).has_value();
  }
  const OperatorRow* row = row_of(node);
  if (!row || opset < row->since) return false;
  if (row->traits.has_any(Trait::random) && !is_dropout_switched_off(node)) return false;
  return std::ranges::all_of(node.subgraphs(), [](const Graph* graph) {
    return std::ranges::all_of(graph->nodes(), is_deterministic);
  });
}

}  // namespace onnx_surgeon
