// Questions that several rules ask.

#include <algorithm>
#include <numeric>

#include "rules.h"

namespace onnx_surgeon::rules {

std::optional<double> scalar_of(const Inference& facts, const Value& value) {
  const auto tensor = facts.constant(value);
  if (!tensor || tensor->size() != 1 || !tensor->is_plain()) return std::nullopt;
  return tensor->to_doubles().front();
}

bool is_filled_with(const Inference& facts, const Value& value, double number) {
  const auto tensor = facts.constant(value);
  if (!tensor || !tensor->is_plain() || tensor->size() == 0) return false;
  if (constexpr std::size_t few = 32; tensor->size() <= few) {
    return std::ranges::all_of(tensor->to_doubles(), [&](double x) { return x == number; });
  }
  // Most constants differ at once, so the first read is of one element.
  const std::size_t width = bit_width(tensor->dtype()) / 8;
  for (std::size_t at = 0, count = 1; at < tensor->size(); at += count, count = 4096) {
    count = std::min(count, tensor->size() - at);
    std::vector<std::byte> bytes(count * width);
    tensor->read(at * width, bytes);
    const Tensor part(tensor->dtype(), {static_cast<std::int64_t>(count)}, std::move(bytes));
    if (std::ranges::any_of(part.to_doubles(), [&](double x) { return x != number; })) return false;
  }
  return true;
}

std::optional<Ints> permutation_of(const Node& transpose, const Inference& facts) {
  auto perm = transpose.ints_attribute("perm");
  const auto rank = facts.type(transpose.input(0)).rank();
  if (!perm && !rank) return std::nullopt;
  Ints axes(rank.value_or(perm ? perm->size() : 0));
  std::iota(axes.begin(), axes.end(), 0);
  if (!perm) return Ints(axes.rbegin(), axes.rend());
  Ints sorted = *perm;
  std::ranges::sort(sorted);
  return sorted == axes ? perm : std::nullopt;
}

std::optional<Ints> constant_target(const Inference& facts, const Value& source,
                                    const Shape& wanted, std::optional<std::size_t> open_axis) {
  const Shape old = facts.shape(source).value_or(Shape());
  Ints target;
  std::optional<std::size_t> open;
  bool copies_a_zero = false;
  for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
    const Dim& dim = wanted[axis];
    if (dim.size() > 0) {
      target.push_back(*dim.size());
    } else if (axis < old.size() && old[axis] == dim) {
      target.push_back(0);
      copies_a_zero = copies_a_zero || facts.may_vanish(dim);
    } else if (!open && !dim.number()) {
      target.push_back(-1);
      open = axis;
    } else {
      return std::nullopt;
    }
  }
  // A -1 cannot be worked out beside a size of 0, which a batch or a cache may be.
  if (open && open != open_axis && copies_a_zero) return std::nullopt;
  return target;
}

std::vector<std::string> roots_with(Trait any, std::vector<std::string> others) {
  for (const std::string_view op_type : operators_with(any)) others.emplace_back(op_type);
  return others;
}

}  // namespace onnx_surgeon::rules
