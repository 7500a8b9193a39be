#include "labels.h"

#include "onnx_surgeon/class_names.h"

namespace onnx_surgeon::nms {

Labels read_labels(const Metadata& metadata) {
  const std::string task = metadata.find("task").value_or("");
  const std::string end_to_end = metadata.find("end2end").value_or("");
  const std::int64_t classes = std::ssize(class_names(metadata));
  return {.task = metadata.find("kpt_shape") ? "pose" : task,
          .nms_free = end_to_end == "True" || end_to_end == "true",
          .class_count = classes > 0 ? std::optional(classes) : std::nullopt};
}

}  // namespace onnx_surgeon::nms
