#pragma once

// Link onnx_surgeon::add_nms to use this.

#include <cstdint>
#include <optional>
#include <string>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"

namespace onnx_surgeon {

/// docs/detectors.md explains each of these.
struct AddNmsOptions {
  /// Unset, these three and `background_class` are those of the NMS that is replaced. Without one
  /// they are 100, 0.45, 0.25 and -1.
  std::optional<std::int64_t> topk{};
  std::optional<float> iou_thres{};
  std::optional<float> conf_thres{};
  /// A number or a symbol.
  std::optional<Dim> batch_size{};
  /// "640", or height and width as "480x640".
  std::string img_size{};
  std::optional<std::int64_t> background_class{};
  /// Let boxes suppress those of other classes.
  bool class_agnostic = false;
  /// Of TensorRT's node.
  std::string domain = "trt.plugins";
  /// Keep Paddle's input `scale_factor`, and give boxes in the original picture's pixels.
  bool keep_scale_factor = false;
  /// The family of the head, such as "yolov5" or "detr".
  std::string layout{};
  /// Give each box its best class alone.
  bool best_class_only = false;
  /// Empty keeps all.
  Ints classes{};
  /// The names of two values, for a detector that is not recognised.
  std::string boxes{};
  std::string scores{};
  /// "corners" or "centre"; "corners-yx" or "centre-yx" if y comes first.
  std::string box_coding{};
  /// "none" or "sigmoid".
  std::string score_activation{};
  /// "trt-plugin", "onnx" or "static". Unset, it is the plugin if that can carry the head.
  std::string form{};
  /// How many of a picture's best candidates the static form compares, and any form of rotated
  /// boxes.
  std::optional<std::int64_t> candidates{};
  /// "small" or "full".
  std::string masks{};
  /// "pixels" or "fractions" of the network's input.
  std::string box_units{};
  /// Widths and heights in pixels, separated by commas, from the finest level to the coarsest.
  std::string anchors{};
  /// How many points follow each box, in a model whose metadata does not say.
  std::optional<std::int64_t> keypoints{};
  /// An output of the head to use, where the model has several.
  std::string head{};
};

/// Ends a detector in an NMS, whose outputs are `num_dets`, `det_boxes`, `det_scores`,
/// `det_classes`, and any keypoints and masks. Throws `unsupported` if it is unsure of the boxes
/// and scores.
ONNX_SURGEON_API Report add_nms(Model& model, const AddNmsOptions& options = {});

}  // namespace onnx_surgeon
