// Paddle2ONNX writes Paddle's NMS as a NonMaxSuppression with a long tail, or as one custom node.
// Either way, that node's inputs are the boxes and the scores.

#include <fmt/format.h>

#include <algorithm>

#include "head.h"

namespace onnx_surgeon::nms {
namespace {

bool is_tensorrt_nms(const Node& node) { return node.op_type().starts_with("BatchedNMS"); }

bool is_nms(const Node& node) {
  const std::string& type = node.op_type();
  return node.is("NonMaxSuppression") || is_tensorrt_nms(node) || type == "MultiClassNMS" ||
         type.starts_with("multiclass_nms") || type == "matrix_nms";
}

std::optional<double> stored_number(Value value) {
  value = look_through(value, {"Identity", "Cast"});
  const auto tensor = value.is_input() ? value.initializer() : value.constant();
  if (!tensor || tensor->size() != 1 || !tensor->is_plain()) return std::nullopt;
  return tensor->to_doubles()[0];
}

// The other operand, if `value` adds the constant 1.
Value less_one(Value value) {
  const auto add = value.producer_if("Add");
  for (std::size_t i = 0; add && i < 2; ++i) {
    if (stored_number(add->input(i)) == 1) return add->input(1 - i);
  }
  return {};
}

// For `normalized=False`, NMS reads x1, y1, x2 + 1, y2 + 1, but the results are not shifted.
Value unshifted(Value boxes) {
  const auto concat = boxes.producer_if("Concat");
  if (!concat || concat->input_count() != 4) return {};
  const auto split = concat->input(0).producer_if("Split");
  const std::vector parts{concat->input(0), concat->input(1), less_one(concat->input(2)),
                          less_one(concat->input(3))};
  return split && split->outputs() == parts ? split->input(0) : Value();
}

// Other exporters choose each box's class first, and move the boxes of each class apart. A TopK
// that keeps every class's score only shortens the list, as early PicoDet exports do.
bool reads_a_selection(const Node& nms, std::int64_t class_count) {
  const Value scores = look_through(nms.input(1), {"Identity", "Cast", "Transpose", "Unsqueeze"});
  return scores.producer_if("ReduceMax") ||
         std::ranges::any_of(upstream_of({nms.input(0), nms.input(1)}), [&](const Node& node) {
           return is_one_of(node, {"ArgMax", "NonZero", "Compress"}) ||
                  (node.is("TopK") && class_count <= 1);
         });
}

// Paddle drops its background class after NMS, with NonZero(class - background).
std::optional<double> dropped_class(const Node& nms) {
  for (const Node& node : upstream_of(nms.graph().outputs())) {
    if (!node.is("NonZero")) continue;
    const auto difference = node.input(0).producer_if("Sub");
    const Value classes = difference ? difference->input(0) : node.input(0);
    if (look_through(classes, {"Squeeze", "Reshape", "Gather"}) != nms.output()) continue;
    return difference ? stored_number(difference->input(1)) : 0;
  }
  return std::nullopt;
}

void warn_of_background(const Search& search, const Node& nms, std::int64_t class_count) {
  const double dropped = dropped_class(nms).value_or(-1);
  if (search.request.options.background_class < 0 && dropped >= 0 &&
      dropped < static_cast<double>(class_count)) {
    search.report.warnings.push_back(fmt::format(
        "the old NMS dropped class {0}; add --background-class {0} to do the same", dropped));
  }
}

}  // namespace

std::optional<Head> head_before_nms(const Search& search) {
  std::vector<Node> found = upstream_of(search.graph.outputs());
  std::erase_if(found,
                [](const Node& node) { return !is_nms(node) || !node.input(0) || !node.input(1); });
  if (found.empty()) return std::nullopt;
  if (found.size() > 1) {
    throw refusal(
        fmt::format("the model already has {} NMS nodes, as two-stage detectors and "
                    "exports with one NMS for each class do",
                    found.size()));
  }
  const Node nms = found[0];
  const Probe& probe = search.probe;
  const Value scores = nms.input(1);
  const bool by_class = !is_tensorrt_nms(nms);
  const std::size_t class_axis = by_class ? 1 : 2;
  const Ints shape = probe.shape(scores);
  const std::int64_t class_count = shape.size() > class_axis ? shape[class_axis] : -1;
  if (reads_a_selection(nms, class_count)) {
    throw refusal("the model already selects boxes for an NMS of its own; export it without NMS")
        .at(nms);
  }

  Value boxes = nms.input(0);
  if (const Value plain = unshifted(boxes)) {
    boxes = plain;
    search.report.warnings.emplace_back(
        "Paddle's NMS added one pixel to each width and height when comparing boxes; the new node "
        "does not, so overlaps near the threshold may be judged differently");
  }
  warn_of_background(search, nms, class_count);
  if (search.request.layout) {
    search.report.warnings.emplace_back("--layout has no effect on a model that ends in NMS");
  }
  return Head{.boxes = boxes,
              .scores = by_class ? swap_last_axes(search.build, scores) : scores,
              .box_type = probe.dtype(boxes),
              .score_type = probe.dtype(scores),
              .class_count = class_count,
              .centres = nms.int_attribute("center_point_box", 0) != 0,
              .description = fmt::format("boxes {} and scores {} going into the model's own NMS, "
                                         "whose thresholds are not carried over",
                                         probe.describe(boxes), probe.describe(scores))};
}

}  // namespace onnx_surgeon::nms
