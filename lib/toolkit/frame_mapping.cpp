#include <cmath>

#include "onnx_surgeon/frame_results.h"

namespace onnx_surgeon {
namespace {

// Which of a pair, y then x, goes with each column of a result; `neither` is for the rest.
constexpr std::int64_t of_y = 0;
constexpr std::int64_t of_x = 1;
constexpr std::int64_t neither = 2;

}  // namespace

FrameMapping::FrameMapping(Formula& formula, const Inference& facts, Value frame)
    : write_(&formula), facts_(&facts) {
  const auto description = describe_input(frame);
  if (!description || !description->fit) {
    throw Error(ErrorCode::invalid_argument, "it has no record of how it is fitted to the network")
        .at(frame);
  }
  fit_ = *description->fit;
  sees_all_ = fit_ != Fit::center_crop && !description->crop;
  placement_ = place_frame(formula, frame, *description);
  shift_ = formula.sub(placement_.origin, formula.mul(placement_.offset, gain(BoxUnits::pixels)));
}

Value FrameMapping::size() const { return write_->cast(placement_.frame, DataType::int64); }
Value FrameMapping::network_size() const {
  return write_->cast(placement_.network, DataType::int64);
}
Value FrameMapping::scale() const { return write_->div(placement_.resized, placement_.region); }

Value FrameMapping::gain(BoxUnits units) const {
  const Value of_pixels = write_->div(placement_.region, placement_.resized);
  return units == BoxUnits::fractions ? write_->mul(of_pixels, placement_.network) : of_pixels;
}

Value FrameMapping::per_column(Value y_and_x, const Ints& columns, double other) const {
  return write_->gather(write_->concat({y_and_x, write_->reals({other})}, 0), 0, columns);
}

Value FrameMapping::unless_empty(Value mapped, Value rows, const Ints& axes) const {
  const Value zero = write_->real(0);
  const Value largest = write_->op("ReduceMax", {write_->op("Abs", {rows})}, {{"axes", axes}});
  return write_->op("Where", {write_->op("Greater", {largest, zero}), mapped, zero});
}

Value FrameMapping::clipped(Value places, const Ints& columns) const {
  // The other columns are probabilities.
  return write_->op("Min",
                    {write_->op("Relu", {places}), per_column(placement_.frame, columns, 1)});
}

Value FrameMapping::corners(Value boxes, BoxUnits units) const {
  const Ints columns{of_x, of_y, of_x, of_y};
  const Value places = write_->op("Add", {write_->mul(boxes, per_column(gain(units), columns, 1)),
                                          per_column(shift_, columns, 0)});
  return unless_empty(clipped(places, columns), boxes, {2});
}

Value FrameMapping::keypoints(Value points, std::int64_t width, BoxUnits units) const {
  Ints columns{of_x, of_y};
  columns.resize(static_cast<std::size_t>(width), neither);
  const Value places = write_->op("Add", {write_->mul(points, per_column(gain(units), columns, 1)),
                                          per_column(shift_, columns, 0)});
  return unless_empty(clipped(places, columns), points, {2, 3});
}

Value FrameMapping::rotated(Value boxes, BoxUnits units) const {
  if (fit_ == Fit::stretch) {
    const auto factors = scale().constant();
    const std::vector<double> y_and_x = factors ? factors->to_doubles() : std::vector{0.0, 1.0};
    // As much as rounding a size to whole pixels does.
    if (std::abs(y_and_x[0] / y_and_x[1] - 1) > 0.005) {
      throw Error(ErrorCode::unsupported,
                  "a rotated box in a stretched picture is no rectangle in the frame")
          .hint("fit the frame by 'letterbox', or give it the network's proportions");
    }
  }
  const Value scaled =
      write_->mul(boxes, per_column(gain(units), {of_x, of_y, of_x, of_y, neither}, 1));
  return unless_empty(
      write_->add(scaled, per_column(shift_, {of_x, of_y, neither, neither, neither}, 0)), boxes,
      {2});
}

Value FrameMapping::planes(Value planes) const {
  Formula& write = *write_;
  const auto whole = [&](Value sizes) { return write.cast(sizes, DataType::int64); };
  const Value first = write.op("Relu", {placement_.offset});
  const Value end =
      write.op("Min", {write.add(placement_.offset, placement_.resized), placement_.network});
  if (fit_ != Fit::stretch)
    planes = write.op("Slice", {planes, whole(first), whole(end), write.integers({2, 3})});
  if (sees_all_) return write.stretch(*facts_, planes, size());

  const auto in_frame = [&](Value place) {
    return write.op("Round", {write.add(write.mul(place, gain(BoxUnits::pixels)), shift_)});
  };
  const Value before = in_frame(first);
  const Value seen = write.op("Max", {write.sub(in_frame(end), before), write.real(1)});
  const Value after = write.sub(write.sub(placement_.frame, before), seen);
  const Value none = write.integers({0, 0});
  return write.op("Pad", {write.stretch(*facts_, planes, whole(seen)),
                          write.concat({none, whole(before), none, whole(after)}, 0)});
}

// The picture's edge may lie inside a cell, so this interpolates by a matrix for each axis.
Value FrameMapping::spanning(Value planes) const {
  if (fit_ == Fit::stretch && sees_all_) return planes;
  Formula& write = *write_;
  const Value half = write.real(0.5);
  const Value one = write.real(1);
  const auto weights = [&](std::int64_t axis) {
    const auto along = [&](Value pair) { return write.slice(pair, 0, axis, axis + 1); };
    const Value cells = write.sizes(*facts_, planes, {2 + axis});
    const Value count = write.cast(cells, DataType::float32);
    const Value indices = write.cast(write.range(cells), DataType::float32);
    const Value in_frame =
        write.op("Mul", {write.add(indices, half), write.div(along(placement_.frame), count)});
    const Value in_cells = write.op("Mul", {write.sub(in_frame, along(shift_)),
                                            write.div(count, along(gain(BoxUnits::fractions)))});
    const Value is_seen = write.op("And", {write.op("Greater", {in_cells, write.real(0)}),
                                           write.op("Less", {in_cells, count})});
    const Value source =
        write.op("Min", {write.op("Relu", {write.sub(in_cells, half)}), write.sub(count, one)});
    const Value apart = write.op("Abs", {write.sub(write.unsqueeze(indices, {1}), source)});
    return write.op(
        "Mul", {write.op("Relu", {write.sub(one, apart)}), write.cast(is_seen, DataType::float32)});
  };
  const Value by_rows = write.op("MatMul", {write.transpose(weights(of_y), {1, 0}), planes});
  return write.op("MatMul", {by_rows, weights(of_x)});
}

}  // namespace onnx_surgeon
