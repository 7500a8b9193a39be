#include "operators/custom.h"

#include <utility>

namespace onnx_surgeon {
namespace {

const detail::OperatorTable& (*default_operators)() = nullptr;
thread_local const detail::OperatorTable* scoped_operators = nullptr;

const CustomOperator* find_in(const detail::OperatorTable& table, const std::string& op_type,
                              std::string_view domain) {
  const CustomOperator* for_any = nullptr;
  for (auto [at, end] = table.equal_range(op_type); at != end; ++at) {
    if (at->second.domain == domain) return &at->second;
    if (!at->second.domain) for_any = &at->second;
  }
  return for_any;
}

}  // namespace

void detail::set_default_operators(const OperatorTable& (*get)()) noexcept {
  default_operators = get;
}

detail::OperatorScope::OperatorScope(const OperatorTable& table)
    : outer_(std::exchange(scoped_operators, &table)) {}

detail::OperatorScope::~OperatorScope() { scoped_operators = outer_; }

const CustomOperator* detail::find_custom_operator(const std::string& op_type,
                                                   std::string_view domain) {
  const CustomOperator* custom =
      scoped_operators ? find_in(*scoped_operators, op_type, domain) : nullptr;
  return custom ? custom : find_in(default_operators(), op_type, domain);
}

const CustomOperator* find_custom_operator(const Node& node) {
  const CustomOperator* custom = detail::find_custom_operator(
      node.op_type(), node.is_standard() ? std::string_view() : node.domain());
  if (!custom || node.graph().model().find_function(node)) return nullptr;
  const OperatorRow* row = custom->domain == "" ? find_operator_row(node.op_type()) : nullptr;
  return row && node.opset() >= row->since ? nullptr : custom;
}

}  // namespace onnx_surgeon
