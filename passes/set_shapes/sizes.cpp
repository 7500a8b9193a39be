// Follows the batch size through the arithmetic that exporters write on shapes.

#include <algorithm>

#include "onnx_surgeon/evaluate.h"
#include "onnx_surgeon/toolkit.h"
#include "proof.h"

namespace onnx_surgeon::resizing {
namespace {

constexpr std::int64_t max_list_size = 1024;

Ints list_dims(const NodeProof& step, Value value) {
  const auto dims = static_sizes(step.shape(value));
  if (!dims || dims->size() > 2 ||
      std::ranges::any_of(*dims, [](auto n) { return n > max_list_size; })) {
    NodeProof::gives_up("it computes with the batch size");
  }
  return *dims;
}

std::size_t list_size(const NodeProof& step, Value value) {
  std::size_t size = 1;
  for (const std::int64_t dim : list_dims(step, value)) size *= static_cast<std::size_t>(dim);
  return size;
}

Ints growth_of(const NodeProof& step, Value value) {
  const Ints* known = step.proof.growth(value);
  return known ? *known : Ints(list_size(step, value), fixed);
}

void follow_shape(const NodeProof& step) {
  const auto layout = step.layout(0);
  if (!layout) return;
  const std::size_t size = list_size(step, step.node.output());
  const auto rank = static_cast<std::int64_t>(step.rank());
  const std::int64_t start = step.node.int_attribute("start", 0);
  const std::int64_t first = std::clamp<std::int64_t>(start < 0 ? start + rank : start, 0, rank);
  Ints growth(size, fixed);
  const std::int64_t index = static_cast<std::int64_t>(layout->axis) - first;
  if (index >= 0 && index < std::ssize(growth))
    growth[static_cast<std::size_t>(index)] = proportional;
  step.proof.set_growth(step.node.output(), growth);
}

/// An operator that only moves elements moves their growths in the same way.
void follow_moves(const NodeProof& step) {
  const Node& node = step.node;
  std::vector<std::optional<Tensor>> inputs;
  for (const Value input : node.inputs()) {
    if (inputs.empty() || node.is("Concat")) {
      inputs.emplace_back(Tensor::of(list_dims(step, input), growth_of(step, input)));
    } else {
      step.require_fixed(inputs.size());
      inputs.push_back(input ? step.facts.constant(input) : std::nullopt);
      if (input && !inputs.back()) NodeProof::gives_up("it picks from a shape at run time");
    }
  }
  const Evaluation moved = evaluate(node, inputs, max_list_size * max_list_size);
  if (!moved) NodeProof::gives_up(moved.refusal);
  for (std::size_t index = 0; index < moved.outputs.size(); ++index) {
    if (moved.outputs[index])
      step.proof.set_growth(node.output(index), moved.outputs[index]->to_ints());
  }
}

/// One operand of an elementwise operator on lists.
class Operand {
 public:
  Operand(const NodeProof& step, std::size_t input)
      : growth_(growth_of(step, step.node.input(input))) {
    const auto known = step.facts.constant(step.node.input(input));
    if (known && known->is_plain()) numbers_ = known->to_doubles();
  }

  std::int64_t growth(std::size_t index) const { return growth_[index % growth_.size()]; }
  bool is_fixed(std::size_t index) const {
    return growth(index) == fixed || growth(index) == always_false;
  }
  /// The element at the old batch size, if it is known.
  std::optional<double> number(std::size_t index) const {
    if (growth(index) == always_false) return 0;
    return numbers_.empty() ? std::nullopt : std::optional(numbers_[index % numbers_.size()]);
  }

 private:
  Ints growth_;
  std::vector<double> numbers_;
};

std::int64_t combined(const Node& node, const std::vector<Operand>& in, std::size_t i) {
  if (std::ranges::all_of(in, [&](const Operand& operand) { return operand.is_fixed(i); }))
    return fixed;
  if (node.is("Where") && in.size() == 3 && in[0].is_fixed(i)) {
    if (const auto condition = in[0].number(i)) return in[*condition != 0 ? 1 : 2].growth(i);
    return in[1].growth(i) == in[2].growth(i) ? in[1].growth(i) : irregular;
  }
  if (in.size() != 2) return irregular;
  const bool first_grows = in[0].growth(i) == proportional;
  const bool second_grows = in[1].growth(i) == proportional;
  if (first_grows && second_grows) {
    if (node.is({"Div", "Equal"})) return fixed;
    return node.is("Add") ? proportional : irregular;
  }
  const Operand& other = in[first_grows ? 1 : 0];
  if ((!first_grows && !second_grows) || !other.is_fixed(i)) return irregular;
  const auto number = other.number(i);
  if (node.is("Mul") && number.value_or(1) > 0) return proportional;
  return node.is("Equal") && number && *number <= 0 ? always_false : irregular;
}

void follow_elementwise(const NodeProof& step) {
  const std::size_t size = list_size(step, step.node.output());
  std::vector<Operand> operands;
  for (std::size_t input = 0; input < step.node.input_count(); ++input) {
    const std::size_t own = list_size(step, step.node.input(input));
    if (own != 1 && own != size) NodeProof::gives_up("it computes with the batch size");
    operands.emplace_back(step, input);
  }
  Ints growth;
  for (std::size_t index = 0; index < size; ++index)
    growth.push_back(combined(step.node, operands, index));
  step.proof.set_growth(step.node.output(), growth);
}

void follow_product(const NodeProof& step) {
  step.require_fixed_from(1);
  const Ints factors = growth_of(step, step.node.input(0));
  const bool is_simple = list_size(step, step.node.output()) == 1 &&
                         std::ranges::count(factors, proportional) == 1 &&
                         std::ranges::max(factors) == proportional;
  if (!is_simple) NodeProof::gives_up("it computes with the batch size");
  step.proof.set_growth(step.node.output(), {proportional});
}

bool keeps_sizes(DataType dtype) { return bit_width(dtype) >= 32; }

}  // namespace

bool follow_sizes(const NodeProof& step) {
  const Node& node = step.node;
  if (node.is("Shape")) {
    follow_shape(step);
    return true;
  }
  if (node.is("Size")) {
    if (step.layout(0)) step.proof.set_growth(node.output(), {proportional});
    return true;
  }
  if (std::ranges::any_of(node.inputs(),
                          [&](Value v) { return step.proof.layout(v).has_value(); })) {
    return false;
  }
  // These may give a constant the batch's size, which their own rules follow.
  const bool takes_a_shape =
      node.is({"Reshape", "Expand", "Tile"}) && !step.proof.growth(node.input(0));
  if (has_trait(node, Trait::moves_data) && !has_trait(node, Trait::broadcasts) && !takes_a_shape) {
    follow_moves(step);
  } else if (node.is("Cast") && keeps_sizes(step.facts.dtype(node.output()))) {
    step.proof.set_growth(node.output(), growth_of(step, node.input(0)));
  } else if (has_trait(node, Trait::elementwise | Trait::broadcasts) &&
             !has_trait(node, Trait::random) && !node.is("CastLike")) {
    follow_elementwise(step);
  } else if (node.is("ReduceProd")) {
    follow_product(step);
  } else {
    return false;
  }
  return true;
}

}  // namespace onnx_surgeon::resizing
