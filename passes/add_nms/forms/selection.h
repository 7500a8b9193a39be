#pragma once

// From scores and boxes to the rows that a detector gives.

#include "../efficient_nms.h"
#include "scoring.h"

namespace onnx_surgeon::nms {

/// Some (box, class) pairs of each picture, the best first. Each value is [B,K]. A row that holds
/// nothing has the score `absent`, and the position of some box.
struct Rows {
  Value scores;
  /// Which of the N boxes it is.
  Value positions;
  Value classes;
};

/// Boxes in float32: corners, or centre, size and angle.
struct BoxTable {
  /// [B,N*V,4 or 5].
  Value boxes{};
  /// V as an int64[1], which is 1 or the number of classes; null if it is known to be 1.
  Value variants{};
};

/// `boxes` are [B,N,4] or [B,N,V,4], of this rank; 0 if that is unknown.
BoxTable box_table(RowFormula& write, Value boxes, std::size_t rank);
Value to_corners(RowFormula& write, Value centres);
/// [B,K,4 or 5].
Value boxes_of(RowFormula& write, const BoxTable& table, const Rows& rows);

/// `count`, or the number of pairs if that is known to be less.
std::int64_t pairs_up_to(RowFormula& write, const Scored& scored, std::int64_t count);
/// The best `count` that reach the threshold.
Rows best_rows(RowFormula& write, const Scored& scored, std::int64_t count, float threshold);
/// The same, with only as many rows as the busiest picture needs, and at least one.
Rows rows_needed(RowFormula& write, const Scored& scored, std::int64_t count, float threshold);
/// The rows that `ranking` has picked among `rows`.
Rows picked(RowFormula& write, const Rows& rows, const Ranking& ranking);

/// Greedy suppression by NonMaxSuppression. With `is_capped`, only `candidate_limit` pairs compete.
Rows suppress_by_operator(RowFormula& write, const BoxTable& table, Scored scored,
                          const Parameters& parameters, bool is_capped);
/// Suppression among `candidates`, by comparing each with each: greedy for corners, and for rotated
/// boxes by any better box, as Ultralytics has it.
Rows suppress_by_matrix(RowFormula& write, const BoxTable& table, const Rows& candidates,
                        const Parameters& parameters, bool are_rotated);

/// The count, boxes, scores and classes, with zeros in the empty rows. The reals are float32.
std::vector<Value> detections(RowFormula& write, const BoxTable& table, const Rows& rows);

}  // namespace onnx_surgeon::nms
