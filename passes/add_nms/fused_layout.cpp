#include "fused_layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "boxes.h"
#include "labels.h"
#include "onnx_surgeon/spelling.h"
#include "scores.h"

namespace onnx_surgeon::nms {
namespace {

// Along the wrong axis, the fifth element is another box's first coordinate, and not a score.
std::optional<Fused> traced(Value tensor, const ConcreteFacts& concrete) {
  const Ints shape = concrete.shape(tensor);
  if (shape.size() != 3) return std::nullopt;
  for (const std::size_t axis : {2U, 1U}) {
    if (shape[axis] < 5) continue;
    const Geometry geometry = concrete.geometry(tensor, axis);
    const Column fifth = concrete.column(tensor, axis, 4);
    const bool is_score = is_decoded(geometry) ? fifth.grid_terms == 0 : fifth.is_probability();
    if (geometry != Geometry::unknown && is_score && !fifth.softmax) {
      return Fused{.tensor = tensor, .axis = axis, .width = shape[axis], .geometry = geometry};
    }
  }
  return std::nullopt;
}

/// Whether the fifth column is objectness, if the graph shows it. Objectness is a constant, has a
/// layer of its own beside boxes on anchors, or comes with the boxes from their layer.
std::optional<bool> shows_objectness(const Fused& head, const ConcreteFacts& concrete) {
  const auto column = [&](std::int64_t index) {
    return concrete.column(head.tensor, head.axis, index);
  };
  if (head.width == 5) return false;
  const Column fifth = column(4);
  if (fifth.product) return false;
  if (fifth.is_fixed) return true;
  const Column sixth = column(5);
  if (sixth.product) return std::nullopt;
  const Column size = column(2);
  const bool has_anchors = size.exponential || size.sigmoid;
  const bool is_apart = fifth.layer != sixth.layer;
  if (!has_anchors) return is_apart ? std::nullopt : std::optional(false);
  return is_apart || fifth.layer == size.layer ? std::optional(true) : std::nullopt;
}

Fused judged(Fused head, const ConcreteFacts& concrete) {
  const auto column = [&](std::int64_t index) {
    return concrete.column(head.tensor, head.axis, index);
  };
  if (!is_decoded(head.geometry)) {
    // YOLOX alone has one box for each cell, and a layer of its own for objectness.
    if (head.geometry != Geometry::offsets || head.width == 5 ||
        column(4).layer == column(5).layer) {
      throw not_decoded(head.tensor);
    }
    head.layout = Family::yolox;
    return head;
  }
  const auto objectness = shows_objectness(head, concrete);
  if (!objectness) {
    head.is_unsure = true;
  } else if (!*objectness) {
    head.layout = head.geometry == Geometry::corners ? Family::ppyoloe : Family::yolov8;
  } else if (column(2).exponential) {
    head.layout = Family::yolox;
  } else {
    head.layout = column(2).squared_sigmoid ? Family::yolov7 : Family::yolov5;
  }
  return head;
}

Fused as_requested(Fused head, Family layout, const ConcreteFacts& concrete) {
  head.layout = layout;
  if (head.geometry == Geometry::unknown) {
    if (layout == Family::yolox) head.geometry = Geometry::offsets;
  } else if (!is_decoded(head.geometry)) {
    if (layout != Family::yolox || head.geometry != Geometry::offsets)
      throw not_decoded(head.tensor);
  } else if (shows_objectness(head, concrete) == !head.has_objectness()) {
    throw Error(ErrorCode::invalid_argument,
                spell_option("layout") +
                    fmt::format(" contradicts the graph, in which the fifth column is {}",
                                head.has_objectness() ? "a class" : "objectness"))
        .at(head.tensor)
        .hint("leave it out");
  }
  return head;
}

// For a head whose computation cannot be followed, such as one quantised to com.microsoft
// operators.
std::optional<Fused> untraced(const HeadContext& context, Value tensor, const Labels& labels) {
  const Ints shape = context.concrete.shape(tensor);
  std::optional<Family> layout = context.parsed.layout;
  if (!layout && labels.class_count) {
    if (labels.task == "detect" && shape[1] == 4 + *labels.class_count) layout = Family::yolov8;
    if (labels.task.empty() && shape[2] == 5 + *labels.class_count) layout = Family::yolov5;
  }
  if (!layout) return std::nullopt;
  std::size_t axis = layout == Family::yolov8 ? 1 : 2;
  // Some exporters transpose YOLOv8's head.
  if (axis == 1 && shape[2] >= 5 && (shape[1] < 0 || shape[1] > 8 * shape[2])) axis = 2;
  const Geometry geometry = context.concrete.geometry(tensor, axis);
  return as_requested({.tensor = tensor, .axis = axis, .width = shape[axis], .geometry = geometry},
                      *layout, context.concrete);
}

void refuse_prototypes(const Fused& head, const std::vector<Value>& ends,
                       const ConcreteFacts& concrete) {
  constexpr std::int64_t mask_count = 32;
  for (const Value& end : ends) {
    const Ints shape = concrete.shape(end);
    if (shape.size() == 4 && shape[1] == mask_count && head.class_count() > mask_count) {
      throw refusal("these are a segmentation model's masks, which cannot follow their boxes")
          .at(end);
    }
  }
}

void check_class_count(const Fused& head, const Labels& labels, const HeadContext& context) {
  if (head.class_count() < 1) {
    throw Error(ErrorCode::shape_mismatch, context.concrete.describe(head.tensor) +
                                               " has no columns for classes in this " +
                                               spell_option("layout"));
  }
  if (labels.class_count.value_or(head.class_count()) == head.class_count()) return;
  const std::string mismatch =
      fmt::format("the metadata names {} classes, but the head has {} columns for them",
                  *labels.class_count, head.class_count());
  if (std::abs(*labels.class_count - head.class_count()) == 1 && context.parsed.layout) {
    throw Error(ErrorCode::invalid_argument, mismatch + " in this " + spell_option("layout"))
        .hint("yolov8 and ppyoloe have no column for objectness, and the others have one");
  }
  if (*labels.class_count < head.class_count() && !context.parsed.layout) {
    throw Error(ErrorCode::unsupported, mismatch + "; the rest may be masks, keypoints or angles")
        .hint("if they are all classes, give the " + spell_option("layout"));
  }
  context.report.warnings.push_back(mismatch);
}

}  // namespace

std::optional<Fused> recognise_fused(const HeadContext& context, const std::vector<Value>& ends) {
  const std::optional<Family> requested = context.parsed.layout;
  std::vector<Value> tensors = ends;
  std::erase_if(tensors, [&](const Value& end) { return context.concrete.shape(end).size() != 3; });
  if (tensors.size() != 1 || requested == Family::picodet) return std::nullopt;

  const Labels labels = read_labels(context.graph.model().metadata());
  std::optional<Fused> head = traced(tensors[0], context.concrete);
  if (head) {
    if (head->geometry == Geometry::rotated) throw oriented(head->tensor);
    head = requested ? as_requested(*head, *requested, context.concrete)
                     : judged(*head, context.concrete);
  } else {
    head = untraced(context, tensors[0], labels);
  }
  if (!head) return std::nullopt;
  refuse_prototypes(*head, ends, context.concrete);
  head->has_logits =
      read_scores(context, {.tensor = head->tensor,
                            .axis = head->axis,
                            .first = 4,
                            .end = head->width,
                            .are_vouched_for = requested || head->geometry == Geometry::unknown});
  if (head->is_unsure) {
    throw Error(ErrorCode::unsupported,
                "the graph does not show whether its fifth column is objectness or a class")
        .at(head->tensor)
        .hint("give " + spell_option("layout", "yolov5") +
              " if the score is that column times the class's, or yolov8 if it is a class");
  }
  check_class_count(*head, labels, context);
  return head;
}

}  // namespace onnx_surgeon::nms
