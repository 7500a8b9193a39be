#include "eval/kernels.h"

#include <utility>

namespace onnx_surgeon::eval {

void Kernels::add(std::string_view op_type, Opsets opsets, Kernel kernel) {
  entries_.emplace(op_type, Entry{opsets, std::move(kernel)});
}

void Kernels::add(std::string_view op_type, Opsets opsets, Results (*kernel)(Call&)) {
  add(op_type, opsets, Kernel(kernel));
}

const Kernel* Kernels::find(std::string_view op_type, int opset) const {
  const auto found = entries_.find(op_type);
  if (found == entries_.end()) return nullptr;
  const auto& [opsets, kernel] = found->second;
  return opset >= opsets.first && opset <= opsets.last ? &kernel : nullptr;
}

}  // namespace onnx_surgeon::eval
