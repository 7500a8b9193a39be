#pragma once

// Heads that hold boxes and scores in one tensor: four box columns, perhaps objectness, and then
// one column for each class.

#include "head.h"

namespace onnx_surgeon::nms {

struct Fused {
  Value tensor{};
  /// The axis of the columns.
  std::size_t axis = 2;
  std::int64_t width = 0;
  Family layout = Family::yolov8;
  /// `offsets` have yet to be decoded.
  Geometry geometry = Geometry::centres;
  bool has_logits = false;
  /// Nothing says whether the fifth column is objectness.
  bool is_unsure = false;

  bool has_objectness() const { return layout != Family::yolov8 && layout != Family::ppyoloe; }
  std::int64_t class_count() const { return width - (has_objectness() ? 5 : 4); }
};

/// Judges by --layout, by how the graph computes the columns, or else by the metadata.
std::optional<Fused> recognise_fused(const HeadContext& context, const std::vector<Value>& ends);

}  // namespace onnx_surgeon::nms
