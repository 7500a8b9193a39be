#include "concrete_facts.h"

#include <algorithm>

#include "inputs.h"
#include "onnx_surgeon/descriptions.h"

namespace onnx_surgeon::nms {
namespace {

constexpr std::int64_t usual_side = 640;
// A frame's rows may hold packed pixels, so this is a multiple of three too.
constexpr std::int64_t frame_side = 3 * usual_side;

Shape definite_shape(const Value& input) {
  Shape shape = *input.shape();
  const bool is_picture = shape.size() == 4;
  const std::size_t channels = image_axes(shape).value_or(ImageAxes()).channels;
  const std::int64_t side = input.dtype() == DataType::uint8 ? frame_side : usual_side;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].size() > 0) continue;
    if (axis == 0) {
      shape[axis] = 1;
    } else if (is_picture) {
      shape[axis] = axis == channels ? 3 : side;
    }
  }
  return shape;
}

Model definite_copy(const Model& model) {
  Model copy = model.clone();
  for (const Value& input : copy.graph().inputs()) {
    if (input.initializer()) {
      copy.graph().remove_input(input);
    } else if (input.shape()) {
      input.set_type(input.type().with_shape(definite_shape(input)));
    }
  }
  return copy;
}

std::size_t longest_other_axis(Ints sizes, std::size_t axis) {
  sizes[axis] = -1;
  return static_cast<std::size_t>(std::ranges::max_element(sizes) - sizes.begin());
}

}  // namespace

ConcreteFacts::ConcreteFacts(const Model& model)
    : copy_(definite_copy(model)),
      facts_(copy_),
      from_picture_(downstream_of(copy_.graph(), picture_inputs(copy_.graph()))) {}

Ints ConcreteFacts::shape(Value value) const {
  const Type type = facts_.declarable_type(twin(value));
  Ints sizes;
  for (const Dim& dim : type.shape().value_or(Shape())) sizes.push_back(dim.size().value_or(-1));
  return sizes;
}

DataType ConcreteFacts::dtype(Value value) const {
  return facts_.declarable_type(twin(value)).dtype();
}

std::string ConcreteFacts::describe(Value value) const {
  const Ints sizes = shape(value);
  return quote(value.name()) + (sizes.empty() ? "" : " " + to_string(sizes));
}

std::int64_t ConcreteFacts::batch() const {
  const std::vector<Value> pictures = picture_inputs(copy_.graph());
  const bool is_batched = !pictures.empty() && pictures[0].type().rank() == 4U;
  return is_batched ? pictures[0].shape()->front().size().value_or(-1) : -1;
}

Size ConcreteFacts::picture() const { return picture_size(copy_.graph()); }

std::optional<double> ConcreteFacts::number(Value value) const {
  const auto& tensor = numbers_.tensor(value ? twin(value) : value);
  return tensor && tensor->size() == 1 ? numbers_.at({twin(value), 0}) : std::nullopt;
}

std::int64_t ConcreteFacts::box_count(Value value, std::size_t axis) const {
  const Ints sizes = shape(value);
  return axis < sizes.size() && sizes.size() > 1 ? sizes[longest_other_axis(sizes, axis)] : -1;
}

Column ConcreteFacts::column(Value value, std::size_t axis, std::int64_t index,
                             std::int64_t box) const {
  const Ints sizes = facts_.type(twin(value)).sizes().value_or(Ints());
  if (axis >= sizes.size()) return {.is_opaque = true};
  Ints position(sizes.size(), 0);
  position[longest_other_axis(sizes, axis)] = box;
  position[axis] = index;
  const auto element = element_at(twin(value), position, facts_);
  return element ? trace(*element, facts_, from_picture_, numbers_) : Column{.is_opaque = true};
}

Column ConcreteFacts::column(Value value, std::size_t axis, std::int64_t index) const {
  Column first = column(value, axis, index, 0);
  const std::int64_t count = box_count(value, axis);
  if (first.grid_terms == 0 || first.is_inexact || count < 2) return first;
  // What every box has alike is a dense layer's bias, and no grid.
  const auto is_alike = [&](std::int64_t box) {
    return column(value, axis, index, box).offset == first.offset;
  };
  if (std::ranges::all_of(Ints{1, count / 3, count / 2, count - 1}, is_alike)) first.grid_terms = 0;
  return first;
}

Geometry ConcreteFacts::geometry(Value value, std::size_t axis) const {
  return geometry_of({column(value, axis, 0), column(value, axis, 1), column(value, axis, 2),
                      column(value, axis, 3)});
}

std::optional<std::string> ConcreteFacts::fault() const {
  for (const Node& node : copy_.graph().sorted_nodes()) {
    if (const auto why = facts_.fault(node)) return onnx_surgeon::describe(node) + ": " + *why;
  }
  return std::nullopt;
}

}  // namespace onnx_surgeon::nms
