#include "repairs.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "families.h"

namespace onnx_surgeon::repairs {

Ints counting(std::size_t count) {
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Value swap_axes(Builder& build, Value value, std::size_t rank, std::size_t a, std::size_t b) {
  if (a == b) return value;
  Ints perm = counting(rank);
  std::swap(perm.at(a), perm.at(b));
  return build.op("Transpose", {value}, {{"perm", perm}});
}

Node with_inputs(Builder& build, const Node& node, std::vector<Value> inputs) {
  const Node copy =
      build.node({node.op_type(), std::move(inputs), node.attributes(), node.output_count()});
  for (std::size_t index = node.output_count(); index-- > 0;) {
    if (!node.output(index)) copy.omit_output(index);
  }
  return copy;
}

Value folded_op(Builder& build, const Inference& facts, std::string op_type,
                std::vector<Value> inputs, Attributes attributes) {
  const Value result = build.op(std::move(op_type), std::move(inputs), std::move(attributes));
  const Node node = *result.producer();
  std::vector<std::optional<Tensor>> given;
  for (const Value input : node.inputs()) {
    given.push_back(input ? facts.constant(input) : std::nullopt);
    if (input && !given.back()) return result;
  }
  const Evaluation evaluation = evaluate(node, given, std::numeric_limits<std::int32_t>::max());
  if (!evaluation) return result;
  const std::string stem = node.input(0).name();
  node.erase();
  return build.constant(*evaluation.outputs.front(), stem);
}

IntegerRange::IntegerRange(DataType dtype) {
  if (dtype == DataType::boolean) return;
  const double count = std::ldexp(1, static_cast<int>(bit_width(dtype)));
  lowest = to_string(dtype).starts_with('u') ? 0 : -count / 2;
  highest = lowest + count - 1;
}

std::vector<Repair> node_repairs() {
  Repairs repairs;
  // Widening what moves quantised numbers would hide them, so dequantising comes before it.
  for (const auto add_family :
       {add_unwrapping, add_dequantizing, add_layers, add_ranks, add_shapes, add_resizing,
        add_bitwise, add_widening, add_pooling, add_scattering, add_linear_maps}) {
    add_family(repairs);
  }
  return repairs;
}

}  // namespace onnx_surgeon::repairs
