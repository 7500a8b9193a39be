#include "onnx_surgeon/shapes.h"

#include <algorithm>

namespace onnx_surgeon {

Type with_dims(const Type& type, const std::function<Dim(const Dim&)>& change) {
  if (type.kind() == Type::Kind::sequence) {
    return Type::sequence_of(with_dims(type.element(), change));
  }
  if (type.kind() == Type::Kind::optional) {
    return Type::optional_of(with_dims(type.element(), change));
  }
  if (!type.shape()) return type;
  Shape shape = *type.shape();
  for (Dim& dim : shape) {
    if (Dim changed = change(dim); changed != dim) dim = std::move(changed);
  }
  return type.with_shape(std::move(shape));
}

Type substituted(const Type& type, const Substitutions& symbols) {
  return with_dims(type, [&](const Dim& dim) {
    const auto found = symbols.find(dim.symbol());
    return found == symbols.end() ? dim : found->second;
  });
}

bool are_compatible(const Type& a, const Type& b) {
  if (!a.is_known() || !b.is_known()) return true;
  if (a.kind() != b.kind()) return false;
  const bool are_typed = a.dtype() != DataType::undefined && b.dtype() != DataType::undefined;
  if (are_typed && a.dtype() != b.dtype()) return false;
  if (!are_compatible(a.element(), b.element())) return false;
  if (!a.shape() || !b.shape()) return true;
  return std::ranges::equal(*a.shape(), *b.shape(), [](const Dim& x, const Dim& y) {
    return !x.size() || !y.size() || x.size() == y.size();
  });
}

SliceBounds slice_bounds(std::int64_t size, std::int64_t start, std::int64_t end,
                         std::int64_t step) {
  if (size == 0) return {};
  const auto from_front = [&](std::int64_t at) { return at < 0 ? at + size : at; };
  const bool forward = step > 0;
  start = std::clamp<std::int64_t>(from_front(start), 0, forward ? size : size - 1);
  end = std::clamp<std::int64_t>(from_front(end), forward ? 0 : -1, forward ? size : size - 1);
  const std::int64_t distance = forward ? end - start : start - end;
  if (distance <= 0) return {};
  return {start, 1 + (forward ? (distance - 1) / step : (1 - distance) / step)};
}

}  // namespace onnx_surgeon
