#include "operators/custom.h"

#include <utility>

namespace onnx_surgeon {
namespace {

const detail::OperatorTable& (*default_operators)() = nullptr;
thread_local const detail::OperatorTable* scoped_operators = nullptr;

const CustomOperator* find_in(const detail::OperatorTable& table, const std::string& op_type) {
  const auto found = table.find(op_type);
  return found == table.end() ? nullptr : &found->second;
}

}  // namespace

void detail::set_default_operators(const OperatorTable& (*get)()) noexcept {
  default_operators = get;
}

detail::OperatorScope::OperatorScope(const OperatorTable& table)
    : outer_(std::exchange(scoped_operators, &table)) {}

detail::OperatorScope::~OperatorScope() { scoped_operators = outer_; }

const CustomOperator* detail::find_custom_operator(const std::string& op_type) {
  const CustomOperator* custom = scoped_operators ? find_in(*scoped_operators, op_type) : nullptr;
  return custom ? custom : find_in(default_operators(), op_type);
}

const CustomOperator* find_custom_operator(const Node& node) {
  const CustomOperator* custom = detail::find_custom_operator(node.op_type());
  return custom && !node.graph().model().find_function(node) ? custom : nullptr;
}

}  // namespace onnx_surgeon
