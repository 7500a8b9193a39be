// Suppression with no NMS operator. Among M candidates, the best first, a matrix [B,M,M] says which
// would suppress which.

#include <cmath>

#include "selection.h"

namespace onnx_surgeon::nms {
namespace {

/// An operator on each two of the numbers in `row` [B,1,M].
Value each_with_each(RowFormula& write, const char* op_type, Value row) {
  return write.op(op_type, {write.reshape(row, {0, -1, 1}), row});
}

Value row_of(RowFormula& write, Value columns, std::int64_t index) {
  return write.slice(columns, 1, index, index + 1);
}

Value upright_overlaps(RowFormula& write, Value columns, float threshold) {
  std::array<Value, 2> sides;
  std::array<Value, 2> shared;
  for (const std::size_t axis : {0U, 1U}) {
    const Value one = row_of(write, columns, static_cast<std::int64_t>(axis));
    const Value other = row_of(write, columns, static_cast<std::int64_t>(axis) + 2);
    const Value low = write.op("Min", {one, other});
    const Value high = write.op("Max", {one, other});
    sides[axis] = write.sub(high, low);
    shared[axis] = write.op(
        "Relu",
        {write.op("Sub", {each_with_each(write, "Min", high), each_with_each(write, "Max", low)})});
  }
  const Value both = write.mul(shared[0], shared[1]);
  const Value either = write.sub(each_with_each(write, "Add", write.mul(sides[0], sides[1])), both);
  return write.op("Greater", {both, write.mul(either, write.real(just_below(threshold)))});
}

// ProbIoU takes each box for a Gaussian of variances w²/12 and h²/12 along its sides. The overlap
// of two is 1 - sqrt(1 - exp(-D)), where D is their Bhattacharyya distance; so we compare D.
Value rotated_overlaps(RowFormula& write, Value columns, float threshold) {
  const auto square = [&](Value value) { return write.mul(value, value); };
  const auto scaled = [&](double factor, Value value) {
    return write.mul(value, write.real(factor));
  };
  const Value along = scaled(1.0 / 12, square(row_of(write, columns, 2)));
  const Value across = scaled(1.0 / 12, square(row_of(write, columns, 3)));
  const Value cos = write.op("Cos", {row_of(write, columns, 4)});
  const Value sin = write.op("Sin", {row_of(write, columns, 4)});
  const auto summed = [&](Value first, Value second) {
    return each_with_each(
        write, "Add",
        write.op("Add", {write.mul(along, square(first)), write.mul(across, square(second))}));
  };
  const Value xx = summed(cos, sin);
  const Value yy = summed(sin, cos);
  const Value xy = each_with_each(write, "Add",
                                  write.op("Mul", {write.sub(along, across), write.mul(cos, sin)}));
  const Value dx = each_with_each(write, "Sub", row_of(write, columns, 0));
  const Value dy = each_with_each(write, "Sub", row_of(write, columns, 1));

  const Value determinant = write.op("Sub", {write.mul(xx, yy), square(xy)});
  const Value apart =
      write.op("Sub", {write.op("Add", {write.mul(xx, square(dy)), write.mul(yy, square(dx))}),
                       scaled(2, write.mul(xy, write.mul(dx, dy)))});
  const Value spreads =
      each_with_each(write, "Mul", scaled(2, write.op("Sqrt", {write.mul(along, across)})));
  const Value distance =
      write.op("Add", {scaled(0.25, write.div(apart, determinant)),
                       scaled(0.5, write.op("Log", {write.div(determinant, spreads)}))});
  const double farthest = -std::log(1 - std::pow(1.0 - threshold, 2));
  // A box without area gives infinity or NaN, and so overlaps nothing.
  return write.op("Less", {distance, write.real(farthest)});
}

/// Those of `present` that none of `rivals` suppresses. Both are ones and zeros, [B,1,M].
Value unopposed(RowFormula& write, Value present, Value rivals, Value suppresses) {
  const Value spared =
      write.op("Less", {write.op("MatMul", {rivals, suppresses}), write.real(0.5)});
  return write.mul(present, write.cast(spared, DataType::float32));
}

// Only kept boxes suppress. Each round settles one more candidate at least, and usually all are
// settled after a few; the one set that a round leaves as it is, is the greedy result.
Value greedy(RowFormula& write, Value present, Value suppresses) {
  const Value rounds = write.op("Squeeze", {write.size(present, 2)});
  const Node loop = write.builder().node(
      {.op_type = "Loop", .inputs = {rounds, write.real(1, DataType::boolean), present}});
  Graph& body = loop.add_subgraph("body");
  const Type flag(DataType::boolean, Shape());
  const Type set = write.facts().declarable_type(present);
  body.add_input(body.unique_name("round"), {DataType::int64, Shape()});
  body.add_input(body.unique_name("goes_on"), flag);
  const Value kept = body.add_input(body.unique_name("kept"), set);

  Builder build = Builder::at_end(body);
  RowFormula inner(build, write.facts());
  const Value next = unopposed(inner, present, kept, suppresses);
  const Value change =
      inner.op("ReduceMax", {inner.op("Abs", {inner.sub(next, kept)})}, {{"keepdims", 0}});
  const Value has_changed = inner.op("Greater", {change, inner.real(0.5)});
  has_changed.set_type(flag);
  next.set_type(set);
  body.set_outputs({has_changed, next});
  return loop.output();
}

}  // namespace

Rows suppress_by_matrix(RowFormula& write, const BoxTable& table, const Rows& candidates,
                        const Parameters& parameters, bool are_rotated) {
  const Value columns = write.turned(boxes_of(write, table, candidates));
  const Value overlaps =
      (are_rotated ? rotated_overlaps : upright_overlaps)(write, columns, parameters.iou_threshold);
  const Value ranks = write.range(write.size(candidates.scores, 1));
  Value opposes =
      write.op("And", {overlaps, write.op("Less", {write.unsqueeze(ranks, {1}), ranks})});
  if (!parameters.class_agnostic) {
    const Value classes = write.unsqueeze(write.cast(candidates.classes, DataType::int32), {1});
    opposes = write.op("And", {opposes, each_with_each(write, "Equal", classes)});
  }
  const Value suppresses = write.cast(opposes, DataType::float32);
  const Value present =
      write.unsqueeze(write.cast(write.is_present(candidates.scores), DataType::float32), {1});
  const Value kept = are_rotated ? unopposed(write, present, present, suppresses)
                                 : greedy(write, present, suppresses);
  const Value stays = write.op("Greater", {write.reshape(kept, {0, -1}), write.real(0.5)});
  const Value scores = write.op("Where", {stays, candidates.scores, write.real(absent)});
  return picked(write, candidates, write.best(scores, parameters.max_output_boxes, 0));
}

}  // namespace onnx_surgeon::nms
