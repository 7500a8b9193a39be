// Operators that read, make or rearrange shapes.

#include <algorithm>
#include <numeric>

#include "infer/context.h"

namespace onnx_surgeon::detail {
namespace {

void shape_of(InferenceContext& context) {
  if (!context.shape(0)) return context.result(DataType::int64, Shape(1));
  const Shape& shape = *context.shape(0);
  const auto rank = std::ssize(shape);
  const auto bound = [&](const char* name, std::int64_t fallback) {
    const std::int64_t at = context.node.int_attribute(name, fallback);
    return std::clamp<std::int64_t>(at < 0 ? at + rank : at, 0, rank);
  };
  const std::int64_t start = bound("start", 0);
  const std::int64_t end = std::max(start, bound("end", rank));
  context.result(DataType::int64, Shape{end - start});
  context.result_elements(Elements(shape.begin() + start, shape.begin() + end));
}

void size_of(InferenceContext& context) {
  context.result(DataType::int64, Shape());
  if (context.shape(0))
    context.result_elements(Elements{context.symbols.product(*context.shape(0))});
}

/// The same elements in the same order, under another shape.
void relabel(InferenceContext& context, Shape shape) {
  context.result(context.dtype(0), std::move(shape));
  context.result_elements(context.input(0).elements);
}

/// A computed size that comes out as 0 copies the input's size, just as a written 0 does. So it
/// gives the result's size only where that changes nothing, or makes the Reshape fail.
Dim size_unless_zero(Symbols& symbols, const Shape& target, std::size_t axis,
                     const std::optional<Shape>& old) {
  const Dim& dim = target[axis];
  if (dim.number() || dim.is_unknown() || !symbols.may_vanish(dim)) return dim;
  if (!old) return {};
  if (axis >= old->size() || symbols.vanishes_with((*old)[axis], dim)) return dim;
  const auto may_be_zero = [&](const Dim& other) {
    return !symbols.is_non_negative(other) || symbols.may_vanish(other);
  };
  const bool must_hold_the_zero = symbols.vanishes_with(symbols.product(*old), dim) &&
                                  std::ranges::count_if(target, may_be_zero) == 1;
  return must_hold_the_zero ? dim : symbols.unless_zero(dim, (*old)[axis]);
}

void reshape(InferenceContext& context) {
  context.result(context.dtype(0));
  auto target = context.list("shape");
  if (!target || !context.node.input(1)) return;
  const auto& old = context.shape(0);
  const bool zero_copies = context.node.int_attribute("allowzero", 0) == 0;
  Shape written = *target;
  for (std::size_t axis = 0; old && axis < std::min(old->size(), written.size()); ++axis) {
    if (written[axis].number() == 0) written[axis] = (*old)[axis];
  }
  std::optional<std::size_t> open;
  Shape others;
  for (std::size_t axis = 0; axis < target->size(); ++axis) {
    Dim& dim = (*target)[axis];
    if (dim.number() == 0 && zero_copies) {
      if (old && axis >= old->size()) throw_misfit("a 0 in the target shape has no size to copy");
      dim = old ? (*old)[axis] : Dim();
    } else if (dim.number() == -1 && !open) {
      open = axis;
      continue;
    } else if (dim.number() && !dim.size()) {
      throw_misfit("target shape " + to_string(*target) + " is invalid");
    } else if (!context.symbols.is_non_negative(dim)) {
      dim = {};
    } else if (zero_copies) {
      dim = size_unless_zero(context.symbols, written, axis, old);
    }
    others.push_back(dim);
  }
  const Dim total = old ? context.symbols.product(*old) : Dim();
  const Dim known = context.symbols.product(others);
  if (total.number() && known.number() &&
      (open ? known != 0 && *total.number() % *known.number() != 0 : total != known)) {
    throw_misfit("shape " + to_string(*old) + " cannot be reshaped to " + to_string(*target));
  }
  if (open) (*target)[*open] = context.symbols.divide(total, known);
  if (open && context.always_runs()) {
    context.symbols.note_exact((*target)[*open], total, known);
    // A -1 cannot be worked out beside a 0, though with allowzero ONNX Runtime makes a guess.
    for (const Dim& dim : zero_copies ? others : Shape()) context.symbols.note_positive(dim);
  }
  relabel(context, std::move(*target));
}

void flatten(InferenceContext& context) {
  if (!context.shape(0)) return context.result(context.dtype(0), Shape(2));
  const Shape& shape = *context.shape(0);
  const std::int64_t axis = context.node.int_attribute("axis", 1);
  const auto cut =
      axis == std::ssize(shape)
          ? shape.end()
          : shape.begin() + static_cast<std::ptrdiff_t>(axis_within(axis, shape.size()));
  relabel(context, {context.symbols.product({shape.begin(), cut}),
                    context.symbols.product({cut, shape.end()})});
}

void squeeze(InferenceContext& context) {
  context.result(context.dtype(0));
  const auto axes = context.ints("axes");
  if (!axes || !context.shape(0)) return;
  const Shape& old = *context.shape(0);
  // Runtimes disagree on whether an empty list means all axes or none.
  if (axes->empty() &&
      (context.node.input(1) || context.node.attribute("axes") || !static_sizes(old)))
    return;
  const auto chosen = axis_mask(*axes, old.size());
  Shape shape;
  for (std::size_t axis = 0; axis < old.size(); ++axis) {
    if (chosen[axis]) context.common_size(old[axis], 1);
    if (axes->empty() ? old[axis] != 1 : !chosen[axis]) shape.push_back(old[axis]);
  }
  relabel(context, std::move(shape));
}

void unsqueeze(InferenceContext& context) {
  context.result(context.dtype(0));
  const auto axes = context.ints("axes");
  if (!axes || !context.shape(0)) return;
  auto next = context.shape(0)->begin();
  Shape shape;
  for (const bool is_new : axis_mask(*axes, context.shape(0)->size() + axes->size())) {
    shape.push_back(is_new ? Dim(1) : *next++);
  }
  relabel(context, std::move(shape));
}

void transpose(InferenceContext& context) {
  context.result(context.dtype(0));
  auto perm = context.node.ints_attribute("perm");
  if (!context.shape(0))
    return context.result(context.dtype(0),
                          perm ? std::optional(Shape(perm->size())) : std::nullopt);
  const Shape& old = *context.shape(0);
  if (!perm) return context.result(context.dtype(0), Shape(old.rbegin(), old.rend()));
  if (perm->size() != old.size()) {
    throw_misfit("perm " + to_string(*perm) + " does not fit shape " + to_string(old));
  }
  axis_mask(*perm, old.size());
  Shape shape;
  shape.reserve(old.size());
  for (const std::int64_t axis : *perm) shape.push_back(old[axis_within(axis, old.size())]);
  context.result(context.dtype(0), std::move(shape));
}

/// A list that the node fails on unless every element is a size.
std::optional<Shape> as_sizes(std::optional<Elements> elements) {
  if (elements &&
      std::ranges::any_of(*elements, [](const Dim& d) { return d.number() && !d.size(); })) {
    return std::nullopt;
  }
  return elements;
}

void expand(InferenceContext& context) {
  context.result(context.dtype(0));
  const auto target = as_sizes(context.list("shape"));
  if (!target || !context.shape(0)) return;
  context.result(context.dtype(0), broadcast_shapes(context.symbols, *context.shape(0), *target));
  context.result_elements(context.input(0).elements);
}

void constant_of_shape(InferenceContext& context) {
  const Attribute* value = context.node.attribute("value");
  auto shape = context.elements(0);
  const auto length = context.input(0).type.sizes();
  if (!shape && length && length->size() == 1 && std::cmp_less(length->front(), most_elements)) {
    shape.emplace(static_cast<std::size_t>(length->front()));
  }
  context.result(value ? value->as<Tensor>().dtype() : DataType::float32, as_sizes(shape));
}

void tile(InferenceContext& context) {
  context.result(context.dtype(0));
  if (!context.shape(0)) return;
  Shape shape = *context.shape(0);
  const Shape repeats = as_sizes(context.list("repeats")).value_or(Shape(shape.size()));
  if (repeats.size() != shape.size()) throw_misfit("there must be one repeat count for each axis");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = context.symbols.multiply(shape[axis], repeats[axis]);
  }
  context.result(context.dtype(0), std::move(shape));
}

void range(InferenceContext& context) {
  const auto scalar = [&](std::size_t index) {
    const auto elements = is_integer(context.dtype(index)) ? context.elements(index) : std::nullopt;
    return elements && elements->size() == 1 ? elements->front() : Dim();
  };
  const Dim span = context.symbols.subtract(scalar(1), scalar(0));
  const Dim step = scalar(2);
  Dim length = context.symbols.opaque("range", {span, step});
  if (step.size() > 0 && context.symbols.is_non_negative(span)) {
    length = context.symbols.divide(context.symbols.add(span, *step.size() - 1), step);
  }
  context.result(context.dtype(0), Shape{length});
}

void pad(InferenceContext& context) {
  context.result(context.dtype(0));
  if (!context.shape(0)) return;
  Shape shape = *context.shape(0);
  const auto pads = context.list("pads");
  auto axes = context.ints("axes");
  if (!pads || !axes) return context.result(context.dtype(0), Shape(shape.size()));
  if (axes->empty() && !context.node.input(3)) {
    axes->resize(shape.size());
    std::iota(axes->begin(), axes->end(), 0);
  }
  if (pads->size() != 2 * axes->size()) throw_misfit("there must be two pads for each axis");
  for (std::size_t i = 0; i < axes->size(); ++i) {
    Dim& dim = shape[axis_within((*axes)[i], shape.size())];
    dim = context.symbols.add(dim, context.symbols.add((*pads)[i], (*pads)[i + axes->size()]));
  }
  context.result(context.dtype(0), std::move(shape));
}

/// Beside a scalar size, ONNX Runtime heeds keepdims and ONNX does not.
void split_to_sequence(InferenceContext& context) {
  const bool is_disputed = context.node.input(1) && context.input(1).type.rank() != 1U &&
                           context.node.int_attribute("keepdims", 1) == 0;
  if (!is_disputed) return infer_from_schema(context);
  context.outputs.front().type = Type::sequence_of(context.dtype(0));
}

}  // namespace

void add_layout_rules(ShapeRules& table) {
  table.insert({{"ConstantOfShape", constant_of_shape},
                {"Expand", expand},
                {"Flatten", flatten},
                {"Pad", pad},
                {"Range", range},
                {"Reshape", reshape},
                {"Shape", shape_of},
                {"Size", size_of},
                {"SplitToSequence", split_to_sequence},
                {"Squeeze", squeeze},
                {"Tile", tile},
                {"Transpose", transpose},
                {"Unsqueeze", unsqueeze}});
}

}  // namespace onnx_surgeon::detail
