#pragma once

#include <memory>

#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon::runtime {

/// A model of standard operators, loaded into ONNX Runtime.
class Session {
 public:
  explicit Session(const Model& model);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  NamedTensors run(const NamedTensors& inputs) const;

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

}  // namespace onnx_surgeon::runtime
