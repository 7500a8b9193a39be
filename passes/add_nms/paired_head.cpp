// Boxes and scores in two tensors, whether the model's outputs or the user's choice.

#include <fmt/format.h>

#include <algorithm>

#include "boxes.h"
#include "onnx_surgeon/spelling.h"
#include "scale_factor.h"
#include "scores.h"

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

void require_background(const Search& search, const Pairing& pairing) {
  if (search.request.options.background_class || !search.probe.column(pairing.scores, 0, 0).softmax)
    return;
  throw Error(ErrorCode::unsupported,
              "the graph does not show which class of this Softmax is the background")
      .at(pairing.scores)
      .hint("give " + spell_option("background-class") +
            ", which is often 0, or -1 if there is none");
}

void require_clear_axes(const Search& search, const Pairing& pairing) {
  if (pairing.is_square) {
    throw Error(ErrorCode::unsupported,
                "there are as many classes as boxes, so either axis may be the classes'")
        .at(pairing.scores)
        .hint("name scores of the shape [B,N,C,1]");
  }
  const auto pictures = picture_inputs(search.graph);
  const bool is_batched = !pictures.empty() && pictures[0].type().rank() == 4U;
  const auto batch = search.request.options.batch_size;
  if (search.probe.shape(pairing.boxes).size() == 2 && is_batched &&
      (batch ? batch : pictures[0].shape()->front().size()) != 1) {
    throw Error(ErrorCode::unsupported, "boxes [N,4] have no axis for the batch")
        .at(pairing.boxes)
        .hint("give " + spell_option("batch-size", "1"));
  }
}

/// Paddle's heads give corners and probabilities, even where the graph cannot be followed.
Head head_of(const Search& search, const Pairing& pairing, bool is_paddle) {
  const Probe& probe = search.probe;
  Builder& build = search.build;
  const Ints shape = probe.shape(pairing.scores);
  Head head{.boxes = pairing.boxes,
            .scores = pairing.scores,
            .box_type = probe.dtype(pairing.boxes),
            .score_type = probe.dtype(pairing.scores),
            .class_count = pairing.class_axis < shape.size() ? shape[pairing.class_axis] : 1,
            .description = fmt::format("boxes {} and scores {}", probe.describe(pairing.boxes),
                                       probe.describe(pairing.scores))};
  read_boxes(search, {pairing.boxes, pairing.side_axis},
             is_paddle ? Convention{.centres = false} : Convention(), head);
  const bool has_classes = pairing.class_axis < shape.size();
  head.sigmoid = read_scores(search, {.tensor = pairing.scores,
                                      .axis = has_classes ? pairing.class_axis : 0,
                                      .end = std::max<std::int64_t>(head.class_count, 1),
                                      .are_vouched_for = is_paddle});
  if (head.class_count != 1) require_background(search, pairing);
  require_clear_axes(search, pairing);
  if (probe.shape(pairing.boxes).size() == 2) {
    head.boxes = build.op("Unsqueeze", {head.boxes}, {{"axes", Ints{0}}});
    head.scores = build.op("Unsqueeze", {head.scores}, {{"axes", Ints{0}}});
    return head;
  }
  if (pairing.side_axis == 1) head.boxes = swap_last_axes(build, head.boxes);
  if (pairing.class_axis == 1) head.scores = swap_last_axes(build, head.scores);
  if (shape.size() != 3) head.scores = build.op("Reshape", {head.scores}, {{"shape", {0, 0, -1}}});
  return head;
}

bool is_sum(const Value& output) {
  return look_through(output, relabels).producer_if("ReduceSum").has_value();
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
    throw Error(ErrorCode::shape_mismatch,
                spell_option("boxes") +
                    fmt::format(" {} is not [B,N,4], [B,4,N] or [B,N,C,4]", probe.describe(boxes)))
        .hint("choose the value that holds four numbers for each box");
  }
  const auto pairing = pair_up(boxes, scores, probe);
  if (!pairing) {
    throw Error(ErrorCode::shape_mismatch,
                spell_option("scores") +
                    fmt::format(" {} has no axis for the {} boxes of {}", probe.describe(scores),
                                box_count(probe.shape(boxes), *side_axis), quote(boxes.name())))
        .hint("choose the value that holds one score for each box and class");
  }
  return head_of(search, *pairing, false);
}

std::optional<Head> paired_head(const Search& search, const std::vector<Value>& ends) {
  if (ends.size() != 2) return std::nullopt;
  const Probe& probe = search.probe;
  for (const std::size_t first : {0U, 1U}) {
    auto pairing = pair_up(ends[first], ends[1 - first], probe);
    if (!pairing || probe.shape(pairing->scores).size() != 3) continue;

    const bool has_boxes = is_decoded(probe.geometry(pairing->boxes, pairing->side_axis));
    const bool is_paddle = ends_as_paddle_does(search.graph, pairing->boxes);
    const bool has_scores = probe.column(pairing->scores, pairing->class_axis, 0).grid_terms == 0;
    const bool boxes_are_scores = !has_boxes &&
                                  probe.column(pairing->boxes, 0, 0).is_probability() &&
                                  side_axis_of(probe.shape(pairing->scores));
    if (is_paddle ? boxes_are_scores : !(has_boxes && has_scores)) continue;

    if (is_paddle && std::exchange(pairing->is_square, false)) pairing->class_axis = 1;
    return head_of(search, *pairing, is_paddle);
  }
  return std::nullopt;
}

}  // namespace onnx_surgeon::nms
