#include "mask_bounds.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "onnx_surgeon/shapes.h"
#include "onnx_surgeon/traits.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon::attention {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();
constexpr double largest_integer = 0x1p63;
constexpr Bounds no_number{unbounded, -unbounded};
constexpr Bounds either_truth{0, 1};
constexpr Bounds ordinary_numbers{-1e3, 1e3};
constexpr std::size_t largest_table = std::size_t{1} << 24U;

Bounds exactly(double number) {
  return number == -unbounded ? Bounds{unbounded, -unbounded, true} : Bounds{number, number};
}

Bounds hull(const Bounds& a, const Bounds& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.minus_infinity || b.minus_infinity};
}

double least_in(const Bounds& bounds) { return bounds.minus_infinity ? -unbounded : bounds.low; }

Bounds any_of_type(DataType dtype) {
  if (dtype == DataType::boolean) return either_truth;
  if (is_integer(dtype)) return {-largest_integer, largest_integer};
  return {-largest_of(dtype), largest_of(dtype), true};
}

/// What is left of `bounds` in a type.
Bounds stored_as(Bounds bounds, DataType dtype) {
  if (bounds.low > bounds.high) return is_floating(dtype) ? bounds : any_of_type(dtype);
  if (dtype == DataType::boolean) {
    if (bounds.only() == 0.0) return bounds;
    return bounds.low > 0 || bounds.high < 0 ? exactly(1) : either_truth;
  }
  // Other integers may wrap around.
  const bool is_wide = is_floating(dtype) || dtype == DataType::int64 || dtype == DataType::int32;
  if (!is_wide && (bounds.low < 0 || bounds.high > 1)) return any_of_type(dtype);
  const double largest = is_integer(dtype) ? largest_integer : largest_of(dtype);
  if (is_integer(dtype)) bounds = {std::trunc(bounds.low), std::trunc(bounds.high)};
  return {std::clamp(bounds.low, -largest, largest), std::clamp(bounds.high, -largest, largest),
          bounds.minus_infinity || (is_floating(dtype) && bounds.low < -largest)};
}

/// Of all elements, or of one in each row: its first or its greatest.
std::optional<Bounds> bounds_in(const Tensor& tensor, bool by_row, bool greatest) {
  if (!tensor.is_plain() || tensor.size() == 0 || tensor.size() > largest_table) return {};
  const std::vector<double> numbers = tensor.to_doubles();
  const std::ptrdiff_t stride = by_row && tensor.rank() > 0 ? tensor.dims().back() : 1;
  Bounds bounds = no_number;
  for (auto row = numbers.begin(); row != numbers.end(); row += stride) {
    const double number = greatest ? *std::max_element(row, row + stride) : *row;
    if (std::isnan(number)) return std::nullopt;
    bounds = hull(bounds, exactly(number));
  }
  return bounds;
}

/// For an operation that is monotonic in each operand.
template <class Operation>
Bounds at_corners(const Bounds& a, const Bounds& b, Operation operation) {
  Bounds bounds = no_number;
  if (a.low <= a.high && b.low <= b.high) {
    const auto [low, high] = std::minmax({operation(a.low, b.low), operation(a.low, b.high),
                                          operation(a.high, b.low), operation(a.high, b.high)});
    bounds = {low, high};
  }
  bounds.minus_infinity = a.minus_infinity || b.minus_infinity;
  return bounds;
}

Bounds greater_of(const Bounds& a, const Bounds& b) {
  const double floor = std::max(least_in(a), least_in(b));
  return floor == -unbounded ? hull(a, b) : Bounds{floor, std::max(a.high, b.high)};
}

Bounds truth(bool is_certain, bool is_impossible) {
  return is_certain ? exactly(1) : is_impossible ? exactly(0) : either_truth;
}

std::optional<Bounds> combined(const Node& node, const Bounds& a, const Bounds& b) {
  const auto less = [](const Bounds& x, const Bounds& y) { return x.high < least_in(y); };
  const auto at_most = [](const Bounds& x, const Bounds& y) { return x.high <= least_in(y); };
  if (node.is({"Add", "Sum"})) return at_corners(a, b, std::plus());
  if (node.is("Sub") && !b.minus_infinity) return at_corners(a, b, std::minus());
  if (node.is({"Mul", "And"})) return at_corners(a, b, std::multiplies());
  if (node.is("Div") && least_in(b) > 0) return at_corners(a, b, std::divides());
  if (node.is("Or")) return Bounds{std::max(a.low, b.low), std::max(a.high, b.high)};
  if (node.is("Min")) return hull(a, b);
  if (node.is("Max")) return greater_of(a, b);
  if (node.is("Less")) return truth(less(a, b), at_most(b, a));
  if (node.is("Greater")) return truth(less(b, a), at_most(a, b));
  if (node.is("LessOrEqual")) return truth(at_most(a, b), less(b, a));
  if (node.is("GreaterOrEqual")) return truth(at_most(b, a), less(a, b));
  if (node.is("Equal")) return truth(a.only() && a.only() == b.only(), less(a, b) || less(b, a));
  return std::nullopt;
}

}  // namespace

std::optional<double> Bounds::only() const {
  if (minus_infinity) return low > high ? std::optional(-unbounded) : std::nullopt;
  return low == high ? std::optional(low) : std::nullopt;
}

