// RotaryEmbedding turns each pair (a, b) of x into (a cos - b sin, b cos + a sin). Exporters write
// that as it stands, or as x * cos + (-b, a) * sin with tables of twice the width.
//
// The operator takes x as [batch, heads, sequence, width] or [batch, sequence, width], and tables
// of [batch, sequence, width / 2], which ONNX Runtime does not broadcast.

#include <algorithm>
#include <array>

#include "composites.h"
#include "rotary.h"

namespace onnx_surgeon::rules {
namespace {

constexpr int rotary_opset = 23;

struct Rotation {
  Value x;
  /// One column for each pair.
  Value cos;
  Value sin;
  bool interleaved = false;
};

Value swap_heads_and_sequence(const Value& value, Patch& patch) {
  return patch.op("Transpose", {value}, {{"perm", Ints{0, 2, 1, 3}}});
}

Value with_rank(const Value& value, std::size_t rank, Patch& patch) {
  Ints axes;
  while (axes.size() + *patch.facts().type(value).rank() < rank) axes.push_back(std::ssize(axes));
  return axes.empty() ? value : patch.op("Unsqueeze", {value}, {{"axes", axes}});
}

/// A value's sizes under the names that the model's inputs give them. A new node's result has no
/// declared type to get in the way, and the driver removes the node.
Shape named_sizes(const Value& value, Patch& patch) {
  return *patch.facts().declarable_type(patch.op("Identity", {value})).shape();
}

/// Whether the table may stretch an axis of `x`, on the way to `result`. Sizes of one name are
/// taken not to: people give one row of positions for a batch of tokens, and never the reverse.
bool may_stretch(const Value& x, const Value& table, const Value& result, Patch& patch) {
  const Shape before = *patch.facts().shape(x);
  const Shape after = *patch.facts().shape(result);
  for (std::size_t axis = 0; axis + 1 < before.size(); ++axis) {
    if (before[axis] == after[axis] || (*patch.facts().shape(table))[axis] == 1) continue;
    const Dim name = named_sizes(x, patch)[axis];
    if (name.is_unknown() || name != named_sizes(table, patch)[axis]) return true;
  }
  return false;
}

/// The target that expands a table to the batch and sequence of `x`; null if it has them.
Value expansion_for(const Value& x, const Shape& table, std::size_t sequence_axis, Patch& patch) {
  const Shape shape = *patch.facts().shape(x);
  if (shape[0] == table[0] && shape[sequence_axis] == table[sequence_axis]) return {};
  // Measuring a part would keep its Slice alive once the rest is rotated with it.
  const Value measured = uncut(x, patch.facts());
  std::vector<Value> sizes;
  for (const std::size_t axis : {std::size_t{0}, sequence_axis}) {
    const auto at = static_cast<std::int64_t>(axis);
    sizes.push_back(shape[axis] == table[axis]
                        ? patch.ints({1})
                        : patch.op("Shape", {measured}, {{"start", at}, {"end", at + 1}}));
  }
  sizes.push_back(patch.ints({1}));
  return patch.op("Concat", sizes, {{"axis", 0}});
}

Outcome write_rotation(const Node& root, Rotation rotation, Patch& patch) {
  const Inference& facts = patch.facts();
  auto& [x, cos, sin, interleaved] = rotation;
  if (!is_common_float(facts.dtype(x))) return decline("it is not float32 or float16");
  const std::size_t rank = facts.type(x).rank().value_or(0);
  if ((rank != 3 && rank != 4) || facts.type(root.output()).rank() != rank)
    return decline("its rank is not 3 or 4");
  if (!same_shape(facts, cos, sin) || 2 * last_size(facts, cos) != last_size(facts, x))
    return decline("its tables do not have one column for each pair");
  cos = with_rank(cos, rank, patch);
  sin = with_rank(sin, rank, patch);
  const Shape table = *facts.shape(cos);
  if (rank == 4 && table[1] != 1 && table[2] != 1) return decline("its tables differ by head");
  const bool has_heads_first = rank == 4 && table[1] == 1;
  const bool has_heads_last = rank == 4 && !has_heads_first;

  if (may_stretch(x, cos, root.output(), patch)) {
    const Value rows = patch.op("Shape", {cos}, {{"end", -1}});
    x = patch.op("Expand", {x, patch.op("Concat", {rows, patch.ints({1})}, {{"axis", 0}})});
  }
  const Value target = expansion_for(x, table, has_heads_first ? 2 : 1, patch);
  for (Value* each : {&cos, &sin}) {
    if (rank == 4) *each = patch.op("Squeeze", {*each}, {{"axes", Ints{has_heads_first ? 1 : 2}}});
    if (target) *each = patch.op("Expand", {*each, target});
  }
  Attributes attributes;
  if (interleaved) attributes.emplace_back("interleaved", 1);
  if (rank == 3) attributes.emplace_back("num_heads", 1);
  if (has_heads_last) x = swap_heads_and_sequence(x, patch);
  const Value rotated = patch.op("RotaryEmbedding", {x, cos, sin}, attributes);
  return patch.replace(root, has_heads_last ? swap_heads_and_sequence(rotated, patch) : rotated);
}

/// x * cos + (-b, a) * sin, with its tables at their full width.
std::optional<Rotation> match_sum(const Node& straight, const Node& crossed,
                                  const Inference& facts) {
  for (std::size_t i = 0; i < 2; ++i) {
    const auto turned = joined_parts(crossed.input(i), facts);
    const auto negation = turned ? turned->first.producer_if("Neg") : std::nullopt;
    if (!negation) continue;
    const Parts parts{turned->second, negation->input(0), turned->interleaved};
    if (last_size(facts, parts.first) != last_size(facts, parts.second)) continue;
    for (std::size_t j = 0; j < 2; ++j) {
      if (!are_parts_of(straight.input(j), parts, facts)) continue;
      return Rotation{straight.input(j), straight.input(1 - j), crossed.input(1 - i),
                      parts.interleaved};
    }
  }
  return std::nullopt;
}

Outcome fuse_rotary_sum(const Node& sum, Patch& patch, TableHalver& halver) {
  const auto left = exclusive_producer(sum.input(0), "Mul");
  const auto right = left ? exclusive_producer(sum.input(1), "Mul") : std::nullopt;
  if (!right) return no_match;
  auto found = match_sum(*left, *right, patch.facts());
  if (!found) found = match_sum(*right, *left, patch.facts());
  if (!found) return no_match;
  if (patch.opset() < rotary_opset) return decline("RotaryEmbedding needs opset 23");
  for (Value* table : {&found->cos, &found->sin}) {
    *table = halver.halve(*table, found->interleaved, patch);
    if (!*table) return decline("its tables may differ between the two numbers of a pair");
  }
  return write_rotation(sum, *found, patch);
}

Outcome fuse_rotary_join(const Node& root, Patch& patch) {
  static const Pattern pattern(R"(
      first = Sub(Mul(a, cos), Mul(b, sin));
      second = Add(Mul(b, cos), Mul(a, sin));
      Concat(first, second) | Reshape(Concat(Unsqueeze(first, ...), Unsqueeze(second, ...)), ...))");
  const Inference& facts = patch.facts();
  const auto joined = joined_parts(root.output(), facts);
  const auto found =
      joined && joined->first.producer_if("Sub") ? pattern.match(root, facts) : std::nullopt;
  if (!found) return no_match;
  if (patch.opset() < rotary_opset) return decline("RotaryEmbedding needs opset 23");
  // It is a complex product, so either factor may be the one that is rotated. Tables too can be
  // parts of one value, which then has fewer axes of more than one element.
  std::array<Parts, 2> factors{Parts{(*found)["a"], (*found)["b"], joined->interleaved},
                               Parts{(*found)["cos"], (*found)["sin"], joined->interleaved}};
  const auto long_axes = [&](const Parts& factor) {
    return std::ranges::count_if(facts.shape(factor.first).value_or(Shape()),
                                 [](const Dim& dim) { return dim != 1; });
  };
  if (long_axes(factors[0]) < long_axes(factors[1])) std::swap(factors[0], factors[1]);
  for (std::size_t i = 0; i < 2 && long_axes(factors[i]) == long_axes(factors[0]); ++i) {
    const Parts& tables = factors[1 - i];
    if (last_size(facts, factors[i].first) != last_size(facts, factors[i].second)) continue;
    if (const Value x = whole_of(factors[i], patch))
      return write_rotation(root, {x, tables.first, tables.second, joined->interleaved}, patch);
  }
  return no_match;
}

// Where only the first columns are rotated, the operator passes the rest through by itself.
Outcome complete_rotary_embedding(const Node& concat, Patch& patch) {
  static const Pattern pattern(R"(
      Concat(rotary = RotaryEmbedding(part, ...), rest) |
      Concat(Transpose<perm = [0, 2, 1, 3]>(
                 rotary = RotaryEmbedding(swapped = Transpose<perm = [0, 2, 1, 3]>(part), ...)),
             rest))");
  const Inference& facts = patch.facts();
  if (patch.opset() < rotary_opset) return no_match;
  const auto found = pattern.match(concat, facts);
  if (!found || !works_on_last_axis(concat, facts)) return no_match;
  const Node rotary = found->node("rotary");
  const Value part = (*found)["part"];
  const bool has_one_head_a_row =
      facts.type(part).rank() == 4U || rotary.int_attribute("num_heads", 0) == 1;
  if (!has_one_head_a_row || &rotary.graph() != &patch.graph()) return no_match;
  const Value whole = whole_of({part, (*found)["rest"]}, patch);
  if (!whole) return no_match;
  if (last_size(facts, whole) % 2 != 0) return decline("the operator needs an even width");

  const bool is_swapped = found->has("swapped");
  auto inputs = rotary.inputs();
  inputs.front() = is_swapped ? swap_heads_and_sequence(whole, patch) : whole;
  const Node wider = patch.node({"RotaryEmbedding", inputs, rotary.attributes()});
  if (rotary.int_attribute("rotary_embedding_dim", 0) == 0)
    wider.set_attribute({"rotary_embedding_dim", last_size(facts, part)});
  return patch.replace(
      concat, is_swapped ? swap_heads_and_sequence(wider.output(), patch) : wider.output());
}

}  // namespace

void add_rotary_embedding(Rules& rules) {
  const auto fuse = [halver = std::make_shared<TableHalver>()](const Node& root, Patch& patch) {
    return root.is("Add") ? fuse_rotary_sum(root, patch, *halver) : fuse_rotary_join(root, patch);
  };
  rules.insert(rules.end(), {{"fuse-rotary-embedding", {"Add", "Concat", "Reshape"}, fuse},
                             {"complete-rotary-embedding", {"Concat"}, complete_rotary_embedding}});
}

}  // namespace onnx_surgeon::rules
