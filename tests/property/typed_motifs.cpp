// Motifs that compute in float16 and in integers, where a rule that is right for float32 may not
// be. They start from a graph input, so that no earlier rounding tips them.

#include "sketch.h"

namespace onnx_surgeon::test {
namespace {

Value cast_to(Sketch& s, Value x, DataType dtype) { return s.op("Cast", {x}, {{"to", dtype}}); }

// Division truncates, so scales cannot be joined or moved.
Value integer_arithmetic(Sketch& s) {
  const DataType dtype = s.pick({DataType::int32, DataType::int64});
  Value x = cast_to(s, s.op("Mul", {s.exact_operand(), s.scalar(64)}), dtype);
  do {
    const Value number = s.constant(Tensor::scalar(s.pick({-3, -1, 1, 2, 3, 7}), dtype));
    x = s.percent(40) ? s.op(s.pick({"Div", "Div", "Mod"}), {x, number})
                      : s.commuted(s.pick({"Add", "Sub", "Mul"}), x, number);
  } while (s.percent(65));
  return s.op("Sin", {cast_to(s, x, DataType::float32)});
}

// Whole numbers are scaled and then cut off, as a picture's new size is.
Value scaled_count(Sketch& s) {
  const Value whole = s.op("Round", {s.op("Mul", {s.exact_operand(), s.scalar(8)})});
  const double side = s.pick({49, 82, 640});
  Value x = s.op("Div", {s.op("Mul", {whole, s.scalar(side / 2)}), s.scalar(side)});
  x = s.op("Mul", {x, s.scalar(s.pick({2, 26, 416}))});
  if (s.percent(50))
    x = s.op("Concat", {s.op("Flatten", {x}, {{"axis", 0}}), s.weight({1, 1})}, {{"axis", 1}});
  x = s.percent(50) ? s.op("Floor", {x}) : s.op("Neg", {cast_to(s, x, DataType::int64)});
  return s.op("Sin", {cast_to(s, x, DataType::float32)});
}

// A layer whose bias the normalisation's mean cancels, then scales and shifts.
Value half_layer(Sketch& s) {
  constexpr DataType half = DataType::float16;
  const Value row = s.op("Reshape", {s.exact_operand(), s.ints({1, 1, -1})});
  const double mean = s.pick({0, 0, 300});
  const auto weight = [&](const Ints& dims, double low, double high) {
    return s.constant(s.uniform(dims, low, high, half));
  };
  Value x =
      s.op("Conv", {cast_to(s, row, half), weight({2, 1, 1}, -1, 1), weight({2}, mean, mean + 1)});
  x = s.op("BatchNormalization", {x, weight({2}, -1, 1), weight({2}, -1, 1),
                                  weight({2}, mean, mean + 1), weight({2}, 0.5, 1.5)});
  while (s.percent(40)) x = s.commuted(s.pick({"Mul", "Add"}), x, weight({2, 1}, -1, 1));
  return cast_to(s, x, DataType::float32);
}

}  // namespace

std::vector<Motif> typed_motifs() { return {integer_arithmetic, scaled_count, half_layer}; }

}  // namespace onnx_surgeon::test