double largest_of(DataType dtype) {
  constexpr double largest_half = 65504;
  constexpr double largest_bfloat = 0x1.FEp127;
  if (dtype == DataType::float16) return largest_half;
  return dtype == DataType::bfloat16 ? largest_bfloat : std::numeric_limits<float>::max();
}

Bounds MaskBounds::of_each_row(Value mask) {
  const auto stored = look_through(mask, [&](const Node& node) {
                        return node.is({"Unsqueeze", "Reshape", "Expand"}) && keeps_first(node);
                      }).constant();
  const auto bounds = stored ? bounds_in(*stored, true, true) : std::nullopt;
  return bounds ? *bounds : find(mask, Part::first, 0);
}

Bounds MaskBounds::find(Value value, Part part, int depth) {
  constexpr int deepest = 48;
  auto& known = known_.at(static_cast<std::size_t>(part));
  if (const auto found = known.find(value); found != known.end()) return found->second;
  const DataType dtype = sizes_->facts().dtype(value);
  std::optional<Bounds> bounds;
  if (const auto tensor = sizes_->facts().constant(value)) {
    bounds = bounds_in(*tensor, part == Part::first, false);
  } else if (const auto node = value.producer(); node && depth < deepest) {
    bounds = computed(*node, part, depth + 1);
    // In (1 - mask) * lowest, only numbers that no mask holds would overflow.
    if (bounds && node->is("Mul") && is_floating(dtype))
      bounds->low = std::max(bounds->low, -largest_of(dtype));
  }
  return known[value] = bounds ? stored_as(*bounds, dtype) : any_of_type(dtype);
}

std::optional<Bounds> MaskBounds::computed(const Node& node, Part part, int depth) {
  const auto input = [&](std::size_t index) { return find(node.input(index), part, depth); };
  if (!node.input(0) || sizes_->facts().fault(node)) return std::nullopt;
  if (node.is({"Shape", "Size"})) return Bounds{0, largest_integer};
  if (node.is("ConstantOfShape")) {
    const Attribute* fill = node.attribute("value");
    return fill ? bounds_in(fill->as<Tensor>(), false, false) : exactly(0);
  }
  if (node.is("Range") && node.input(2)) {
    if (part == Part::first) return input(0);
    return input(2).low > 0 ? Bounds{input(0).low, largest_integer} : hull(input(0), input(1));
  }
  if (has_trait(node, Trait::casts)) return input(0);
  if (node.is("Not")) return Bounds{1 - input(0).high, 1 - input(0).low};
  if (node.is("Neg") && !input(0).minus_infinity) return Bounds{-input(0).high, -input(0).low};
  if (node.is("Abs")) return Bounds{0, std::max(-least_in(input(0)), input(0).high)};
  if (node.is("Clip")) {
    Bounds bounds = input(0);
    if (node.input(1)) bounds = greater_of(bounds, input(1));
    return node.input(2) ? hull(bounds, input(2)) : bounds;
  }
  if (node.is("Where") && node.input(2)) {
    const auto choice = input(0).only();
    return choice ? input(*choice != 0 ? 1 : 2) : hull(input(1), input(2));
  }
  if (node.is({"Sigmoid", "Tanh", "Sin", "Cos", "Softmax"})) return Bounds{-1, 1};
  if (has_trait(node, Trait::matrix_product | Trait::convolves | Trait::normalizes))
    return layers_ == Layers::ordinary ? std::optional(ordinary_numbers) : std::nullopt;
  if (has_trait(node, Trait::broadcasts) && node.input_count() == 2 && node.input(1))
    return combined(node, input(0), input(1));
  return moved(node, part, depth);
}

std::optional<Bounds> MaskBounds::moved(const Node& node, Part part, int depth) {
  if (node.is("Trilu")) {
    const Bounds kept = find(node.input(0), part, depth);
    const Bounds diagonal = node.input(1) ? find(node.input(1), Part::all, depth) : exactly(0);
    const bool is_upper = node.int_attribute("upper", 1) != 0;
    if (part == Part::first && diagonal.low >= (is_upper ? 1 : 0))
      return is_upper ? exactly(0) : kept;
    return hull(kept, exactly(0));
  }
  if (!has_trait(node, Trait::moves_data | Trait::reshapes | Trait::gathers)) return std::nullopt;
  const Part source = part == Part::first && keeps_first(node) ? Part::first : Part::all;
  Bounds bounds = no_number;
  for (const Value input : data_inputs(node)) bounds = hull(bounds, find(input, source, depth));
  return bounds;
}

bool MaskBounds::keeps_first(const Node& node) const {
  if (node.is({"Expand", "Tile", "Concat"})) return true;
  if (has_trait(node, Trait::reshapes)) return sizes_->keeps_last_axes(node, 1);
  if (!node.is("Slice")) return false;
  const Inference& facts = sizes_->facts();
  const std::size_t rank = sizes_->of(node.input(0)).size();
  const auto starts = facts.elements(node.input(1));
  const auto axes = facts.ints(node, "axes");
  if (!starts || !axes || rank == 0) return false;
  for (std::size_t index = 0; index < starts->size(); ++index) {
    const auto axis = index < axes->size() ? normalize_axis((*axes)[index], rank) : index;
    if (axis == rank - 1 && (*starts)[index] != 0) return false;
  }
  return true;
}

}  // namespace onnx_surgeon::attention
