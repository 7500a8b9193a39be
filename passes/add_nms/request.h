#pragma once

#include <optional>

#include "efficient_nms.h"
#include "onnx_surgeon/passes/add_nms.h"
#include "onnx_surgeon/toolkit.h"
#include "probe.h"

namespace onnx_surgeon::nms {

enum class Layout { ppyoloe, picodet, yolov5, yolov7, yolov8, yolox };

struct BoxCoding {
  bool centres = false;
  bool y_first = false;
};

/// The options, checked, and with their words read.
struct Request {
  AddNmsOptions options{};
  std::optional<Layout> layout{};
  std::optional<Size> image_size{};
  std::optional<BoxCoding> coding{};
  std::optional<bool> sigmoid{};
};

void declare_options(PassDeclaration<AddNmsOptions> pass);
Request read_request(const AddNmsOptions& options);

}  // namespace onnx_surgeon::nms
