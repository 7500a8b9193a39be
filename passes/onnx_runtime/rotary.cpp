// Rotary position embedding, and the operator RotaryEmbedding.

#include "rotary.h"

#include <limits>

#include "heads.h"

namespace onnx_surgeon::contrib {
namespace {

std::int64_t pairs_in(const Writer& w, Value cache) {
  const auto pairs = dim_of(w.facts, cache, 1).size();
  if (!pairs || *pairs == 0 || *pairs > std::numeric_limits<std::int32_t>::max())
    refuse("the width of its cos_cache is not known");
  return *pairs;
}

/// A list of one, which gives the first token's position, becomes [1,S].
Value token_positions(Writer& w, Value ids, Value heads) {
  if (w.rank(ids, "position_ids") == 2) return ids;
  return w.unsqueeze(w.add(w.range(w.size(heads, 2)), ids), {0});
}

std::vector<Value> write_rotary(Writer& w) {
  const Node& node = w.node;
  // The kernel reads `scale`, and does nothing with it.
  w.require_form(
      {0, 1, 2, 3}, 4,
      {"interleaved", "num_heads", "rotary_embedding_dim", "is_packed_batching", "scale"});
  if (node.int_attribute("is_packed_batching", 0) != 0)
    refuse("is_packed_batching is not supported");
  const std::int64_t width = 2 * pairs_in(w, node.input(2));
  const std::int64_t turned = node.int_attribute("rotary_embedding_dim", 0);
  if (turned != 0 && turned != width)
    refuse("its cos_cache is not half as wide as rotary_embedding_dim");

  Value heads = node.input(0);
  const bool is_merged = w.rank(heads, "input") == 3;
  if (is_merged && turned != 0) {
    heads = split_heads(w, heads, w.count("num_heads"));
  } else if (is_merged) {
    const std::int64_t count = head_size(dim_of(w.facts, heads, 2), width).size().value_or(-1);
    heads = w.transpose(w.reshape(heads, {0, 0, count, width}), {0, 2, 1, 3});
  }
  const Rotation rotation(w, node.input(2), node.input(3), token_positions(w, node.input(1), heads),
                          node.int_attribute("interleaved", 0) == 1);
  heads = rotation.apply(heads);
  return {is_merged ? merge_heads(w, heads) : heads};
}

std::optional<BatchAxes> rotary_batch(const Node& node, const Inference& facts, std::size_t axis) {
  const auto rank = facts.type(node.input(1)).rank();
  if (axis != 0 || !rank) return std::nullopt;
  return *rank == 2 ? BatchAxes{{0, 0}, {0}} : BatchAxes{{0}, {0}};
}

}  // namespace

Rotation::Rotation(Writer& writer, Value cos_cache, Value sin_cache, Value positions,
                   bool interleaved)
    : writer_(&writer), pairs_(pairs_in(writer, cos_cache)), interleaved_(interleaved) {
  const auto rows_of = [&](Value cache) {
    return writer.unsqueeze(writer.op("Gather", {cache, positions}),
                            interleaved ? Ints{1, 4} : Ints{1});
  };
  cos_ = rows_of(cos_cache);
  sin_ = rows_of(sin_cache);
}

Value Rotation::apply(Value heads) const {
  Writer& w = *writer_;
  const std::int64_t width = 2 * pairs_;
  const auto size = dim_of(w.facts, heads, 3).size();
  if (size && *size < width) refuse("its cos_cache is wider than half a head");
  const bool is_whole = size == width;
  Value pairs = is_whole ? heads : w.slice(heads, 3, 0, width);
  if (interleaved_) pairs = w.reshape(pairs, {0, 0, 0, pairs_, 2});
  const std::int64_t axis = interleaved_ ? 4 : 3;
  const std::int64_t half = interleaved_ ? 1 : pairs_;
  const Value x = w.slice(pairs, axis, 0, half);
  const Value y = w.slice(pairs, axis, half, 2 * half);
  const auto products = [&](const char* op_type, Value by_cos, Value by_sin) {
    return w.op(op_type, {w.mul(by_cos, cos_), w.mul(by_sin, sin_)});
  };
  Value turned = w.concat({products("Sub", x, y), products("Add", y, x)}, axis);
  if (interleaved_) turned = w.reshape(turned, {0, 0, 0, width});
  if (is_whole) return turned;
  const std::int64_t end = size.value_or(std::numeric_limits<std::int32_t>::max());
  return w.concat({turned, w.slice(heads, 3, width, end)}, 3);
}

void add_rotary_embedding(Registry& registry) {
  CustomOperator custom = contrib_operator("RotaryEmbedding", first_opset_with_range, write_rotary);
  custom.traits = {Trait::keeps_type | Trait::inexact, {InputRole::data, InputRole::selector}};
  custom.batch_axes = rotary_batch;
  registry.add_operator(std::move(custom));
}

}  // namespace onnx_surgeon::contrib
