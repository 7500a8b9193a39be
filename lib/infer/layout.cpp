// Operators that read, make or rearrange shapes.

#include <algorithm>
#include <numeric>

#include "infer/site.h"

namespace onnx_surgeon::detail {
namespace {

void shape_of(Site& site) {
  if (!site.shape(0)) return site.result(DataType::int64, Shape(1));
  const Shape& shape = *site.shape(0);
  const auto rank = std::ssize(shape);
  const auto bound = [&](const char* name, std::int64_t fallback) {
    const std::int64_t at = site.node.int_attribute(name, fallback);
    return std::clamp<std::int64_t>(at < 0 ? at + rank : at, 0, rank);
  };
  const std::int64_t start = bound("start", 0);
  const std::int64_t end = std::max(start, bound("end", rank));
  site.result(DataType::int64, Shape{end - start});
  site.result_elements(Elements(shape.begin() + start, shape.begin() + end));
}

void size_of(Site& site) {
  site.result(DataType::int64, Shape());
  if (site.shape(0)) site.result_elements(Elements{site.symbols.product(*site.shape(0))});
}

/// The same elements in the same order, under another shape.
void relabel(Site& site, Shape shape) {
  site.result(site.dtype(0), std::move(shape));
  site.result_elements(site.input(0).elements);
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

void reshape(Site& site) {
  site.result(site.dtype(0));
  auto target = site.list("shape");
  if (!target || !site.node.input(1)) return;
  const auto& old = site.shape(0);
  const bool zero_copies = site.node.int_attribute("allowzero", 0) == 0;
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
    } else if (!site.symbols.is_non_negative(dim)) {
      dim = {};
    } else if (zero_copies) {
      dim = size_unless_zero(site.symbols, written, axis, old);
    }
    others.push_back(dim);
  }
  const Dim total = old ? site.symbols.product(*old) : Dim();
  const Dim known = site.symbols.product(others);
  if (total.number() && known.number() &&
      (open ? known != 0 && *total.number() % *known.number() != 0 : total != known)) {
    throw_misfit("shape " + to_string(*old) + " cannot be reshaped to " + to_string(*target));
  }
  if (open) (*target)[*open] = site.symbols.divide(total, known);
  relabel(site, std::move(*target));
}

void flatten(Site& site) {
  if (!site.shape(0)) return site.result(site.dtype(0), Shape(2));
  const Shape& shape = *site.shape(0);
  const std::int64_t axis = site.node.int_attribute("axis", 1);
  const auto cut =
      axis == std::ssize(shape)
          ? shape.end()
          : shape.begin() + static_cast<std::ptrdiff_t>(axis_within(axis, shape.size()));
  relabel(site,
          {site.symbols.product({shape.begin(), cut}), site.symbols.product({cut, shape.end()})});
}

void squeeze(Site& site) {
  site.result(site.dtype(0));
  const auto axes = site.ints("axes");
  if (!axes || !site.shape(0)) return;
  const Shape& old = *site.shape(0);
  // Runtimes disagree on whether an empty list means all axes or none.
  if (axes->empty() && (site.node.input(1) || site.node.attribute("axes") || !static_sizes(old)))
    return;
  const auto chosen = axis_mask(*axes, old.size());
  Shape shape;
  for (std::size_t axis = 0; axis < old.size(); ++axis) {
    if (chosen[axis]) site.common_size(old[axis], 1);
    if (axes->empty() ? old[axis] != 1 : !chosen[axis]) shape.push_back(old[axis]);
  }
  relabel(site, std::move(shape));
}

void unsqueeze(Site& site) {
  site.result(site.dtype(0));
  const auto axes = site.ints("axes");
  if (!axes || !site.shape(0)) return;
  auto next = site.shape(0)->begin();
  Shape shape;
  for (const bool is_new : axis_mask(*axes, site.shape(0)->size() + axes->size())) {
    shape.push_back(is_new ? Dim(1) : *next++);
  }
  relabel(site, std::move(shape));
}

void transpose(Site& site) {
  site.result(site.dtype(0));
  auto perm = site.node.ints_attribute("perm");
  if (!site.shape(0))
    return site.result(site.dtype(0), perm ? std::optional(Shape(perm->size())) : std::nullopt);
  const Shape& old = *site.shape(0);
  if (!perm) return site.result(site.dtype(0), Shape(old.rbegin(), old.rend()));
  if (perm->size() != old.size()) {
    throw_misfit("perm " + to_string(*perm) + " does not fit shape " + to_string(old));
  }
  axis_mask(*perm, old.size());
  Shape shape;
  shape.reserve(old.size());
  for (const std::int64_t axis : *perm) shape.push_back(old[axis_within(axis, old.size())]);
  site.result(site.dtype(0), std::move(shape));
}

/// A list that the node fails on unless every element is a size.
std::optional<Shape> as_sizes(std::optional<Elements> elements) {
  if (elements &&
      std::ranges::any_of(*elements, [](const Dim& d) { return d.number() && !d.size(); })) {
    return std::nullopt;
  }
  return elements;
}

void expand(Site& site) {
  site.result(site.dtype(0));
  const auto target = as_sizes(site.list("shape"));
  if (!target || !site.shape(0)) return;
  site.result(site.dtype(0), broadcast_shapes(site.symbols, *site.shape(0), *target));
  site.result_elements(site.input(0).elements);
}

void constant_of_shape(Site& site) {
  const Attribute* value = site.node.attribute("value");
  auto shape = site.elements(0);
  const auto length = site.input(0).type.sizes();
  if (!shape && length && length->size() == 1 && std::cmp_less(length->front(), most_elements)) {
    shape.emplace(static_cast<std::size_t>(length->front()));
  }
  site.result(value ? value->as<Tensor>().dtype() : DataType::float32, as_sizes(shape));
}

void tile(Site& site) {
  site.result(site.dtype(0));
  if (!site.shape(0)) return;
  Shape shape = *site.shape(0);
  const Shape repeats = as_sizes(site.list("repeats")).value_or(Shape(shape.size()));
  if (repeats.size() != shape.size()) throw_misfit("there must be one repeat count for each axis");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = site.symbols.multiply(shape[axis], repeats[axis]);
  }
  site.result(site.dtype(0), std::move(shape));
}

