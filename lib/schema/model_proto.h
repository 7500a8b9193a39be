#pragma once

#include "onnx_surgeon/error.h"
#include "schema/onnx.h"

namespace onnx_surgeon::detail {

inline onnx::ModelProto model_proto(const std::string& bytes) {
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes)) {
    throw Error(ErrorCode::limit_exceeded, "protobuf cannot read the model: it nests too deeply");
  }
  return model;
}

}  // namespace onnx_surgeon::detail
