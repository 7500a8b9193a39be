#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct SplitOptions {
  /// Where the second part is saved.
  std::filesystem::path file{};
  /// Names or globs of the values at which the first part ends.
  std::vector<std::string> at{};
  /// Each is NAME=float32[1,3,N], for a value on the cut whose type cannot be inferred.
  std::vector<std::string> types{};
  /// As in `ExtractOptions`.
  bool trust_dim_names = false;
};

/// Cuts the model in two, so that `merge` joins the parts to the same results. The model becomes
/// the first part, and the second is a side file; see `SideFiles`.
ONNX_SURGEON_API Report split(Model& model, const SplitOptions& options);
/// The same with the second part in memory, in place of `options.file`.
ONNX_SURGEON_API Report split(Model& model, Model& second, const SplitOptions& options);

}  // namespace onnx_surgeon
