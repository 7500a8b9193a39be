#include "sizes.h"

#include <algorithm>

namespace onnx_surgeon::attention {

bool is_traced(const Dim& dim) { return dim.symbol().find('?') == std::string::npos; }

bool can_differ(const Dim& a, const Dim& b) {
  return a != b && (a == 1 || b == 1 || (is_traced(a) && is_traced(b)));
}

Dim Sizes::plain(Dim dim) const {
  for (auto found = meanings_.find(dim.symbol()); found != meanings_.end();
       found = meanings_.find(dim.symbol())) {
    dim = found->second;
  }
  return dim;
}

void Sizes::note(const Dim& dim, const Dim& meaning) {
  const Dim root = plain(meaning);
  if (!is_traced(dim) && dim != root && !root.is_unknown())
    meanings_.try_emplace(dim.symbol(), root);
}

void Sizes::assume_not_enlarged(Value source, Value result) {
  const Shape before = of(source);
  const Shape after = of(result);
  for (std::size_t axis = 0; before.size() == after.size() && axis < after.size(); ++axis) {
    if (before[axis] != 1) note(after[axis], before[axis]);
  }
}

Shape Sizes::of(Value value) const {
  Shape shape = facts_->shape(value).value_or(Shape());
  for (Dim& dim : shape) dim = plain(dim);
  return shape;
}

bool Sizes::keeps_last_axes(const Node& node, std::size_t count) const {
  const Shape before = of(node.input(0));
  const Shape after = of(node.output());
  return before.size() >= count && after.size() >= count &&
         std::equal(before.end() - static_cast<std::ptrdiff_t>(count), before.end(),
                    after.end() - static_cast<std::ptrdiff_t>(count));
}

std::optional<Dim> Sizes::quotient(Shape whole, const Shape& others) const {
  const Dim total = facts_->product(whole);
  const Dim known = facts_->product(others);
  for (const Dim& dim : whole) {
    if (facts_->product({dim, known}) == total) return dim;
  }
  Shape numbers;
  for (const Dim& dim : others) {
    const auto same = std::ranges::find(whole, dim);
    if (same != whole.end()) {
      whole.erase(same);
    } else {
      numbers.push_back(dim);
    }
  }
  const auto symbols = std::ranges::partition(whole, [](const Dim& dim) { return !!dim.size(); });
  const auto dividend = facts_->product({whole.begin(), symbols.begin()}).size();
  const std::int64_t divisor = facts_->product(numbers).size().value_or(0);
  if (!dividend || divisor == 0 || *dividend % divisor != 0) return std::nullopt;
  return facts_->product({*dividend / divisor, facts_->product({symbols.begin(), symbols.end()})});
}

void Sizes::learn(const Node& reshape) {
  const auto target = facts_->elements(reshape.input(1));
  const Shape result = facts_->shape(reshape.output()).value_or(Shape());
  if (!target || target->size() != result.size()) return;
  std::optional<std::size_t> open;
  Shape others;
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    const Dim& written = (*target)[axis];
    if (written == -1) {
      open = axis;
      continue;
    }
    if (!written.number() && facts_->is_non_negative(written)) note(result[axis], written);
    others.push_back(plain(result[axis]));
  }
  if (!open || is_traced(result[*open]) || !has_rank(reshape.input(0))) return;
  if (const auto rest = quotient(of(reshape.input(0)), others)) note(result[*open], *rest);
}

}  // namespace onnx_surgeon::attention
