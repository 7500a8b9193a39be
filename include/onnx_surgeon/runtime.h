#pragma once

// Running a model in ONNX Runtime, which is loaded on first use. Nothing else needs it.

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// Runs the model on the CPU with ONNX Runtime's optimiser off, lowering a copy first if it has a
/// plugin's operators. Inputs must have the declared types and sizes: nothing is converted.
///
/// The outputs come in the model's order. A sequence `y` comes as `y[0]`, `y[1]` and so on, a map
/// as `y.keys` and `y.values`, and an optional that holds nothing is left out.
ONNX_SURGEON_API NamedTensors run(const Model& model, const NamedTensors& inputs);

/// Names the ONNX Runtime library to load, unless $ONNX_SURGEON_ORT names one or one is loaded.
ONNX_SURGEON_API void set_runtime_library(const std::filesystem::path& library);

/// ONNX Runtime's release. Throws `runtime_unavailable` if it cannot be loaded.
ONNX_SURGEON_API std::string runtime_version();

}  // namespace onnx_surgeon
