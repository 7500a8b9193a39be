// Operators that pick, join or reduce along axes.

#include <algorithm>
#include <limits>
#include <numeric>

#include "infer/context.h"
#include "onnx_surgeon/shapes.h"
#include "onnx_surgeon/traits.h"

namespace onnx_surgeon::detail {
namespace {

void gather(InferenceContext& context) {
  context.result(context.dtype(0));
  if (!context.shape(0) || !context.shape(1)) return;
  Shape shape = *context.shape(0);
  const auto axis =
      static_cast<std::ptrdiff_t>(axis_within(context.node.int_attribute("axis", 0), shape.size()));
  shape.insert(shape.erase(shape.begin() + axis), context.shape(1)->begin(),
               context.shape(1)->end());
  context.result(context.dtype(0), std::move(shape));

  const auto& source = context.input(0).elements;
  const auto indices =
      source && context.shape(0)->size() == 1 ? numbers_in(context.elements(1)) : std::nullopt;
  if (!indices) return;
  Elements picked;
  for (const std::int64_t index : *indices)
    picked.push_back((*source)[axis_within(index, source->size())]);
  context.result_elements(std::move(picked));
}

void concat_elements(InferenceContext& context) {
  Elements joined;
  bool any_known = false;
  for (std::size_t i = 0; i < context.node.input_count(); ++i) {
    const auto elements = context.elements(i);
    any_known = any_known || elements;
    const auto length = static_cast<std::size_t>(*context.shape(i)->front().size());
    const Elements part = elements.value_or(Elements(length));
    joined.insert(joined.end(), part.begin(), part.end());
  }
  if (any_known) context.result_elements(std::move(joined));
}

void concat(InferenceContext& context) {
  DataType dtype = DataType::undefined;
  std::optional<Shape> shape;
  Dim total = 0;
  std::size_t axis = 0;
  for (std::size_t i = 0; i < context.node.input_count(); ++i) {
    if (dtype == DataType::undefined) context.result(dtype = context.dtype(i));
    const auto& part = context.shape(i);
    if (!part) {
      total = {};
      continue;
    }
    if (!shape) {
      shape = part;
      axis = axis_within(context.node.int_attribute("axis", 1), part->size());
    }
    if (part->size() != shape->size()) throw_misfit("the inputs differ in rank");
    for (std::size_t at = 0; at < part->size(); ++at) {
      if (at != axis) (*shape)[at] = context.common_size((*shape)[at], (*part)[at]);
    }
    total = context.symbols.add(total, (*part)[axis]);
  }
  if (!shape) return;
  (*shape)[axis] = total;
  if (shape->size() == 1 && total.size() && std::cmp_less_equal(*total.size(), most_elements) &&
      std::ranges::all_of(context.node.inputs(), [&](const Value& input) {
        const Type& type = context.engine.facts(input).type;
        return type.sizes() && type.dtype() == dtype;
      })) {
    concat_elements(context);
  }
  context.result(dtype, std::move(shape));
}

Dim sliced_size(Symbols& symbols, const Dim& size, const Dim& start, const Dim& end,
                const Dim& step) {
  if (step.number() == 0) throw_misfit("a step cannot be 0");
  // Exporters write the largest 32-bit or 64-bit number for "to the end".
  const bool is_open = end.number() >= std::numeric_limits<std::int32_t>::max();
  // ONNX Runtime reads that as "to the front" in a backward slice, and ONNX does not.
  if (is_open && !(step.number() > 0)) return {};
  if (size.number() && start.number() && end.number() && step.number()) {
    return slice_bounds(*size.number(), *start.number(), *end.number(), *step.number()).count;
  }
  const Dim last = is_open ? size : end;
  if (step.number() == 1 && symbols.is_non_negative(start) &&
      symbols.is_non_negative(symbols.subtract(size, last))) {
    const Dim count = symbols.subtract(last, start);
    if (symbols.is_non_negative(count) || (start == 0 && last == size)) return count;
  }
  if (step.number() == 1 && start == 0 && last == size && is_open) return size;
  // As a table of positions is cut to the length of the text.
  if (step.number() == 1 && start == 0 && size.size() > 0 && symbols.is_non_negative(last))
    return symbols.at_most(last, *size.size());
  return symbols.opaque("slice", {size, start, last, step});
}

void slice(InferenceContext& context) {
  context.result(context.dtype(0));
  if (!context.shape(0)) return;
  Shape shape = *context.shape(0);
  const auto starts = context.list("starts");
  const auto ends = context.list("ends");
  auto steps = context.list("steps");
  auto axes = context.ints("axes");
  if (!starts || !ends || !steps || !axes)
    return context.result(context.dtype(0), Shape(shape.size()));
  if (steps->empty()) steps->assign(starts->size(), 1);
  if (axes->empty()) {
    axes->resize(starts->size());
    std::iota(axes->begin(), axes->end(), 0);
  }
  if (ends->size() != starts->size() || steps->size() != starts->size() ||
      axes->size() != starts->size()) {
    throw_misfit("starts, ends, axes and steps differ in length");
  }
  axis_mask(*axes, shape.size());
  for (std::size_t i = 0; i < axes->size(); ++i) {
    Dim& dim = shape[axis_within((*axes)[i], shape.size())];
    dim = sliced_size(context.symbols, dim, (*starts)[i], (*ends)[i], (*steps)[i]);
  }
  const auto& source = context.input(0).elements;
  if (source && shape.size() == 1 && axes->size() == 1 && shape.front().number()) {
    if (const auto bounds = numbers_in(Elements{starts->front(), ends->front(), steps->front()})) {
      const SliceBounds span =
          slice_bounds(std::ssize(*source), (*bounds)[0], (*bounds)[1], (*bounds)[2]);
      Elements picked;
      for (std::int64_t i = 0; i < span.count; ++i) {
        picked.push_back((*source)[static_cast<std::size_t>(span.first + i * (*bounds)[2])]);
      }
      context.result_elements(std::move(picked));
    }
  }
  context.result(context.dtype(0), std::move(shape));
}

void split(InferenceContext& context) {
  for (Facts& output : context.outputs) output.type = context.dtype(0);
  if (!context.shape(0)) return;
  Shape shape = *context.shape(0);
  const std::size_t axis = axis_within(context.node.int_attribute("axis", 0), shape.size());
  const Dim whole = shape[axis];
  const auto count = std::ssize(context.outputs);
  if (context.node.int_attribute("num_outputs", count) != count)
    throw_misfit("num_outputs is not the number of outputs");
  Elements parts = context.list("split").value_or(Elements(context.outputs.size()));
  if (parts.empty()) {
    // From opset 18 on, the last part may be smaller.
    const bool may_be_uneven = context.node.opset() >= 18;
    Dim part = context.symbols.divide(whole, count);
    if (context.symbols.multiply(part, count) != whole && (may_be_uneven || whole.number())) {
      if (!may_be_uneven) throw_misfit("size " + to_string(whole) + " does not split evenly");
      part = context.symbols.divide(context.symbols.add(whole, count - 1), count);
    }
    parts.assign(context.outputs.size(), part);
    if (may_be_uneven)
      parts.back() = context.symbols.subtract(whole, context.symbols.multiply(part, count - 1));
  }
  if (parts.size() != context.outputs.size())
    throw_misfit("there must be one size for each output");
  Dim sum = 0;
  for (const Dim& part : parts) sum = context.symbols.add(sum, part);
  if (!sum.is_unknown()) context.common_size(sum, whole);

  const auto& source = context.input(0).elements;
  const auto lengths = source && shape.size() == 1 ? static_sizes(parts) : std::nullopt;
  for (std::size_t i = 0, at = 0; i < parts.size(); ++i) {
    shape[axis] = parts[i];
    context.outputs[i].type = {context.dtype(0), shape};
    if (!lengths || sum != whole) continue;
    const auto first = source->begin() + static_cast<std::ptrdiff_t>(at);
    context.outputs[i].elements.emplace(first, first + (*lengths)[i]);
    at += static_cast<std::size_t>((*lengths)[i]);
  }
}

void reduce(InferenceContext& context) {
  context.result(context.dtype(0));
  if (!context.shape(0)) return;
  const Shape& old = *context.shape(0);
  const auto axes = context.ints("axes");
  const bool keeps = context.node.int_attribute("keepdims", 1) == 1;
  if (!axes)
    return context.result(context.dtype(0),
                          keeps ? std::optional(Shape(old.size())) : std::nullopt);
  if (axes->empty() && context.node.int_attribute("noop_with_empty_axes", 0) != 0) {
    return context.result(context.dtype(0), old);
  }
  std::vector<bool> chosen(old.size(), axes->empty());
  for (const std::int64_t axis : *axes) chosen[axis_within(axis, old.size())] = true;
  Shape shape;
  for (std::size_t axis = 0; axis < old.size(); ++axis) {
    if (!chosen[axis] || keeps) shape.push_back(chosen[axis] ? Dim(1) : old[axis]);
  }
  context.result(context.dtype(0), std::move(shape));
  const auto& source = context.input(0).elements;
  if (source && old.size() == 1 && context.node.is("ReduceProd") &&
      context.dtype(0) == DataType::int64) {
    context.result_elements(Elements{context.symbols.product(*source)});
  }
}

// For a scalar, ONNX says no rows and ONNX Runtime gives one.
void non_zero(InferenceContext& context) {
  const auto rank = context.input(0).type.rank();
  context.result(DataType::int64, Shape{rank > 0 ? Dim(*rank) : Dim(), Dim()});
}

}  // namespace

void add_indexing_rules(ShapeRules& table) {
  table.insert({{"Concat", concat},
                {"Gather", gather},
                {"NonZero", non_zero},
                {"Slice", slice},
                {"Split", split}});
  for (const std::string_view op : operators_with(Trait::reduces)) {
    table[op] = reduce;
  }
}

}  // namespace onnx_surgeon::detail
