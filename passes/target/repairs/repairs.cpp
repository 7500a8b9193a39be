#include "repairs.h"

namespace onnx_surgeon::repairs {

std::vector<Repair> node_repairs() { return {}; }

}  // namespace onnx_surgeon::repairs
