// Suppression by NonMaxSuppression, which takes a table of scores for every class and box, limits
// the rows of each class, and lists what it keeps for the whole batch.

#include <algorithm>

#include "selection.h"

namespace onnx_surgeon::nms {
namespace {

// Moving boxes apart by class would be quicker still, but loses digits, and in float16 all of them.
Value table_by_class(RowFormula& write, const Scored& scored) {
  const Value scores = scored.scores;
  Value count = scored.class_count;
  if (!count) {
    const Value last = write.op("ReduceMax", {write.cast(scored.classes, DataType::int32)});
    count =
        write.op("Add", {write.cast(write.reshape(last, {1}), DataType::int64), write.integer(1)});
  }
  const Value pictures = write.size(scores, 0);
  const Value boxes = write.size(scores, 2);
  // ONNX Runtime scatters quickest along the last axis.
  const Value places = write.op("Add", {write.mul(scored.classes, boxes), write.range(boxes)});
  // The empty table is left to the runtime, as it would add megabytes to the file.
  const Value empty = write.builder().op(
      "Expand", {write.real(absent), write.concat({pictures, write.mul(count, boxes)}, 0)});
  const Value flat =
      write.op("ScatterElements", {empty, places, write.reshape(scores, {0, -1})}, {{"axis", 1}});
  return write.op("Reshape", {flat, write.concat({pictures, count, boxes}, 0)});
}

/// The best `count` of each picture among `selected` [S,3], whose rows are picture, class and box.
Rows best_selected(RowFormula& write, Value selected, Value table, std::int64_t count) {
  // The spare rows make up the count, and keep every tensor from being empty.
  const Value list = write.op("Pad", {selected, write.integers({0, 0, count, 0})});
  const auto column = [&](std::int64_t index) {
    return write.op("Gather", {list, write.integer(index)}, {{"axis", 1}});
  };
  const Value is_selected =
      write.op("Less", {write.range(write.size(list, 0)), write.size(selected, 0)});
  const Value scores =
      write.op("Where", {is_selected, write.op("GatherND", {table, list}), write.real(absent)});
  const Value pictures = write.unsqueeze(write.range(write.size(table, 0)), {1});
  const Value own =
      write.op("Where", {write.op("Equal", {column(0), pictures}), scores, write.real(absent)});
  const Ranking best = write.above(write.top(own, count), 0);
  return {best.scores, write.op("Gather", {column(2), best.positions}),
          write.op("Gather", {column(1), best.positions})};
}

/// Equal scores have come in the order of their classes. This gives them that of their boxes.
Rows in_order_of_boxes(RowFormula& write, const Rows& rows, std::int64_t count) {
  // More rows than one TopK takes are not worth it.
  if (count > top_k_limit) return rows;
  const Value all = write.integers({count});
  const Value earliness = write.cast(write.sub(write.integer(0), rows.positions), DataType::int32);
  const Value by_box = write.top(earliness, all).positions;
  const Ranking by_score = write.top(write.take(rows.scores, by_box), all);
  return picked(write, rows, {by_score.scores, write.take(by_box, by_score.positions)});
}

Rows suppress_shared(RowFormula& write, Value boxes, const Scored& scored,
                     const Parameters& parameters) {
  const bool is_one_list = scored.classes && parameters.class_agnostic;
  const Value table = scored.classes && !is_one_list ? table_by_class(write, scored)
                                                     : scores_by_class(write, scored);
  const std::int64_t count = parameters.max_output_boxes;
  const float overlap = std::clamp(just_below(parameters.iou_threshold), 0.0F, 1.0F);
  const Value selected = write.builder().op(
      "NonMaxSuppression", {boxes, table, write.integers({count}), write.reals({overlap}),
                            write.reals({just_below(parameters.score_threshold)})});
  Rows rows = best_selected(write, selected, table, count);
  if (!is_one_list) return in_order_of_boxes(write, rows, count);
  rows.classes = write.take(scored.classes, rows.positions);
  return rows;
}

}  // namespace

Rows suppress_by_operator(RowFormula& write, const BoxTable& table, Scored scored,
                          const Parameters& parameters, bool is_capped) {
  if (table.variants) {
    // The operator takes one box for all classes, so each candidate becomes a box of its own.
    const Rows candidates = best_rows(write, scored, candidate_limit, parameters.score_threshold);
    const Scored each{.scores = write.unsqueeze(candidates.scores, {1}),
                      .by_class = true,
                      .classes = candidates.classes,
                      .class_count = scored.class_count};
    const Rows kept = suppress_shared(write, boxes_of(write, table, candidates), each, parameters);
    return picked(write, candidates, {kept.scores, kept.positions});
  }
  if (is_capped) scored = best_few(write, scored, candidate_limit, parameters.score_threshold);
  // A box would suppress itself under any other class.
  if (parameters.class_agnostic) scored = best_class(write, scored);
  return suppress_shared(write, table.boxes, scored, parameters);
}

}  // namespace onnx_surgeon::nms
