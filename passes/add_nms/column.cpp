#include "column.h"

#include <algorithm>

namespace onnx_surgeon::nms {
namespace {

// Operations looked at for one column. It bounds the recursion too.
constexpr int operation_limit = 128;

Column merged(Column a, const Column& b) {
  if (a.is_fixed) return b;
  a.grid_terms += b.grid_terms;
  a.is_opaque |= b.is_opaque;
  a.sigmoid |= b.sigmoid;
  a.softmax |= b.softmax;
  a.exponential |= b.exponential;
  a.rotation |= b.rotation;
  a.product |= b.product;
  a.squared_sigmoid |= b.squared_sigmoid;
  return a;
}

class Tracer {
 public:
  Tracer(const Inference& facts, const ValueSet& from_picture)
      : facts_(facts), from_picture_(from_picture) {}

  Column visit(const Element& start) {
    if (!from_picture_.contains(start.value)) return {.is_fixed = true};
    if (--budget_ < 0) return {.is_opaque = true};
    const Element element = origin_of(start, facts_);
    if (!from_picture_.contains(element.value)) return {.is_fixed = true};
    const auto node = element.value.producer();
    if (!node || is_one_of(*node, {"Conv", "ConvInteger", "QLinearConv", "BatchNormalization",
                                   "MatMul", "MatMulInteger", "QLinearMatMul", "Gemm"})) {
      return {.layer = element.value};
    }
    if (is_one_of(*node, {"Add", "Sum", "Sub"})) return sum(*node, element);
    if (is_one_of(*node, {"Mul", "Div", "Min", "Max", "Pow"})) return pair(*node, element);
    return function(*node, element);
  }

 private:
  Column operand(const Node& node, std::size_t index, const Element& result) {
    const Value input = node.input(index);
    // Dynamic quantisation takes a scale from the picture, but it is one for the whole tensor.
    if (!from_picture_.contains(input) || facts_.type(input).rank() == 0) return {.is_fixed = true};
    const auto element = element_at(input, position_of(result, facts_), facts_);
    return element ? visit(*element) : Column{.is_opaque = true};
  }

  // A fixed term that is neither one number nor a convolution's bias.
  bool is_grid(Value term, Value sum) const {
    if (from_picture_.contains(term)) return false;
    Ints sizes = facts_.type(term).sizes().value_or(Ints());
    if (facts_.type(sum).rank() == 4 && sizes.size() >= 3) sizes[sizes.size() - 3] = 1;
    return std::ranges::any_of(sizes, [](std::int64_t size) { return size > 1; });
  }

  Column sum(const Node& node, const Element& result) {
    Column total{.is_fixed = true};
    int grid_terms = 0;
    for (std::size_t i = 0; i < node.input_count(); ++i) {
      const Column term = operand(node, i, result);
      const int sign = i == 1 && node.is("Sub") ? -1 : 1;
      grid_terms += sign * (is_grid(node.input(i), result.value) ? 1 : term.grid_terms);
      total = merged(total, term);
    }
    total.grid_terms = grid_terms;
    return total;
  }

  Column pair(const Node& node, const Element& result) {
    const Column left = operand(node, 0, result);
    const Column right = operand(node, 1, result);
    Column both = merged(left, right);
    both.product |= node.is("Mul") && left.is_probability() && right.is_probability();
    if (node.is("Pow")) {
      const auto base = element_at(node.input(0), position_of(result, facts_), facts_);
      both.squared_sigmoid = base && origin_of(*base, facts_).value.producer_if("Sigmoid");
    }
    return both;
  }

  Column function(const Node& node, const Element& result) {
    if (!node.input(0)) return {.is_opaque = true};
    const Element argument{node.input(0), result.index};
    const Value layer = origin_of(argument, facts_).value;
    if (is_one_of(node, {"Sigmoid", "HardSigmoid"})) return {.sigmoid = true, .layer = layer};
    if (node.is("Softmax")) return {.softmax = true, .layer = layer};
    if (node.is("Exp")) return {.exponential = true, .layer = layer};
    if (is_one_of(node, {"Sin", "Cos"})) return {.rotation = true, .layer = layer};
    if (!is_one_of(node, {"Sqrt", "Clip", "Relu", "Neg"})) return {.is_opaque = true};
    Column column = visit(argument);
    if (node.is("Neg")) column.grid_terms = -column.grid_terms;
    return column;
  }

  const Inference& facts_;
  const ValueSet& from_picture_;
  int budget_ = operation_limit;
};

}  // namespace

Column trace(const Element& element, const Inference& facts, const ValueSet& from_picture) {
  return Tracer(facts, from_picture).visit(element);
}

Geometry geometry_of(const std::array<Column, 4>& box) {
  const auto placed = [&](std::size_t i) { return box[i].grid_terms != 0; };
  if (std::ranges::any_of(box, &Column::rotation)) return Geometry::rotated;
  if (placed(0) && placed(1)) {
    if (placed(2) && placed(3)) return Geometry::corners;
    return placed(2) || placed(3) ? Geometry::unknown : Geometry::centres;
  }
  if (std::ranges::all_of(box, &Column::is_raw)) return Geometry::offsets;
  if (std::ranges::all_of(box, &Column::is_probability)) return Geometry::fractions;
  return Geometry::unknown;
}

}  // namespace onnx_surgeon::nms
