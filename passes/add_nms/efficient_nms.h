#pragma once

// TensorRT's EfficientNMS_TRT node: its attributes, its types and its lowering.

#include <array>
#include <cstdint>
#include <vector>

#include "onnx_surgeon/operators.h"

namespace onnx_surgeon::nms {

inline constexpr const char* op_type = "EfficientNMS_TRT";
inline constexpr std::array output_names{"num_dets", "det_boxes", "det_scores", "det_classes"};

/// Only this many (box, class) pairs of an image, the best, enter suppression.
inline constexpr std::int64_t candidate_limit = 5000;
/// TensorRT's TopK takes no more at once.
inline constexpr std::int64_t top_k_limit = 3839;
/// The largest max_output_boxes that we take.
inline constexpr std::int64_t output_limit = 100'000;

/// The defaults are the plugin's own.
struct Parameters {
  float score_threshold = 0.5F;
  float iou_threshold = 0.5F;
  std::int64_t max_output_boxes = 100;
  std::int64_t background_class = -1;
  bool sigmoid = false;
  bool centres = false;
  bool class_agnostic = false;
};

Attributes to_attributes(const Parameters& parameters);
/// Reads a node, whoever made it. Throws if the plugin would refuse it.
Parameters read_node(const Node& node, const Inference& facts);

std::vector<Type> result_types(const Dim& batch, std::int64_t rows, DataType dtype);
/// The type of the boxes and scores; undefined if it is not known.
DataType real_type(const Node& node, const Inference& facts);

std::vector<Value> write_suppression(const Node& node, const Inference& facts, Builder& build);
/// The same in fixed shapes, among the best `top_k_limit` pairs.
std::vector<Value> write_fixed_suppression(const Node& node, const Inference& facts,
                                           Builder& build);
CustomOperator custom_operator();

}  // namespace onnx_surgeon::nms
