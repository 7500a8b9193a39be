#pragma once

// Running a model in ONNX Runtime, which is loaded on first use. Nothing else needs it.

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

struct SessionOptions {
  /// For the work inside an operator; 0 means one a core.
  unsigned threads = 0;
  /// Lets ONNX Runtime share buffers by the shapes that the model declares, as it does by default.
  /// That is quicker, and fails where an exporter has declared a wrong one.
  bool trust_declared_shapes = false;
};

/// A model loaded once, to run many times: on the CPU, with ONNX Runtime's optimiser off, and with
/// plugins' operators lowered. It holds a copy, so the model may change or go.
class ONNX_SURGEON_API Session {
 public:
  explicit Session(const Model& model, const SessionOptions& options = {});
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  /// Inputs must have the declared types and sizes: nothing is converted. Several threads may run
  /// one session at once.
  ///
  /// The outputs come in the model's order. A sequence `y` comes as `y[0]`, `y[1]` and so on, a map
  /// as `y.keys` and `y.values`, and an optional that holds nothing is left out.
  NamedTensors run(const NamedTensors& inputs) const;

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

/// `Session(model).run(inputs)`, with the inputs checked before the model is loaded.
ONNX_SURGEON_API NamedTensors run(const Model& model, const NamedTensors& inputs);

/// Names the ONNX Runtime library to load, unless $ONNX_SURGEON_ORT names one or one is loaded.
ONNX_SURGEON_API void set_runtime_library(const std::filesystem::path& library);

/// ONNX Runtime's release. Throws `runtime_unavailable` if it cannot be loaded.
ONNX_SURGEON_API std::string runtime_version();

}  // namespace onnx_surgeon
