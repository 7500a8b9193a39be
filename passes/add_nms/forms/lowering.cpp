// EfficientNMS_TRT in standard ONNX. Every operator is one that TensorRT imports.

#include "one_class.h"
#include "selection.h"

namespace onnx_surgeon::nms {
namespace {

std::pair<Value, Value> halves(RowFormula& write, Value boxes) {
  return {write.slice(boxes, 3, 0, 2), write.slice(boxes, 3, 2, 4)};
}

/// [B,N,V,4].
Value on_anchors(RowFormula& write, Value boxes, Value anchors, bool are_centres) {
  boxes = write.reshape(write.as(boxes, DataType::float32), {0, 0, -1, 4});
  anchors = write.unsqueeze(write.as(anchors, DataType::float32), {2});
  if (!are_centres) return write.add(boxes, anchors);
  const auto [offset, log_size] = halves(write, boxes);
  const auto [centre, size] = halves(write, anchors);
  return write.concat(
      {write.add(write.mul(offset, size), centre), write.mul(size, write.op("Exp", {log_size}))},
      3);
}

BoxTable boxes_read(RowFormula& write, const Node& node, const Parameters& parameters) {
  BoxTable table =
      node.input(2)
          ? box_table(write, on_anchors(write, node.input(0), node.input(2), parameters.centres), 4)
          : box_table(write, node.input(0), write.facts().type(node.input(0)).rank().value_or(0));
  if (parameters.centres) table.boxes = to_corners(write, table.boxes);
  return table;
}

Scored scores_read(RowFormula& write, const Node& node, const Parameters& parameters) {
  Value scores = node.input(1);
  if (write.facts().type(scores).rank() != 3U) scores = write.reshape(scores, {0, 0, -1});
  const auto single = read_one_class_each(write, scores, parameters);
  const Scored scored = single ? single->scored : scored_pairs(write, scores);
  return without_classes(write, probabilities(write, scored, parameters.sigmoid),
                         parameters.background_class, single ? single->wanted : Ints());
}

std::vector<Value> results_of(RowFormula& write, const Node& node, const BoxTable& table,
                              const Rows& rows) {
  std::vector<Value> results = detections(write, table, rows);
  const DataType dtype = real_type(node, write.facts());
  for (const std::size_t index : {1U, 2U}) {
    results[index] = dtype == DataType::undefined
                         ? write.op("CastLike", {results[index], node.input(0)})
                         : write.as(results[index], dtype);
  }
  return results;
}

}  // namespace

std::vector<Value> write_suppression(const Node& node, const Inference& facts, Builder& build) {
  const Parameters parameters = read_node(node, facts);
  RowFormula write(build, facts);
  const BoxTable table = boxes_read(write, node, parameters);
  const Rows rows =
      suppress_by_operator(write, table, scores_read(write, node, parameters), parameters, true);
  return results_of(write, node, table, rows);
}

std::vector<Value> write_fixed_suppression(const Node& node, const Inference& facts,
                                           Builder& build) {
  const Parameters parameters = read_node(node, facts);
  RowFormula write(build, facts);
  const BoxTable table = boxes_read(write, node, parameters);
  const Scored scored = scores_read(write, node, parameters);
  const Rows candidates =
      best_rows(write, scored, pairs_up_to(write, scored, top_k_limit), parameters.score_threshold);
  return results_of(write, node, table,
                    suppress_by_matrix(write, table, candidates, parameters, false));
}

}  // namespace onnx_surgeon::nms
