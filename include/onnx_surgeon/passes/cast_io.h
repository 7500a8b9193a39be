#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct CastIoOptions {
  /// Each is OLD=NEW, where NEW is an element type. OLD is the name of an input or output, a glob,
  /// or an element type, and they count in that order.
  std::vector<std::string> types{};
};

/// Changes the element types of inputs and outputs, which keep their names. The results are the
/// same for numbers that both types hold.
ONNX_SURGEON_API Report cast_io(Model& model, const CastIoOptions& options);

}  // namespace onnx_surgeon
