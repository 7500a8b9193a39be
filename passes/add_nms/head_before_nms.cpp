// Paddle2ONNX writes Paddle's NMS as a NonMaxSuppression with a long tail, or as one custom node.
// Either way, that node's inputs are the boxes and the scores.

#include <fmt/format.h>

#include <algorithm>

#include "boxes.h"
#include "old_settings.h"
#include "onnx_surgeon/spelling.h"
#include "scale_factor.h"
#include "scores.h"

namespace onnx_surgeon::nms {
namespace {

bool is_tensorrt_nms(const Node& node) { return node.op_type().starts_with("BatchedNMS"); }

bool is_nms(const Node& node) {
  const std::string& type = node.op_type();
  return node.is("NonMaxSuppression") || is_tensorrt_nms(node) || type == "MultiClassNMS" ||
         type.starts_with("multiclass_nms") || type == "matrix_nms";
}

// The other operand, if `value` adds the constant 1.
Value less_one(Value value, const ConcreteFacts& concrete) {
  const auto add = value.producer_if("Add");
  for (std::size_t i = 0; add && i < 2; ++i) {
    if (concrete.number(add->input(i)) == 1) return add->input(1 - i);
  }
  return {};
}

// For `normalized=False`, NMS reads x1, y1, x2 + 1, y2 + 1, but the results are not shifted.
Value unshifted(Value boxes, const ConcreteFacts& concrete) {
  const auto concat = boxes.producer_if("Concat");
  if (!concat || concat->input_count() != 4) return {};
  const auto split = concat->input(0).producer_if("Split");
  const std::vector parts{concat->input(0), concat->input(1), less_one(concat->input(2), concrete),
                          less_one(concat->input(3), concrete)};
  return split && split->outputs() == parts ? split->input(0) : Value();
}

// Other exporters choose each box's class first, and move the boxes of each class apart. A TopK
// that keeps every class's score only shortens the list, as early PicoDet exports do.
bool reads_a_selection(const Node& nms, std::int64_t class_count) {
  const Value scores = look_through(
      nms.input(1), [](const Node& node) { return relabels(node) || node.is("Transpose"); });
  return scores.producer_if("ReduceMax") ||
         std::ranges::any_of(upstream_of({nms.input(0), nms.input(1)}), [&](const Node& node) {
           return node.is({"ArgMax", "NonZero", "Compress"}) ||
                  (node.is("TopK") && class_count <= 1);
         });
}

// ONNX's node is specified with y first, but is symmetric, so exporters feed it either order.
bool is_from_paddle(const Node& nms, Value boxes) {
  const Graph& graph = nms.graph();
  return !nms.is_standard() || !scale_divisions(graph, boxes).empty() ||
         graph.model().provenance().producer_name.starts_with("Paddle");
}

}  // namespace

std::optional<Head> head_before_nms(const HeadContext& context) {
  std::vector<Node> found = upstream_of(context.graph.outputs());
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
  const ConcreteFacts& concrete = context.concrete;
  const Value scores = nms.input(1);
  const bool by_class = !is_tensorrt_nms(nms);
  const std::size_t class_axis = by_class ? 1 : 2;
  const Ints shape = concrete.shape(scores);
  const std::int64_t class_count = shape.size() > class_axis ? shape[class_axis] : -1;
  if (reads_a_selection(nms, class_count)) {
    throw refusal("the model already selects boxes for an NMS of its own; export it without NMS")
        .at(nms);
  }

  Value boxes = nms.input(0);
  if (const Value plain = unshifted(boxes, concrete)) {
    boxes = plain;
    context.report.warnings.emplace_back(
        "Paddle's NMS added one pixel to each width and height when comparing boxes; the new node "
        "does not, so overlaps near the threshold may be judged differently");
  }
  if (context.parsed.layout) {
    context.report.warnings.emplace_back(spell_option("layout") +
                                         " has no effect on a model that ends in NMS");
  }
  Head head{.boxes = boxes,
            .scores = by_class ? swap_last_axes(context.build, scores) : scores,
            .box_type = concrete.dtype(boxes),
            .score_type = concrete.dtype(scores),
            .class_count = class_count,
            .description = fmt::format("boxes {} and scores {} going into the model's own NMS",
                                       concrete.describe(boxes), concrete.describe(scores))};
  const bool centres = nms.int_attribute("center_point_box", 0) != 0;
  require_coding(context, centres);
  read_boxes(context, {boxes, std::max<std::size_t>(concrete.shape(boxes).size(), 3) - 1},
             {centres, is_from_paddle(nms, boxes) ? std::optional(false) : std::nullopt}, head);
  head.sigmoid = read_scores(context, {.tensor = scores,
                                       .axis = class_axis,
                                       .end = std::max<std::int64_t>(class_count, 1),
                                       .are_vouched_for = true});
  head.replaces = settings_of(nms, head, concrete);
  return head;
}

}  // namespace onnx_surgeon::nms
