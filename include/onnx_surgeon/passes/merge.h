#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

struct MergeOptions {
  /// The model to append.
  std::filesystem::path file{};
  /// Each is OUT=IN: a value of this model feeds an input of the other. With none, outputs feed
  /// the inputs that have their names.
  std::vector<std::string> connect{};
};

/// Appends another model, in the later of the two opsets. The inputs and outputs that are not
/// connected remain, this model's first. Inputs of equal name and type become one.
ONNX_SURGEON_API Report merge(Model& model, const MergeOptions& options);
/// The same with a model in memory, in place of `options.file`.
ONNX_SURGEON_API Report merge(Model& model, const Model& other, const MergeOptions& options = {});

/// Records in the second part of a model which inputs and outputs the whole has. When that part is
/// appended, the result gets them in their order, and the two parts' symbols mean the same.
ONNX_SURGEON_API void record_whole(Model& part, const Model& whole);

}  // namespace onnx_surgeon
