#pragma once

#include "eval/call.h"

namespace onnx_surgeon::eval {

/// Equal, for a call whose inputs are strings.
Tensor equal_strings(Call& call);

}  // namespace onnx_surgeon::eval
