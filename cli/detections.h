#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "class_names.h"
#include "inputs.h"

namespace onnx_surgeon::cli {

struct Detection {
  /// Left, top, right and bottom, in the photo's pixels.
  std::array<double, 4> box;
  double score;
  std::int64_t category;
  /// Empty if the class has none.
  std::string name;
};

/// The first image's rows in the count, boxes, scores and classes that end a detector.
std::vector<Detection> find_detections(const NamedTensors& outputs, const Inputs& inputs,
                                       const ClassNames& names, Terminal& terminal);

void draw_detections(const std::vector<Detection>& detections, Image& image);

}  // namespace onnx_surgeon::cli
