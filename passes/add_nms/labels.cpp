#include "labels.h"

namespace onnx_surgeon::nms {
namespace {

// The length of a Python or JSON list or dictionary of strings.
std::optional<std::int64_t> count_items(std::string_view text) {
  if (!text.starts_with('[') && !text.starts_with('{')) return std::nullopt;
  std::int64_t count = 0;
  bool counted = false;
  char open_quote = 0;
  for (std::size_t i = 1; i < text.size(); ++i) {
    const char c = text[i];
    if (open_quote != 0) {
      if (c == '\\') ++i;
      if (c == open_quote) open_quote = 0;
    } else if (c == '\'' || c == '"') {
      open_quote = c;
      if (!counted) ++count;
      counted = true;
    } else if (c == ',') {
      counted = false;
    }
  }
  return count > 0 && open_quote == 0 ? std::optional(count) : std::nullopt;
}

}  // namespace

Labels read_labels(const Metadata& metadata) {
  const std::string task = metadata.find("task").value_or("");
  const std::string end_to_end = metadata.find("end2end").value_or("");
  return {.task = metadata.find("kpt_shape") ? "pose" : task,
          .nms_free = end_to_end == "True" || end_to_end == "true",
          .class_count = count_items(metadata.find("names").value_or(""))};
}

}  // namespace onnx_surgeon::nms
