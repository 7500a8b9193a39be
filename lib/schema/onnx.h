#pragma once

#include <onnx/onnx_pb.h>

namespace onnx_surgeon {

/// Our copy of ONNX has a namespace of its own; see cmake/Onnx.cmake.
namespace onnx = ::ONNX_NAMESPACE;

}  // namespace onnx_surgeon
