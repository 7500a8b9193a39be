#include "empty_reshape.h"

#include <algorithm>

namespace onnx_surgeon::opset {

bool is_same_if_zeros_copy(const Inference& facts, const std::optional<Shape>& from,
                           const std::optional<Shape>& target) {
  if (!target) return false;
  // With `allowzero`, a 0 beside a -1 is an error.
  if (std::ranges::count(*target, Dim(-1)) > 0) return true;
  for (std::size_t axis = 0; axis < target->size(); ++axis) {
    const Dim& size = (*target)[axis];
    const bool is_kept = from && axis < from->size() && (*from)[axis] == size;
    if (!is_kept && facts.may_vanish(size)) return false;
  }
  return true;
}

// The elements go on the last axis. Each other axis is 0 where the target is, and otherwise 1.
Value with_zeros_to_copy(Conversion& c, Value value, Value target) {
  // A Cast to bool would say the same, but OpenVINO then takes open sizes to be 0.
  const Value is_filled = c.op("Not", {c.op("Equal", {target, c.ints({0})})});
  return c.op("Expand", {c.op("Reshape", {value, c.ints({-1})}),
                         c.op("Cast", {is_filled}, {{"to", DataType::int64}})});
}

}  // namespace onnx_surgeon::opset
