#include "boxes.h"
#include "onnx_surgeon/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace onnx_surgeon::nms {
namespace {

constexpr std::int64_t boxes_sampled = 256;

double place_of(const ConcreteFacts& concrete, const BoxColumns& boxes, std::int64_t index,
                std::int64_t box) {
  return concrete.column(boxes.tensor, boxes.axis, index, box).offset;
}

// Cells are listed row by row, so x is the coordinate that moves first.
std::optional<bool> is_y_first(const ConcreteFacts& concrete, const BoxColumns& boxes) {
  const std::int64_t count = std::min(concrete.box_count(boxes.tensor, boxes.axis), boxes_sampled);
  const std::array start{place_of(concrete, boxes, 0, 0), place_of(concrete, boxes, 1, 0)};
  for (std::int64_t box = 1; box < count; ++box) {
    const auto moves = [&](std::size_t index) {
      const double place = place_of(concrete, boxes, static_cast<std::int64_t>(index), box);
      return std::abs(place - start[index]) > 1e-4 * std::abs(place);
    };
    if (moves(0) || moves(1)) return moves(0) != moves(1) ? std::optional(moves(1)) : std::nullopt;
  }
  return std::nullopt;
}

// The farthest cells lie near the picture's edge.
BoxUnits units_of(const ConcreteFacts& concrete, const BoxColumns& boxes) {
  const std::int64_t count = concrete.box_count(boxes.tensor, boxes.axis);
  double farthest = 0;
  for (std::int64_t sample = 0; sample < std::min(count, boxes_sampled); ++sample) {
    const std::int64_t box =
        count - 1 - (sample * std::max<std::int64_t>(count / boxes_sampled, 1));
    for (const std::int64_t index : {0, 1}) {
      const Column column = concrete.column(boxes.tensor, boxes.axis, index, box);
      if (column.is_inexact) return BoxUnits::unknown;
      farthest = std::max(farthest, column.offset);
    }
  }
  const auto is_near = [&](double edge) { return farthest > 0.6 * edge && farthest < 1.2 * edge; };
  if (is_near(1)) return BoxUnits::fractions;
  return is_near(static_cast<double>(std::ranges::max(concrete.picture()))) ? BoxUnits::pixels
                                                                            : BoxUnits::unknown;
}

void require_one_list_a_picture(const ConcreteFacts& concrete, Value boxes) {
  const Ints shape = concrete.shape(boxes);
  if (shape.size() < 3 || shape[0] < 0 || concrete.batch() < 0 || shape[0] == concrete.batch())
    return;
  throw Error(ErrorCode::unsupported,
              fmt::format("the first axis of the boxes {} is not the batch, which is {}; it may "
                          "count classes",
                          concrete.describe(boxes), concrete.batch()))
      .hint("name boxes [B,N,4] or [B,N,C,4] and scores [B,N,C] with " + spell_option("boxes") +
            " and " + spell_option("scores"));
}

Error contradiction(std::string_view shown) {
  return Error(
             ErrorCode::invalid_argument,
             spell_option("box-coding") + fmt::format(" contradicts the graph, in which {}", shown))
      .hint("leave it out");
}

}  // namespace

Error not_decoded(Value tensor) {
  return Error(ErrorCode::unsupported,
               "its boxes are not decoded, and the anchors or grid that would decode them are not "
               "in the file")
      .at(tensor)
      .hint("export the model again with decoding");
}

Error oriented(Value tensor) {
  return Error(ErrorCode::unsupported,
               "these are oriented boxes, and the node compares upright boxes only")
      .at(tensor);
}

void require_coding(const HeadContext& context, bool centres) {
  const auto& given = context.parsed.coding;
  if (given && given->centres != centres) {
    throw contradiction(centres ? "a box is a centre and a size" : "a box is two corners");
  }
}

void read_boxes(const HeadContext& context, const BoxColumns& boxes, const Convention& usual,
                Head& head) {
  const ConcreteFacts& concrete = context.concrete;
  require_one_list_a_picture(concrete, boxes.tensor);
  const Geometry geometry = concrete.geometry(boxes.tensor, boxes.axis);
  if (geometry == Geometry::rotated) throw oriented(boxes.tensor);
  if (geometry != Geometry::unknown && !is_decoded(geometry)) throw not_decoded(boxes.tensor);

  std::optional<bool> centres;
  std::optional<bool> y_first;
  if (is_decoded(geometry)) {
    centres = geometry == Geometry::centres;
    y_first = is_y_first(concrete, boxes);
    head.units = units_of(concrete, boxes);
  }
  if (const auto& given = context.parsed.coding) {
    if (centres) require_coding(context, *centres);
    if (given->y_first && y_first == false) throw contradiction("x comes first");
    head.coding = {given->centres, y_first.value_or(given->y_first)};
    return;
  }
  if (!centres) centres = usual.centres;
  if (!y_first) y_first = usual.y_first;
  if (!centres || !y_first) {
    throw Error(ErrorCode::unsupported,
                centres ? "the graph does not show whether x or y comes first in these boxes"
                        : "the graph does not show how these boxes are coded")
        .at(boxes.tensor)
        .hint("if they are decoded, give " + spell_option("box-coding", "corners") +
              " (x1, y1, x2, y2) or centre (x, y, width, height), or corners-yx or centre-yx if y "
              "comes first");
  }
  head.coding = {*centres, *y_first};
}

}  // namespace onnx_surgeon::nms
