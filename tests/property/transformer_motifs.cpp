// Motifs of the operators that transformers and diffusion models spell out.

#include "sketch.h"

namespace onnx_surgeon::test {
namespace {

bool is_feature_map(const Shape& shape) { return shape.size() == 4 && shape[1].size() > 0; }

Value rms_norm(Sketch& s) {
  const Value x = s.filled_operand(
      [](const Shape& shape) { return shape.size() >= 2 && shape.back().size() > 0; });
  const Ints axes{s.spelt(s.percent(90) ? s.rank(x) - 1 : 0, s.rank(x))};
  const Value square = s.percent(50) ? s.op("Mul", {x, x}) : s.op("Pow", {x, s.scalar(2)});
  const Value root = s.op(
      "Sqrt", {s.commuted("Add", s.op("ReduceMean", {square}, {{"axes", axes}}), s.about(0.1))});
  Value y;
  if (s.percent(30)) {
    y = s.op("Div", {x, root});
  } else {
    y = s.commuted("Mul", x,
                   s.percent(50) ? s.op("Reciprocal", {root}) : s.op("Div", {s.about(1), root}));
  }
  const Ints columns{*s.shape(x).back().size()};
  while (s.percent(60))
    y = s.commuted("Mul", y, s.percent(70) ? s.weight(columns) : s.weight_beside(y));
  return y;
}

Value self_gate(Sketch& s) {
  const Value x = s.operand();
  if (s.percent(35)) return s.commuted("Mul", x, s.op("Tanh", {s.op("Softplus", {x})}));
  const Value steeper = s.percent(50) ? x : s.commuted("Mul", x, s.about(1.702));
  return s.commuted("Mul", x, s.op("Sigmoid", {steeper}));
}

Value group_norm(Sketch& s) {
  const Value x = s.filled_operand(is_feature_map);
  const std::int64_t channels = *s.shape(x)[1].size();
  const std::int64_t groups = channels % 2 == 0 ? 2 : s.pick({1L, channels});
  const Value grouped = s.op("Reshape", {x, s.ints({0, groups, -1})});
  const Value norm = s.op("InstanceNormalization",
                          {grouped, s.weight({groups}), s.weight({groups})}, {{"epsilon", 0.3}});
  Value y = s.op("Reshape", {norm, s.op("Shape", {x})});
  while (s.percent(60)) y = s.commuted(s.pick({"Mul", "Add"}), y, s.weight({channels, 1, 1}));
  return y;
}

Value columns(Sketch& s, Value x, std::int64_t start, std::int64_t end, std::int64_t step = 1) {
  return s.op("Slice",
              {x, s.ints({start}), s.ints({end}), s.ints({s.spelt(3, 4)}), s.ints({step})});
}

/// Two parts of two columns each, one after the other or interleaved.
Value joined(Sketch& s, Value first, Value second, bool interleaved) {
  if (!interleaved) return s.op("Concat", {first, second}, {{"axis", s.spelt(3, 4)}});
  const auto stacked = [&](Value part) { return s.op("Unsqueeze", {part}, {{"axes", {4}}}); };
  const Value pairs = s.op("Concat", {stacked(first), stacked(second)}, {{"axis", 4}});
  return s.op("Reshape", {pairs, s.ints({0, 0, 0, 4})});
}

Value rotary_embedding(Sketch& s) {
  const Value map = s.filled_operand(is_feature_map);
  const Value rows = s.op("Transpose", {map}, {{"perm", {0, 2, 3, 1}}});
  const auto projected = [&](std::int64_t width) {
    return s.op("MatMul", {rows, s.weight({*s.shape(map)[1].size(), width})});
  };
  const bool is_partial = s.percent(50);
  const Value whole = projected(is_partial ? 6 : 4);
  const Value x = is_partial ? columns(s, whole, 0, 4) : whole;
  const Ints shared = s.pick({Ints{1}, Ints{2}, Ints{0, 1}, Ints{0, 2}, Ints{1, 2}, Ints{0}});
  const Value angles = s.op("Tanh", {s.op("ReduceMean", {projected(2)}, {{"axes", shared}})});

  const bool interleaved = s.percent(40);
  Value a = interleaved ? columns(s, x, 0, 4, 2) : columns(s, x, 0, 2);
  Value b = interleaved ? columns(s, x, 1, 4, 2) : columns(s, x, 2, 4);
  if (s.percent(8)) std::swap(a, b);
  const auto layout = [&] { return s.percent(93) == interleaved; };
  const auto times = [&](Value left, Value right) { return s.commuted("Mul", left, right); };
  Value y;
  if (s.percent(30)) {
    const Value cos = s.op("Cos", {angles});
    const Value sin = s.op("Sin", {angles});
    const Value first = s.op("Sub", {times(a, cos), times(b, sin)});
    y = joined(s, first, s.commuted("Add", times(b, cos), times(a, sin)), layout());
  } else {
    Value doubled = joined(s, angles, s.percent(93) ? angles : s.op("Abs", {angles}), layout());
    if (s.percent(25)) doubled = affine_step(s, doubled);
    const Value turned = joined(s, s.op("Neg", {b}), a, layout());
    const Value straight = times(x, s.op("Cos", {doubled}));
    y = s.commuted("Add", straight, times(turned, s.op("Sin", {doubled})));
  }
  if (!is_partial || s.rank(y) != 4) return y;
  return s.op("Concat", {y, columns(s, whole, 4, 6)}, {{"axis", -1}});
}

// As dynamo turns attention's K.
Value batched_transpose(Sketch& s) {
  const Value x = s.filled_operand(is_feature_map);
  const Value shape = s.op("Shape", {x});
  const auto sizes = [&](const Ints& axes) { return s.op("Gather", {shape, s.ints(axes)}); };
  const Value flat = s.op("Concat", {s.ints({-1}), sizes({2, 3})}, {{"axis", 0}});
  const Ints perm = s.percent(85) ? Ints{0, 2, 1} : Ints{1, 0, 2};
  const Value turned = s.op("Transpose", {s.op("Reshape", {x, flat})}, {{"perm", perm}});
  return s.op("Reshape", {turned, sizes(s.percent(75) ? Ints{0, 1, 3, 2} : s.permutation(4))});
}

}  // namespace

std::vector<Motif> transformer_motifs() {
  return {rms_norm, self_gate, group_norm, rotary_embedding, rotary_embedding, batched_transpose};
}

}  // namespace onnx_surgeon::test
