// Dynamo turns attention's K by merging its leading axes, transposing the last two, and parting the
// leading ones again. A Transpose that leaves those axes alone does not need them merged.

#include <algorithm>
#include <numeric>
#include <ranges>

#include "rules.h"

namespace onnx_surgeon::rules {
namespace {

/// A Reshape's sizes as its target lists them. Inference is vaguer about a computed size, as one of
/// 0 would be taken for "as before". Such a tensor is empty, and if the Reshape runs at all it then
/// has the listed sizes, unless several of them are 0.
Shape listed_sizes(const Node& reshape, const Inference& facts) {
  Shape sizes = facts.shape(reshape.output()).value_or(Shape());
  const Shape listed = facts.elements(reshape.input(1)).value_or(Shape());
  for (std::size_t axis = 0; listed.size() == sizes.size() && axis < sizes.size(); ++axis) {
    if (!listed[axis].number() && facts.is_non_negative(listed[axis])) sizes[axis] = listed[axis];
  }
  return sizes;
}

Outcome unbatch_transpose(const Node& outer, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto transpose = exclusive_producer(outer.input(0), "Transpose");
  const auto inner = transpose ? transpose->input(0).producer_if("Reshape") : std::nullopt;
  if (!inner || &transpose->graph() != &patch.graph()) return no_match;
  const auto perm = permutation_of(*transpose, facts);
  const Shape merged = listed_sizes(*inner, facts);
  const Shape result = listed_sizes(outer, facts);
  if (!perm || perm->size() != merged.size()) return no_match;

  std::size_t kept = 0;
  while (kept < perm->size() && std::cmp_equal((*perm)[kept], kept)) ++kept;
  const std::size_t moved = perm->size() - kept;
  if (moved == 0 || result.size() < moved) return no_match;
  const std::size_t leading = result.size() - moved;
  // The shape that the same Transpose turns into the result.
  Shape before = result;
  Ints new_perm(result.size());
  std::iota(new_perm.begin(), new_perm.end(), 0);
  for (std::size_t i = 0; i < moved; ++i) {
    const auto from = static_cast<std::size_t>((*perm)[kept + i]);
    if (result[leading + i] != merged[from]) return no_match;
    before[leading + from - kept] = merged[from];
    new_perm[leading + i] = static_cast<std::int64_t>(leading + from - kept);
  }
  // Only the first axes have a size to copy.
  const auto is_open = [&](std::size_t axis) {
    return axis < merged.size() && facts.may_vanish(result[axis]);
  };
  const auto axes = std::views::iota(std::size_t{0}, result.size());
  if (facts.shape(outer.output()) != result && std::ranges::count_if(axes, is_open) > 1 &&
      std::ranges::any_of(axes | std::views::drop(leading), is_open)) {
    return decline("a size of 0 would be copied from another axis");
  }

  Value source = inner->input(0);
  if (facts.shape(source) != before) {
    // The first Reshape has merged with one before it, as that of grouped heads.
    const auto target = inner->output().use_count() == 1 && facts.shape(outer.output()) == result
                            ? constant_target(facts, source, before)
                            : std::nullopt;
    if (!target) return decline("no constant parts the leading axes at every size");
    source = patch.op("Reshape", {source}, {{"shape", *target}});
  }
  return patch.replace(outer, patch.op("Transpose", {source}, {{"perm", new_perm}}));
}

}  // namespace

void add_batched_transpose(Rules& rules) {
  rules.push_back({"unbatch-transpose", {"Reshape"}, unbatch_transpose});
}

}  // namespace onnx_surgeon::rules
