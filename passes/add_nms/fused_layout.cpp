#include "fused_layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "labels.h"

namespace onnx_surgeon::nms {
namespace {

// Mask coefficients, keypoints and angles all come last, so the last few columns show them.
constexpr std::int64_t last_columns_traced = 3;

bool is_decoded(Geometry geometry) {
  return geometry == Geometry::corners || geometry == Geometry::centres;
}

Error not_decoded(Value tensor) {
  return refusal(
             "its boxes are not decoded, and the anchors or grid that would decode them are not "
             "in the file; export it again with decoding")
      .at(tensor);
}

// Along the wrong axis, the fifth element is another box's first coordinate, and not a score.
std::optional<Fused> traced(Value tensor, const Probe& probe) {
  const Ints shape = probe.shape(tensor);
  if (shape.size() != 3) return std::nullopt;
  for (const std::size_t axis : {2U, 1U}) {
    if (shape[axis] < 5) continue;
    const Geometry geometry = probe.geometry(tensor, axis);
    const Column fifth = probe.column(tensor, axis, 4);
    const bool is_score = is_decoded(geometry) ? fifth.grid_terms == 0 : fifth.is_probability();
    if (geometry != Geometry::unknown && is_score && !fifth.softmax) {
      return Fused{.tensor = tensor, .axis = axis, .width = shape[axis], .geometry = geometry};
    }
  }
  return std::nullopt;
}

void refuse_extra_columns(const Fused& head, const Probe& probe) {
  const auto refuse = [&](const char* cause) { throw refusal(cause).at(head.tensor); };
  if (head.geometry == Geometry::rotated) {
    refuse("these are oriented boxes, and the node compares upright boxes only");
  }
  const bool has_logits = probe.column(head.tensor, head.axis, 4).is_raw();
  for (std::int64_t i = std::max<std::int64_t>(5, head.width - last_columns_traced); i < head.width;
       ++i) {
    const Column column = probe.column(head.tensor, head.axis, i);
    if (column.grid_terms != 0) {
      refuse("its last columns are keypoints, as in a pose model, which cannot follow their boxes");
    }
    if (column.is_raw() && !has_logits) {
      refuse(
          "its last columns are not scores; they look like a segmentation model's mask "
          "coefficients, or keypoints, which cannot follow their boxes");
    }
  }
}

// Heads that decode distances have no objectness, except YOLOv6's constant one.
Layout decoded_layout(const Fused& head, const Probe& probe) {
  const Column size = probe.column(head.tensor, head.axis, 2);
  const Column fifth = probe.column(head.tensor, head.axis, 4);
  if (head.width > 5 && !fifth.product) {
    if (size.exponential) return Layout::yolox;
    if (size.sigmoid) return size.squared_sigmoid ? Layout::yolov7 : Layout::yolov5;
    if (fifth.is_fixed) return Layout::yolov5;
  }
  return head.geometry == Geometry::corners ? Layout::ppyoloe : Layout::yolov8;
}

Fused judged(Fused head, const Search& search) {
  const Probe& probe = search.probe;
  const auto column = [&](std::int64_t index) {
    return probe.column(head.tensor, head.axis, index);
  };
  if (is_decoded(head.geometry)) {
    if (column(head.width - 1).is_raw() && !search.request.sigmoid) {
      throw Error(ErrorCode::unsupported, "its scores pass through no Sigmoid")
          .at(head.tensor)
          .hint("if they are logits, add --score-activation sigmoid");
    }
    head.layout = decoded_layout(head, probe);
    return head;
  }
  // YOLOX alone has one box for each cell, and a layer of its own for objectness.
  if (head.geometry == Geometry::offsets && head.width > 5 && column(4).layer != column(5).layer) {
    head.layout = Layout::yolox;
    return head;
  }
  throw not_decoded(head.tensor);
}

Fused as_requested(Fused head, Layout layout, const Search& search) {
  head.layout = layout;
  if (is_decoded(head.geometry) && layout == Layout::yolox) return head;
  if (layout != Layout::yolox && head.geometry != Geometry::unknown && !is_decoded(head.geometry)) {
    search.report.warnings.emplace_back(
        "the graph does not seem to decode its boxes; they are taken as decoded, as --layout says");
  }
  head.geometry = layout == Layout::yolox     ? Geometry::offsets
                  : layout == Layout::ppyoloe ? Geometry::corners
                                              : Geometry::centres;
  return head;
}

// For a head whose computation cannot be followed, such as one quantised to com.microsoft
// operators.
std::optional<Fused> untraced(const Search& search, Value tensor, const Labels& labels) {
  const Ints shape = search.probe.shape(tensor);
  std::optional<Layout> layout = search.request.layout;
  if (!layout && labels.class_count) {
    if (labels.task == "detect" && shape[1] == 4 + *labels.class_count) layout = Layout::yolov8;
    if (labels.task.empty() && shape[2] == 5 + *labels.class_count) layout = Layout::yolov5;
  }
  if (!layout) return std::nullopt;
  std::size_t axis = layout == Layout::yolov8 ? 1 : 2;
  // Some exporters transpose YOLOv8's head.
  if (axis == 1 && shape[2] >= 5 && (shape[1] < 0 || shape[1] > 8 * shape[2])) axis = 2;
  const Geometry geometry = search.probe.geometry(tensor, axis);
  if (geometry != Geometry::unknown && !search.request.layout) throw not_decoded(tensor);
  return as_requested({.tensor = tensor, .axis = axis, .width = shape[axis], .geometry = geometry},
                      *layout, search);
}

void refuse_prototypes(const Fused& head, const std::vector<Value>& ends, const Probe& probe) {
  constexpr std::int64_t mask_count = 32;
  for (const Value& end : ends) {
    const Ints shape = probe.shape(end);
    if (shape.size() == 4 && shape[1] == mask_count && head.class_count() > mask_count) {
      throw refusal("these are a segmentation model's masks, which cannot follow their boxes")
          .at(end);
    }
  }
}

void check_class_count(const Fused& head, const Labels& labels, const Search& search) {
  if (head.class_count() < 1) {
    throw Error(ErrorCode::shape_mismatch, search.probe.describe(head.tensor) +
                                               " has no columns for classes in this --layout");
  }
  if (labels.class_count.value_or(head.class_count()) == head.class_count()) return;
  const std::string mismatch =
      fmt::format("the metadata names {} classes, but the head has {} columns for them",
                  *labels.class_count, head.class_count());
  if (*labels.class_count < head.class_count() && !search.request.layout) {
    throw Error(ErrorCode::unsupported, mismatch + "; the rest may be masks, keypoints or angles")
        .hint("if they are all classes, give the --layout");
  }
  search.report.warnings.push_back(mismatch);
}

}  // namespace

std::optional<Fused> recognise_fused(const Search& search, const std::vector<Value>& ends) {
  const std::optional<Layout> requested = search.request.layout;
  std::vector<Value> tensors = ends;
  std::erase_if(tensors, [&](const Value& end) { return search.probe.shape(end).size() != 3; });
  if (tensors.size() != 1 || requested == Layout::picodet) return std::nullopt;

  const Labels labels = read_labels(search.graph.model().metadata());
  std::optional<Fused> head = traced(tensors[0], search.probe);
  if (head) {
    refuse_extra_columns(*head, search.probe);
    head = requested ? as_requested(*head, *requested, search) : judged(*head, search);
  } else {
    head = untraced(search, tensors[0], labels);
  }
  if (!head) return std::nullopt;
  refuse_prototypes(*head, ends, search.probe);
  check_class_count(*head, labels, search);
  return head;
}

}  // namespace onnx_surgeon::nms
