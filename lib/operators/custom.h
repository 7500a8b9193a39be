#pragma once

// Which custom operators are known. Inference stands below the registry, so the registry hands its
// tables down through here.

#include <map>
#include <string>

#include "onnx_surgeon/operators.h"

namespace onnx_surgeon::detail {

/// By type. Those of one type differ in their domains.
using OperatorTable = std::multimap<std::string, CustomOperator, std::less<>>;

/// Says how to get the process's table. It is asked for when an uncommon operator is first met.
void set_default_operators(const OperatorTable& (*get)()) noexcept;

/// In the scope's table, or else the process's; null if neither has it.
const CustomOperator* find_custom_operator(const std::string& op_type, std::string_view domain);

/// While it lives, this thread looks in `table` before the process's.
class OperatorScope {
 public:
  explicit OperatorScope(const OperatorTable& table);
  OperatorScope(const OperatorScope&) = delete;
  OperatorScope& operator=(const OperatorScope&) = delete;
  ~OperatorScope();

 private:
  const OperatorTable* outer_;
};

}  // namespace onnx_surgeon::detail
