#pragma once

// For programs that hold an onnx::ModelProto. The model crosses as bytes, so your ONNX and Protobuf
// need not be the releases that this library uses. Include and link them yourself.

#include <concepts>
#include <filesystem>
#include <string>
#include <utility>

#include "onnx_surgeon/io.h"

namespace onnx_surgeon {

/// External data is looked for in `folder`, if one is given.
template <class ModelProto>
Model from_proto(const ModelProto& proto, const std::filesystem::path& folder = {}) {
  std::string bytes;
  if (!proto.SerializeToString(&bytes)) {
    throw Error(ErrorCode::limit_exceeded, "Protobuf cannot serialise the model")
        .hint("past 2 GiB, save it with external data and load the file");
  }
  return from_bytes(std::move(bytes), folder);
}

/// `to_proto<onnx::ModelProto>(model)` has every weight inside, so it cannot pass 2 GiB.
template <std::default_initializable ModelProto>
ModelProto to_proto(const Model& model) {
  ModelProto proto;
  if (!proto.ParseFromString(to_bytes(model))) {
    throw Error(ErrorCode::invalid_model, "Protobuf cannot parse the model");
  }
  return proto;
}

}  // namespace onnx_surgeon
