#pragma once

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon::merging {

/// Brings both models to the same version of every domain.
void align_opsets(Model& model, Model& other, Report& report);

/// Copies the functions of `other` into `model`. One whose name is taken gets another, and so do
/// its calls in `other`.
void adopt_functions(Model& model, Model& other, Report& report);

}  // namespace onnx_surgeon::merging