void range(Site& site) {
  const auto scalar = [&](std::size_t index) {
    const auto elements = is_integer(site.dtype(index)) ? site.elements(index) : std::nullopt;
    return elements && elements->size() == 1 ? elements->front() : Dim();
  };
  const Dim span = site.symbols.subtract(scalar(1), scalar(0));
  const Dim step = scalar(2);
  Dim length = site.symbols.opaque("range", {span, step});
  if (step.size() > 0 && site.symbols.is_non_negative(span)) {
    length = site.symbols.divide(site.symbols.add(span, *step.size() - 1), step);
  }
  site.result(site.dtype(0), Shape{length});
}

void pad(Site& site) {
  site.result(site.dtype(0));
  if (!site.shape(0)) return;
  Shape shape = *site.shape(0);
  const auto pads = site.list("pads");
  auto axes = site.ints("axes");
  if (!pads || !axes) return site.result(site.dtype(0), Shape(shape.size()));
  if (axes->empty() && !site.node.input(3)) {
    axes->resize(shape.size());
    std::iota(axes->begin(), axes->end(), 0);
  }
  if (pads->size() != 2 * axes->size()) throw_misfit("there must be two pads for each axis");
  for (std::size_t i = 0; i < axes->size(); ++i) {
    Dim& dim = shape[axis_within((*axes)[i], shape.size())];
    dim = site.symbols.add(dim, site.symbols.add((*pads)[i], (*pads)[i + axes->size()]));
  }
  site.result(site.dtype(0), std::move(shape));
}

}  // namespace

void add_layout_transfers(Transfers& table) {
  table.insert({{"ConstantOfShape", constant_of_shape},
                {"Expand", expand},
                {"Flatten", flatten},
                {"Pad", pad},
                {"Range", range},
                {"Reshape", reshape},
                {"Shape", shape_of},
                {"Size", size_of},
                {"Squeeze", squeeze},
                {"Tile", tile},
                {"Transpose", transpose},
                {"Unsqueeze", unsqueeze}});
}

}  // namespace onnx_surgeon::detail
