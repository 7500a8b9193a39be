#pragma once

// Small detectors with seeded weights, for pictures of 32x64: 42 cells at strides 8, 16 and 32.

#include <string>

#include "helpers.h"
#include "onnx_surgeon/passes/add_nms.h"

namespace onnx_surgeon::test {

/// Nodes that define `name`: a constant; [B,channels,h,w]; [B,channels,42]; [B,42,channels].
std::string seeded_constant(const std::string& name, const Ints& dims, double low, double high);
std::string layer(const std::string& name, int channels, int stride);
std::string pyramid(const std::string& name, int channels);
std::string pyramid_rows(const std::string& name, int channels);

/// Nodes that define `grid` [42,2], in cells, and `stride` [42,1].
std::string grid_of_cells(bool y_first = false);

/// Nodes that define `corners` [B,42,4] and `by_class` [B,classes,42], as PP-YOLOE does.
std::string distance_head(int classes = 3, bool y_first = false);
/// Nodes that define `divided` from `corners` and `scale_factor`.
std::string scale_division();
/// Nodes that define `centres` [B,42,4] from `corners`.
std::string corners_to_centres();
/// Nodes that define `centres`, `objectness` [B,42,1] and `classes` [B,42,count], as YOLOv5 does.
std::string anchor_head(int count = 3, bool as_yolov7 = false);

/// Opset 11, with the inputs `image` and `scale_factor`, and outputs of no declared type.
Model detector(const std::string& nodes, const std::vector<std::string>& outputs,
               const Shape& image = {"B", 3, 32, 64});
void describe_as(Model& model, std::vector<std::pair<std::string, std::string>> properties);

/// The named value for a fixed batch of two pictures.
Numbers value_of(const Model& model, const std::string& name);

/// The values that the NMS node reads, as `value_of` gives them.
struct Fed {
  Numbers boxes;
  Numbers scores;
  bool centres = false;
  Report report;
};
/// Adds the node to a copy, and checks that copy.
Fed fed_by(const Model& model, const AddNmsOptions& options = {});

void check_nms_refused(Model model, const std::string& words, const AddNmsOptions& options = {});

}  // namespace onnx_surgeon::test
