// Boxes and scores in two tensors, whether the model's outputs or the user's choice.

#include <fmt/format.h>

#include <algorithm>

#include "head.h"
#include "scale_factor.h"

namespace onnx_surgeon::nms {
namespace {

/// Which axis is which.
struct Pairing {
  Value boxes;
  Value scores;
  std::size_t side_axis = 0;
  std::size_t class_axis = 0;
  /// There are as many classes as boxes, so the shapes do not show `class_axis`.
  bool is_square = false;
};

// Boxes are [B,N,4], [B,4,N], [B,N,C,4] or, for one picture, [N,4].
std::optional<std::size_t> side_axis_of(const Ints& shape) {
  if (shape.size() < 2 || shape.size() > 4) return std::nullopt;
  if (shape.back() == 4) return shape.size() - 1;
  return shape.size() == 3 && shape[1] == 4 ? std::optional<std::size_t>(1) : std::nullopt;
}

std::int64_t box_count(const Ints& shape, std::size_t side_axis) {
  return shape[shape.size() == 2 ? 0 : side_axis == 1 ? 2 : 1];
}

// Scores are [B,N,C], [B,C,N], [B,N,C,1] or, for one class, [B,N]; beside boxes [N,4], [N,C].
std::optional<Pairing> pair_up(Value boxes, Value scores, const Probe& probe) {
  const Ints box_shape = probe.shape(boxes);
  const auto side_axis = side_axis_of(box_shape);
  if (!side_axis) return std::nullopt;
  const std::int64_t count = box_count(box_shape, *side_axis);
  Pairing pairing{boxes, scores, *side_axis, 2};
  const Ints shape = probe.shape(scores);
  if (box_shape.size() == 2) {
    pairing.class_axis = 1;
    return shape.size() == 2 && shape[0] == count ? std::optional(pairing) : std::nullopt;
  }
  if (shape.size() == 3 && shape[2] == count) {
    pairing.is_square = shape[1] == count;
    pairing.class_axis = pairing.is_square ? 2 : 1;
    return pairing;
  }
  const bool fits = shape.size() == 2 || shape.size() == 3 || (shape.size() == 4 && shape[3] == 1);
  return fits && shape[1] == count ? std::optional(pairing) : std::nullopt;
}

Head head_of(const Search& search, const Pairing& pairing) {
  const Probe& probe = search.probe;
  Builder& build = search.build;
  const Ints shape = probe.shape(pairing.scores);
  Head head{.boxes = pairing.boxes,
            .scores = pairing.scores,
            .box_type = probe.dtype(pairing.boxes),
            .score_type = probe.dtype(pairing.scores),
            .class_count = pairing.class_axis < shape.size() ? shape[pairing.class_axis] : 1,
            .centres = probe.geometry(pairing.boxes, pairing.side_axis) == Geometry::centres,
            .in_pixels = false,
            .description = fmt::format("boxes {} and scores {}", probe.describe(pairing.boxes),
                                       probe.describe(pairing.scores))};
  if (probe.shape(pairing.boxes).size() == 2) {
    head.boxes = build.op("Unsqueeze", {head.boxes}, {{"axes", Ints{0}}});
    head.scores = build.op("Unsqueeze", {head.scores}, {{"axes", Ints{0}}});
    return head;
  }
  if (pairing.side_axis == 1) head.boxes = swap_last_axes(build, head.boxes);
  if (pairing.class_axis == 1) head.scores = swap_last_axes(build, head.scores);
  if (shape.size() != 3) head.scores = build.op("Reshape", {head.scores}, {{"shape", {0, 0, -1}}});
  if (pairing.is_square) {
    search.report.warnings.push_back(
        fmt::format("there are as many classes as boxes; the scores were read as {}",
                    pairing.class_axis == 1 ? "[B,C,N]" : "[B,N,C]"));
  }
  return head;
}

bool is_sum(const Value& output) {
  return look_through(output, {"Identity", "Cast", "Reshape", "Squeeze", "Unsqueeze"})
      .producer_if("ReduceSum")
      .has_value();
}

bool ends_as_paddle_does(const Graph& graph, Value boxes) {
  return std::ranges::all_of(graph.outputs(), is_sum) || !scale_divisions(graph, boxes).empty();
}

}  // namespace

Head named_head(const Search& search) {
  const Probe& probe = search.probe;
  const Value boxes = search.graph.value(search.request.options.boxes);
  const Value scores = search.graph.value(search.request.options.scores);
  const auto side_axis = side_axis_of(probe.shape(boxes));
  if (!side_axis) {
    throw Error(
        ErrorCode::shape_mismatch,
        fmt::format("--boxes {} is not [B,N,4], [B,4,N] or [B,N,C,4]", probe.describe(boxes)))
        .hint("choose the value that holds four numbers for each box");
  }
  const auto pairing = pair_up(boxes, scores, probe);
  if (!pairing) {
    throw Error(
        ErrorCode::shape_mismatch,
        fmt::format("--scores {} has no axis for the {} boxes of {}", probe.describe(scores),
                    box_count(probe.shape(boxes), *side_axis), quote(boxes.name())))
        .hint("choose the value that holds one score for each box and class");
  }
  const Column score = probe.column(scores, 0, 0);
  if (score.is_raw() && score.layer && !score.layer.is_input() && !search.request.sigmoid) {
    search.report.warnings.emplace_back(
        "the scores pass through no Sigmoid or Softmax; see --score-activation");
  }
  return head_of(search, *pairing);
}

std::optional<Head> paired_head(const Search& search, const std::vector<Value>& ends) {
  if (ends.size() != 2) return std::nullopt;
  const Probe& probe = search.probe;
  for (const std::size_t first : {0U, 1U}) {
    auto pairing = pair_up(ends[first], ends[1 - first], probe);
    if (!pairing || probe.shape(pairing->scores).size() != 3) continue;

    const Geometry geometry = probe.geometry(pairing->boxes, pairing->side_axis);
    const Column score = probe.column(pairing->scores, 0, 0);
    const bool is_paddle = ends_as_paddle_does(search.graph, pairing->boxes);
    const bool is_decoded = geometry == Geometry::corners || geometry == Geometry::centres;
    // A Softmax has a background among its classes, and the graph does not say which.
    const bool scores_are_clear =
        score.softmax ? search.request.options.background_class >= 0
                      : score.grid_terms == 0 && (!score.is_raw() || search.request.sigmoid);
    const bool boxes_are_scores = !is_decoded &&
                                  probe.column(pairing->boxes, 0, 0).is_probability() &&
                                  side_axis_of(probe.shape(pairing->scores));
    if (is_paddle ? boxes_are_scores : !(is_decoded && scores_are_clear)) continue;

    if (is_paddle && pairing->is_square) pairing->class_axis = 1;
    Head head = head_of(search, *pairing);
    head.in_pixels = is_paddle || (pairing->class_axis == 1 && !score.softmax);
    return head;
  }
  return std::nullopt;
}

}  // namespace onnx_surgeon::nms
