#pragma once

#include <string>

#include "onnx_surgeon/error.h"

namespace onnx_surgeon::runtime {

/// Loads ONNX Runtime, for good, and returns the address of its `OrtGetApiBase`.
void* load_entry_point();

/// The error for a missing ONNX Runtime, with how to get it.
Error unavailable(std::string cause);

}  // namespace onnx_surgeon::runtime
