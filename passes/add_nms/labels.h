#pragma once

// What Ultralytics' and YOLOv5's exporters write into a model's metadata.

#include <cstdint>
#include <optional>
#include <string>

#include "onnx_surgeon/metadata.h"

namespace onnx_surgeon::nms {

struct Labels {
  /// "detect", "segment", "pose", "obb"; empty if it is not stated.
  std::string task{};
  bool nms_free = false;
  std::optional<std::int64_t> class_count{};
};

Labels read_labels(const Metadata& metadata);

}  // namespace onnx_surgeon::nms
