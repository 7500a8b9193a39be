#pragma once

// Link onnx_surgeon::preproc to use this.

#include <filesystem>
#include <string>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct PreprocOptions {
  /// The YAML file; see docs/preproc.md.
  std::filesystem::path file{};
  /// The image input, where the model has several.
  std::string input{};
};

/// Puts a MetaX PreProc node in front of the network, so that the model takes a camera's bytes.
ONNX_SURGEON_API Report preproc(Model& model, const PreprocOptions& options);

}  // namespace onnx_surgeon
