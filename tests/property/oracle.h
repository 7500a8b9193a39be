#pragma once

#include <memory>

#include "onnx_surgeon/runtime.h"

struct OrtSession;

namespace onnx_surgeon::test {

/// A model in ONNX Runtime, with its optimiser off. Unlike `run`, it starts no threads and can be
/// run twice, which makes small models several times quicker. Failures are `runtime_failure`.
class Oracle {
 public:
  explicit Oracle(const Model& model);
  NamedTensors run(const NamedTensors& inputs) const;

 private:
  std::shared_ptr<OrtSession> session_;
  std::vector<std::string> outputs_;
};

}  // namespace onnx_surgeon::test
