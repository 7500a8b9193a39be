#pragma once

// Arithmetic on axes, shapes and types.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>

#include "onnx_surgeon/type.h"

namespace onnx_surgeon {

/// An axis in [-rank, rank), counted from the front; nullopt if it is out of that range.
constexpr std::optional<std::size_t> normalize_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) return std::nullopt;
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

/// The elements that a Slice takes along one axis: `count` of them, a step apart, from `first`.
struct SliceBounds {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// Clamps as ONNX does. `step` is not 0.
ONNX_SURGEON_API SliceBounds slice_bounds(std::int64_t size, std::int64_t start, std::int64_t end,
                                          std::int64_t step);

/// What symbols have become.
using Substitutions = std::unordered_map<std::string, Dim>;

/// `type` with each dimension passed through `change`, inside sequences and optionals too.
ONNX_SURGEON_API Type with_dims(const Type& type, const std::function<Dim(const Dim&)>& change);

ONNX_SURGEON_API Type substituted(const Type& type, const Substitutions& symbols);

/// Whether a tensor of one type might also be of the other.
ONNX_SURGEON_API bool are_compatible(const Type& a, const Type& b);

}  // namespace onnx_surgeon
