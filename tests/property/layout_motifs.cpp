// Motifs that move elements, or leave them as they are.

#include <algorithm>
#include <limits>

#include "sketch.h"

namespace onnx_surgeon::test {

Value random_transpose(Sketch& s, Value x) {
  if (s.rank(x) == 0 || s.percent(15)) return s.op("Transpose", {x});
  return s.op("Transpose", {x}, {{"perm", s.permutation(s.rank(x))}});
}

namespace {

constexpr std::int64_t far_end = std::numeric_limits<std::int64_t>::max();

Value transposes(Sketch& s) {
  Value x = random_transpose(s, s.operand(2));
  if (s.percent(40)) x = activation(s, x);
  return random_transpose(s, x);
}

Value squeezed(Sketch& s, Value x) {
  const Shape shape = s.shape(x);
  if (static_sizes(shape) && s.percent(20)) return s.op("Squeeze", {x});
  Ints axes;
  for (const std::int64_t axis : s.permutation(s.rank(x))) {
    if (shape[axis] == 1 && s.percent(70)) axes.push_back(s.spelt(axis, s.rank(x)));
  }
  return axes.empty() ? x : s.op("Squeeze", {x}, {{"axes", axes}});
}

// Keeps the first sizes, spelt as 0 or as themselves, and joins the rest.
Value reshaped(Sketch& s, Value x) {
  const Shape shape = s.shape(x);
  Ints target(s.between(0, s.rank(x)));
  for (std::size_t i = 0; i < target.size(); ++i) {
    if (s.percent(50)) target[i] = shape[i].size().value_or(0);
  }
  if (s.percent(30)) target.push_back(1);
  target.push_back(-1);
  const Dim last = shape.empty() ? Dim() : shape.back();
  if (target.size() <= shape.size() && last.size() > 0 && s.percent(40)) {
    target.push_back(*last.size());
  }
  return s.op("Reshape", {x, s.ints(target)});
}

Value relabelled(Sketch& s, Value x) {
  const std::int64_t rank = s.rank(x);
  switch (s.between(0, 4)) {
    case 0:
      return s.op("Flatten", {x}, {{"axis", s.between(-rank, rank)}});
    case 1: {
      const std::int64_t added = s.between(1, 2);
      Ints axes = s.permutation(rank + added);
      axes.resize(added);
      for (std::int64_t& axis : axes) axis = s.spelt(axis, rank + added);
      return s.op("Unsqueeze", {x}, {{"axes", axes}});
    }
    case 2:
      return squeezed(s, x);
    case 3:
      return random_transpose(s, x);
    default:
      return reshaped(s, x);
  }
}

Value relabellings(Sketch& s) {
  Value x = s.operand();
  for (auto count = s.between(1, 4); count > 0; --count) x = relabelled(s, x);
  return s.percent(25) ? affine_step(s, x) : x;
}

Value sliced(Sketch& s, Value x) {
  Ints axes = s.permutation(s.rank(x));
  axes.resize(std::min(s.rank(x), s.between(1, 2)));
  Ints starts;
  Ints ends;
  Ints steps;
  for (std::int64_t& axis : axes) {
    axis = s.spelt(axis, s.rank(x));
    const bool backwards = s.percent(20);
    steps.push_back(s.pick({1, 1, 1, 2, 3}) * (backwards ? -1L : 1L));
    starts.push_back(backwards ? s.pick<std::int64_t>({-1, -2, 2, far_end})
                               : s.pick<std::int64_t>({0, 0, 1, -2, -9}));
    ends.push_back(backwards ? s.pick<std::int64_t>({-far_end, -9, 0})
                             : s.pick<std::int64_t>({far_end, far_end, 2, 3, 4, -1}));
  }
  return s.op("Slice", {x, s.ints(starts), s.ints(ends), s.ints(axes), s.ints(steps)});
}

Value slices(Sketch& s) {
  const Value x = sliced(s, s.operand(1));
  return s.percent(70) ? sliced(s, x) : x;
}

Value cut(Sketch& s, Value x, std::int64_t axis, std::int64_t start, std::int64_t end) {
  return s.op("Slice", {x}, {{"starts", {start}}, {"ends", {end}}, {"axes", {axis}}});
}

// The parts of an axis, from Slices or a Split, joined again in some order.
Value parts(Sketch& s) {
  const Value x = s.operand(1);
  const std::int64_t axis = s.between(0, s.rank(x) - 1);
  const auto size = s.shape(x)[axis].size();
  const std::int64_t middle = size > 1 ? s.between(1, *size - 1) : 1;
  std::vector<Value> pieces;
  if (size > 1 && s.percent(50)) {
    const Attributes split{{"axis", s.spelt(axis, s.rank(x))}, {"split", {middle, *size - middle}}};
    pieces = s.node({"Split", {x}, split, 2}).outputs();
  } else {
    pieces = {cut(s, x, axis, 0, middle), cut(s, x, axis, middle - s.percent(15), far_end)};
  }
  if (s.percent(30)) std::swap(pieces[0], pieces[1]);
  if (s.percent(40)) pieces[0] = activation(s, pieces[0]);
  const bool crosses = size == 2 * middle && pieces[0].producer_if("Split") && s.percent(40);
  return s.op("Concat", pieces, {{"axis", crosses ? 0 : s.spelt(axis, s.rank(x))}});
}

Value concats(Sketch& s) {
  const Value x = s.operand(1);
  const std::int64_t axis = s.between(0, s.rank(x) - 1);
  const auto join = [&](std::vector<Value> inputs, std::int64_t along) {
    return s.op("Concat", std::move(inputs), {{"axis", s.spelt(along, s.rank(x))}});
  };
  const Value inner = join({x, s.percent(30) ? cut(s, x, axis, 0, 0) : activation(s, x)}, axis);
  if (s.percent(40)) return join({inner, activation(s, inner)}, s.between(0, s.rank(x) - 1));
  return s.percent(20) ? join({inner}, axis) : join({s.op("Neg", {x}), inner}, axis);
}

Value indexing(Sketch& s) {
  const Value x = s.operand(1);
  const std::int64_t rank = s.rank(x);
  const std::int64_t axis = s.between(0, rank - 1);
  const std::int64_t size = s.shape(x)[axis].size().value_or(1);
  const std::int64_t at = s.between(-size, size - 1);
  if (s.percent(35)) {
    const Value one = s.op("Gather", {x, s.index(at)}, {{"axis", s.spelt(axis, rank)}});
    return s.op("Unsqueeze", {one}, {{"axes", {s.percent(75) ? s.spelt(axis, rank) : 0}}});
  }
  const Value one = s.percent(40) ? s.op("Gather", {x, s.ints({at})}, {{"axis", axis}})
                                  : cut(s, x, axis, at, at == -1 ? far_end : at + 1);
  return s.op("Squeeze", {one}, {{"axes", {s.spelt(axis, rank)}}});
}

Value casts(Sketch& s) {
  using enum DataType;
  Value x = s.op("Mul", {s.exact_operand(), s.scalar(s.pick({1, 8, 2048}))});
  const auto cast = [&](DataType to) { x = s.op("Cast", {x}, {{"to", to}}); };
  // Even with its optimiser off, ONNX Runtime wrongly drops a narrowing Cast before a Cast to bool,
  // or one from a float before a narrower one. So Neg follows the float, and bool comes first.
  if (s.percent(60)) {
    cast(s.pick({int32, int64}));
    x = s.op("Neg", {x});
    if (s.percent(20)) cast(boolean);
    while (s.percent(65)) cast(s.pick({int8, uint8, int16, uint16, int32, int64}));
  }
  while (s.percent(50)) cast(s.pick({float32, float64}));
  if (s.opset() >= 15 && s.percent(20)) return s.op("CastLike", {x, s.exact_operand()});
  return s.op("Sin", {s.op("Cast", {x}, {{"to", float32}})});
}

Value no_op(Sketch& s) {
  const Value x = s.operand(1);
  Ints ones(s.rank(x), 1);
  if (s.percent(30)) ones[s.between(0, s.rank(x) - 1)] = 2;
  switch (s.between(0, 6)) {
    case 0:
      return s.op(s.pick({"Identity", "Dropout", "Sum", "Mean", "Max", "Min"}), {x});
    case 1:
      return s.op("Tile", {x, s.ints(ones)});
    case 2:
      return s.op("Expand", {x, s.ints(Ints(s.between(0, s.rank(x) + 1), 1))});
    case 3: {
      Ints pads(2 * s.rank(x));
      if (s.percent(50)) pads.front() = 1;
      if (pads.front() == 1 && s.percent(50)) pads[s.rank(x)] = -1;
      return s.op("Pad", {x, s.ints(pads)});
    }
    case 4: {
      const Tensor choice = Tensor::of_doubles(DataType::boolean, Ints(s.between(0, 4), 1),
                                               {static_cast<double>(s.percent(50))});
      return s.op("Where", {s.constant(choice), x, s.weight_beside(x)});
    }
    case 5:
      return s.op("Pow", {s.op("Sigmoid", {x}), s.about(1)});
    default: {
      const char* op_type = s.pick({"Neg", "Relu", "Abs", "Floor", "Ceil"});
      return s.op(op_type, {s.op(op_type, {s.exact_operand()})});
    }
  }
}

// Two nodes that are the same, but perhaps for an attribute or the order of their inputs.
Value twins(Sketch& s) {
  const Value x = s.operand();
  const Value other = s.weight_beside(x);
  const char* op_type = s.pick({"Add", "Sub", "Mul", "Max", "LeakyRelu"});
  const auto make = [&] {
    if (op_type != std::string("LeakyRelu")) return s.commuted(op_type, x, other);
    return s.op(op_type, {x}, {{"alpha", s.pick({0.1, 0.3})}});
  };
  return s.op("Add", {s.op("Tanh", {make()}), make()});
}

}  // namespace

std::vector<Motif> layout_motifs() {
  return {transposes, relabellings, relabellings, slices, parts,
          concats,    indexing,     casts,        no_op,  twins};
}

}  // namespace onnx_surgeon::test
