#pragma once

#include "head.h"

namespace onnx_surgeon::nms {

/// Applies --best-class-only and then --classes, as YOLO's own post-processing does, by pushing the
/// other scores far below any threshold. Throws if an option names a class that the head lacks.
void filter_classes(Head& head, const AddNmsOptions& options, Builder& build);

}  // namespace onnx_surgeon::nms
