// Motifs around Transposes, shuffles and Sequences, and pairs of nodes that may be one.

#include <limits>

#include "sketch.h"

namespace onnx_surgeon::test {
namespace {

Value turned(Sketch& s, Value x, const Ints& perm) {
  return s.op("Transpose", {x}, {{"perm", perm}});
}

Value reduced(Sketch& s, Value x, const Ints& axes, bool keeps) {
  return s.op(s.pick({"ReduceMean", "ReduceMax", "ReduceSum"}), {x},
              {{"axes", axes}, {"keepdims", keeps}});
}

/// A step that keeps the rank, and works in any layout.
Value step_in_any_layout(Sketch& s, Value x) {
  const std::int64_t rank = s.rank(x);
  const std::int64_t axis = s.between(0, rank - 1);
  const std::int64_t spelt = s.spelt(axis, rank);
  switch (s.between(0, 7)) {
    case 0:
      return s.commuted(s.pick({"Add", "Mul", "Max"}), x, s.weight_beside(x));
    case 1: {
      Ints pads(2 * rank);
      pads[s.between(0, 2 * rank - 1)] = s.between(1, 2);
      return s.op("Pad", {x, s.ints(pads)});
    }
    case 2:
      return s.commuted("Sub", x, reduced(s, x, {spelt}, true));
    case 3:
      return s.op("Concat", {x, activation(s, x)}, {{"axis", spelt}});
    case 4:
      return s.op("Slice", {x, s.ints({0}), s.ints({2}), s.ints({spelt})});
    case 5:
      return s.op("Softmax", {x}, {{"axis", spelt}});
    case 6: {
      const Value twice = s.op("Concat", {x, s.op("Sin", {x})}, {{"axis", axis}});
      const auto size = s.shape(x)[axis].size();
      if (!(size > 0)) return twice;
      const Attributes cut{{"axis", spelt}, {"split", {1, 2 * *size - 1}}};
      return s.node({"Split", {twice}, cut, 2}).output(s.between(0, 1));
    }
    default:
      return activation(s, x);
  }
}

Value transposed_region(Sketch& s) {
  const Value source = s.filled_operand([](const Shape& shape) { return shape.size() >= 2; });
  const Ints perm = s.permutation(s.rank(source));
  Value x = turned(s, source, perm);
  if (s.percent(40)) x = s.commuted("Sub", x, turned(s, s.op("Cos", {source}), perm));
  for (auto count = s.between(1, 3); count > 0; --count) x = step_in_any_layout(s, x);
  if (s.percent(25))
    return random_transpose(s, reduced(s, x, {s.between(0, s.rank(x) - 1)}, false));
  if (s.percent(25)) return s.percent(50) ? x : random_transpose(s, x);
  Ints back(perm.size());
  for (std::int64_t i = 0; i < std::ssize(perm); ++i) back[perm[i]] = i;
  return turned(s, x, back);
}

Value fixed_image(Sketch& s, const Ints& dims) {
  const Value level = s.op("ReduceMax", {s.op("Tanh", {s.exact_operand()})}, {{"keepdims", 0}});
  return s.op("Sin", {s.op("Add", {s.constant(s.uniform(dims, -2, 2)), level})});
}

Value dealt_channels(Sketch& s) {
  const Value split =
      s.op("Reshape", {fixed_image(s, {2, 6, 2}), s.ints(s.pick<Ints>({{6, 2, 2}, {2, 2, 6}}))});
  const Value dealt = s.op("Reshape", {turned(s, split, {1, 0, 2}), s.ints({2, -1, 3, 2})});
  return s.op("Gather", {dealt, s.index(s.between(-2, 1))});
}

Value focus_layer(Sketch& s) {
  const Value image = fixed_image(s, {1, 2, 4, 6});
  const std::int64_t end = s.pick<std::int64_t>({4, 6, std::numeric_limits<std::int64_t>::max()});
  std::vector<Value> phases;
  for (const std::int64_t phase : s.permutation(4)) {
    phases.push_back(s.op("Slice", {image, s.ints({phase / 2, phase % 2}), s.ints({end, end}),
                                    s.ints({2, s.spelt(3, 4)}), s.ints({2, 2})}));
  }
  const Value stack = s.op("Concat", phases, {{"axis", 1}});
  return s.op(
      "Conv", {stack, s.weight({3, 8, 2, s.between(1, 2)})},
      {{"pads", {s.between(0, 1), 0, s.between(0, 1), 1}}, {"strides", {s.between(1, 2), 1}}});
}

Value padded_pool(Sketch& s) {
  const Ints pads{0, 0, s.between(0, 2), 1, 0, 0, 0, s.between(0, 1)};
  const Value padded = s.op("Pad", {fixed_image(s, {1, 2, 4, 5}), s.ints(pads)});
  return s.op("AveragePool", {padded},
              {{"kernel_shape", {s.between(2, 3), 3}},
               {"pads", {0, s.between(0, 1), 0, 0}},
               {"count_include_pad", s.percent(50)}});
}

Value clamps(Sketch& s) {
  Value x = s.operand();
  for (auto count = s.between(2, 3); count > 0; --count) {
    const double bound = s.real(-1, 1);
    x = s.percent(40) ? s.op("Clip", {x, s.scalar(bound), s.scalar(bound + s.real(0, 1))})
                      : s.commuted(s.pick({"Max", "Min"}), x, s.about(bound));
  }
  return x;
}

Value restored_statistic(Sketch& s) {
  const Value x = s.filled_operand([](const Shape& shape) { return !shape.empty(); });
  const std::int64_t axis = s.between(0, s.rank(x) - 1);
  const Value statistic = s.op("Unsqueeze", {reduced(s, x, {axis}, false)}, {{"axes", {axis}}});
  return s.commuted("Sub", x, statistic);
}

Value wrapped(Sketch& s) {
  const Value x = s.operand(1);
  if (s.opset() >= 15 && s.percent(25)) return s.op("OptionalGetElement", {s.op("Optional", {x})});
  Value list = s.op("SequenceConstruct", {x, activation(s, x)});
  if (s.percent(50))
    list = s.op("SequenceInsert", {list, s.op("Cos", {x}), s.index(s.between(-2, 2))});
  if (s.percent(50)) return s.op("SequenceAt", {list, s.index(s.between(-2, 1))});
  return s.op("ConcatFromSequence", {list},
              {{"axis", s.between(0, s.rank(x) - 1)}, {"new_axis", s.percent(50)}});
}

// The condition always holds, which only the layer after it may show.
Value squeezed_if(Sketch& s) {
  if (s.depth() >= 2) return s.operand();
  const Value x = fixed_image(s, {2, 3, 1});
  const Value largest = s.op("ReduceMax", {x}, {{"keepdims", 0}});
  const Node choice = s.node({"If", {s.op("Not", {s.op("Greater", {largest, s.scalar(2)})})}});
  s.fill_subgraph(choice.add_subgraph("then_branch"),
                  [&] { return std::vector{s.op("Squeeze", {x}, {{"axes", {2}}})}; });
  s.fill_subgraph(choice.add_subgraph("else_branch"), [&] { return std::vector{x}; });
  if (s.percent(30)) return s.op("Flatten", {choice.output()});
  return s.op("Gemm", {choice.output(), s.weight({3, 2})});
}

Value rare_pattern(Sketch& s) {
  return s.pick<Motif>({dealt_channels, focus_layer, padded_pool, clamps, restored_statistic,
                        wrapped, squeezed_if})(s);
}

}  // namespace

std::vector<Motif> movement_motifs() {
  return {transposed_region, transposed_region, rare_pattern, rare_pattern};
}

}  // namespace onnx_surgeon::test
