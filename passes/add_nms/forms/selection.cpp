#include "selection.h"

#include <algorithm>

namespace onnx_surgeon::nms {
namespace {

Value all_pairs(RowFormula& write, const Scored& scored) {
  return write.reshape(scored.classes ? scored.scores : scores_by_box(write, scored), {0, -1});
}

Rows rows_at(RowFormula& write, const Scored& scored, const Ranking& pairs) {
  if (scored.classes)
    return {pairs.scores, pairs.positions, write.take(scored.classes, pairs.positions)};
  const Value boxes = write.div(pairs.positions, scored.class_count);
  return {pairs.scores, boxes, write.sub(pairs.positions, write.mul(boxes, scored.class_count))};
}

}  // namespace

BoxTable box_table(RowFormula& write, Value boxes, std::size_t rank) {
  boxes = write.as(boxes, DataType::float32);
  if (rank == 3) return {boxes};
  if (rank == 0) boxes = write.reshape(boxes, {0, 0, -1, 4});
  return {write.reshape(boxes, {0, -1, 4}),
          write.known_size(boxes, 2) == 1 ? Value() : write.size(boxes, 2)};
}

Value to_corners(RowFormula& write, Value centres) {
  // Arithmetic is quicker along the boxes than along their four numbers.
  const Value columns = write.turned(centres);
  const Value centre = write.slice(columns, 1, 0, 2);
  const Value half = write.op("Mul", {write.slice(columns, 1, 2, 4), write.real(0.5)});
  return write.turned(write.concat({write.sub(centre, half), write.add(centre, half)}, 1));
}

Value boxes_of(RowFormula& write, const BoxTable& table, const Rows& rows) {
  if (!table.variants) return write.take(table.boxes, rows.positions);
  const Value by_class =
      write.cast(write.op("Greater", {table.variants, write.integer(1)}), DataType::int64);
  return write.take(table.boxes, write.op("Add", {write.mul(rows.positions, table.variants),
                                                  write.mul(rows.classes, by_class)}));
}

std::int64_t pairs_up_to(RowFormula& write, const Scored& scored, std::int64_t count) {
  const auto rows = write.known_size(scored.scores, 1);
  const auto columns = write.known_size(scored.scores, 2);
  if (!(rows > 0 && columns > 0)) return count;
  return std::min(count, std::min(*rows, count) * std::min(*columns, count));
}

Rows best_rows(RowFormula& write, const Scored& scored, std::int64_t count, float threshold) {
  return rows_at(write, scored, write.best(all_pairs(write, scored), count, threshold));
}

Rows rows_needed(RowFormula& write, const Scored& scored, std::int64_t count, float threshold) {
  const Value pairs = all_pairs(write, scored);
  const Value found = write.largest_count(write.reaches(pairs, threshold), {1});
  const Value bounded =
      write.op("Clip", {found, write.real(1), write.real(static_cast<double>(count))});
  return rows_at(write, scored,
                 write.above(write.top(pairs, write.cast(bounded, DataType::int64)), threshold));
}

Rows picked(RowFormula& write, const Rows& rows, const Ranking& ranking) {
  return {ranking.scores, write.take(rows.positions, ranking.positions),
          write.take(rows.classes, ranking.positions)};
}

std::vector<Value> detections(RowFormula& write, const BoxTable& table, const Rows& rows) {
  const Value present = write.is_present(rows.scores);
  return {
      write.op("ReduceSum", {write.cast(present, DataType::int32)}, {{"axes", Ints{1}}}),
      write.zero_unless(present, boxes_of(write, table, rows), 3, DataType::float32),
      write.zero_unless(present, rows.scores, 2, DataType::float32),
      write.zero_unless(present, write.cast(rows.classes, DataType::int32), 2, DataType::int32)};
}

}  // namespace onnx_surgeon::nms
