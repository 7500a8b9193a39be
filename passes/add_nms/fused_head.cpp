// Takes a fused head apart into boxes and scores.

#include <fmt/format.h>

#include "boxes.h"
#include "fused_layout.h"
#include "grid.h"
#include "onnx_surgeon/spelling.h"

namespace onnx_surgeon::nms {
namespace {

Value columns(Builder& build, Value rows, std::int64_t first, std::int64_t end) {
  return build.op("Slice", {rows},
                  {{"starts", Ints{first}}, {"ends", Ints{end}}, {"axes", Ints{2}}});
}

Ints yolox_strides(std::int64_t box_count, const Size& picture) {
  for (const Ints& strides : {Ints{8, 16, 32}, Ints{8, 16, 32, 64}, Ints{4, 8, 16, 32}}) {
    std::int64_t count = 0;
    for (const std::int64_t stride : strides) count += cell_count(picture, stride);
    if (count == box_count) return strides;
  }
  throw refusal(
      fmt::format("its boxes are not decoded, and {} of them fit no YOLOX grid on a "
                  "picture of {}x{}; its anchors are not in the file",
                  box_count, picture[0], picture[1]));
}

// centre = (offset + cell) * stride, size = exp(size) * stride
Value decode_yolox(Builder& build, Value rows, const std::vector<Cell>& cells, DataType dtype) {
  std::vector<double> positions;
  std::vector<double> strides;
  for (const Cell& cell : cells) {
    positions.insert(positions.end(), {cell.x, cell.y});
    strides.push_back(cell.stride);
  }
  const std::int64_t count = std::ssize(cells);
  const Value grid = build.constant(Tensor::of_doubles(dtype, {count, 2}, positions), "cells");
  const Value centre = build.op("Add", {columns(build, rows, 0, 2), grid});
  const Value size = build.op("Exp", {columns(build, rows, 2, 4)});
  return build.op("Mul",
                  {build.op("Concat", {centre, size}, {{"axis", 2}}),
                   build.constant(Tensor::of_doubles(dtype, {count, 1}, strides), "cell_strides")});
}

// YOLOv7 does not train its class column when there is one class.
bool scores_by_objectness(const Fused& fused) {
  return fused.layout == Family::yolov7 && fused.class_count() == 1;
}

Value scores_of(const HeadContext& context, const Fused& fused, Value rows) {
  Builder& build = context.build;
  if (!fused.has_objectness()) return columns(build, rows, 4, fused.width);
  const Value objectness = columns(build, rows, 4, 5);
  if (scores_by_objectness(fused)) return objectness;
  if (fused.has_logits) {
    throw Error(
        ErrorCode::invalid_argument,
        spell_option("score-activation") + " cannot apply to a product of objectness and class");
  }
  return build.op("Mul", {columns(build, rows, 5, fused.width), objectness});
}

const char* family_of(const Fused& fused) {
  switch (fused.layout) {
    case Family::ppyoloe:
      return "PP-YOLOE";
    case Family::yolov5:
      return "YOLOv5/v6";
    case Family::yolov7:
      return "YOLOv7";
    case Family::yolox:
      return "YOLOX";
    default:
      return "YOLOv8/11";
  }
}

}  // namespace

std::optional<Head> fused_head(const HeadContext& context, const std::vector<Value>& ends) {
  const auto fused = recognise_fused(context, ends);
  if (!fused) return std::nullopt;
  Builder& build = context.build;
  const DataType dtype = context.concrete.dtype(fused->tensor);
  const Value rows = fused->axis == 2 ? fused->tensor : swap_last_axes(build, fused->tensor);
  const char* scoring = !fused->has_objectness()       ? "class scores"
                        : scores_by_objectness(*fused) ? "objectness as the score"
                                                       : "objectness times class as the score";
  Head head{.scores = scores_of(context, *fused, rows),
            .box_type = dtype,
            .score_type = dtype,
            .class_count = fused->class_count(),
            .sigmoid = fused->has_logits,
            .description = fmt::format("a {} head in {}, with {}", family_of(*fused),
                                       context.concrete.describe(fused->tensor), scoring)};
  if (fused->geometry == Geometry::offsets) {
    require_coding(context, true);
    const Size picture = network_size(context);
    const Ints strides =
        yolox_strides(context.concrete.shape(fused->tensor)[3 - fused->axis], picture);
    head.boxes = decode_yolox(build, rows, cells_of(picture, strides), dtype);
    head.coding.centres = true;
    head.units = BoxUnits::pixels;
    head.description += ", and decoded it with strides " + to_string(strides);
  } else {
    read_boxes(context, {fused->tensor, fused->axis}, {.centres = fused->layout != Family::ppyoloe},
               head);
    head.boxes = columns(build, rows, 0, 4);
  }
  return head;
}

}  // namespace onnx_surgeon::nms
