// Attention, which projects its input to Q, K and V itself, and MultiHeadAttention, which is given
// them. The letters are those of heads.h.

#include <algorithm>
#include <array>
#include <limits>

#include "heads.h"

namespace onnx_surgeon::contrib {
namespace {

namespace projecting {
enum Input : std::size_t { input, weights, bias, mask, past, attention_bias, past_length };
}

namespace multi_head {
enum Input : std::size_t {
  query,
  key,
  value,
  bias,
  mask,
  attention_bias,
  past_key,
  past_value,
  past_length
};
}

/// Q, K and V.
using Operands = std::array<Value, 3>;

/// Which keys [B,1,1,T] a list lets through. It holds each sample's end, and then, if it is twice
/// as long as the batch, each sample's start.
Value keys_in_bounds(Writer& w, Value list, Value query, Value key) {
  const Value keys = w.range(w.size(key, 2));
  const Value bounds = w.cast(list, DataType::int64);
  const auto per_sample = [&](Value bound) { return w.unsqueeze(bound, {1, 2, 3}); };
  if (dim_of(w.facts, list, 0) == dim_of(w.facts, query, 0))
    return w.op("Less", {keys, per_sample(bounds)});
  const Value batch = w.size(query, 0);
  const Value samples = w.range(batch);
  const Value has_starts =
      w.cast(w.op("Equal", {w.size(list, 0), w.add(batch, batch)}), DataType::int64);
  const Value ends = w.op("Gather", {bounds, samples});
  const Value starts =
      w.mul(w.op("Gather", {bounds, w.add(samples, w.mul(batch, has_starts))}), has_starts);
  const Value before_start = w.op("Less", {keys, per_sample(starts)});
  return w.op("And", {w.op("Less", {keys, per_sample(ends)}), w.op("Not", {before_start})});
}

/// Which keys the padding mask lets through; null if all are treated alike.
Value unmasked_keys(Writer& w, Value mask, Value query, Value key) {
  if (!mask) return {};
  const std::size_t rank = w.rank(mask, "mask");
  if (rank == 1) return keys_in_bounds(w, mask, query, key);
  if (rank != 2 && rank != 3)
    refuse("a mask of rank " + std::to_string(rank) + " is not supported");
  if (rank == 2 && dim_of(w.facts, mask, 1) == Dim(1)) return {};
  const Value is_set = w.op("Greater", {mask, w.real(0, DataType::int32)});
  return w.unsqueeze(is_set, rank == 2 ? Ints{1, 2} : Ints{1});
}

/// Which keys [S,T] come after each query, when `past` keys come before the first.
Value future_keys(Writer& w, Value query, Value key, Value past, bool is_self_attention) {
  const Value length = w.size(query, 2);
  const Value rows = w.unsqueeze(w.range(length), {1});
  const Value keys = w.range(w.size(key, 2));
  const Value later = w.op("Greater", {keys, past ? w.add(rows, w.size(past, 2)) : rows});
  if (is_self_attention) return later;
  // The kernel never masks the last query, even if there are more new keys than queries.
  const Value is_before_last = w.op("Less", {rows, w.sub(length, w.integers({1}))});
  return w.op("And", {later, is_before_last});
}

struct Attended {
  Value output;
  Value key;
  Value value;
  Value scores;
};

/// All the tensors are split into heads.
Attended attend(Writer& w, const Operands& operands, Value past_key, Value past_value, Value mask,
                Value bias) {
  auto [query, key, value] = operands;
  const bool is_self_attention = dim_of(w.facts, query, 2) == dim_of(w.facts, key, 2);
  if (past_key) {
    key = w.concat({past_key, key}, 2);
    value = w.concat({past_value, value}, 2);
  }
  Value scores = attention_scores(w, query, key);
  const DataType wide = w.facts.dtype(scores);
  Value penalty;
  if (const Value unmasked = unmasked_keys(w, mask, query, key)) {
    const Value filter = w.real(w.node.float_attribute("mask_filter_value", -10000), wide);
    penalty = w.op("Where", {unmasked, w.real(0, wide), filter});
  }
  if (w.node.int_attribute("unidirectional", 0) == 1) {
    const Value future = future_keys(w, query, key, past_key, is_self_attention);
    penalty = w.op("Where", {future, lowest_score(w, wide), penalty ? penalty : w.real(0, wide)});
  }
  if (bias) penalty = w.plus(w.converted(bias, wide), penalty);
  scores = w.plus(scores, penalty);
  return {weigh_values(w, w.op("Softmax", {scores}, {{"axis", 3}}), value), key, value, scores};
}

/// Whether the mask has one entry or row for each sample, along its first axis.
bool is_mask_by_sample(const Node& node, const Inference& facts, Value mask) {
  return !mask || facts.type(mask).rank() > 1U ||
         dim_of(facts, mask, 0) == dim_of(facts, node.input(0), 0);
}

/// The hidden sizes of Q, K and V.
std::optional<Ints> projected_sizes(const Node& node, const Inference& facts) {
  if (auto given = node.ints_attribute("qkv_hidden_sizes"); given && !given->empty()) {
    const bool is_sound = given->size() == 3 && std::ranges::min(*given) > 0;
    return is_sound ? given : std::nullopt;
  }
  const auto each = head_size(dim_of(facts, node.input(projecting::weights), 1), 3).size();
  return each ? std::optional(Ints(3, *each)) : std::nullopt;
}

std::vector<Type> projecting_types(const Node& node, const Inference& facts) {
  const Value input = node.input(projecting::input);
  const Value past = node.input(projecting::past);
  const auto sizes = projected_sizes(node, facts);
  const Dim width = sizes ? Dim(sizes->back()) : Dim();
  const std::int64_t heads = node.int_attribute("num_heads", 0);
  const Dim batch = dim_of(facts, input, 0);
  const Dim length = dim_of(facts, input, 1);
  Dim total = past ? facts.sum(dim_of(facts, past, 3), length) : length;
  if (node.int_attribute("past_present_share_buffer", 0) != 0) total = dim_of(facts, past, 3);
  const DataType dtype = facts.dtype(input);
  return {Type(dtype, {batch, length, width}),
          Type(dtype, {2, batch, heads, total, head_size(width, heads)})};
}

std::vector<Value> write_projecting(Writer& w) {
  using namespace projecting;
  const Node& node = w.node;
  w.require_form({input, weights}, past_length + 1,
                 {"num_heads", "unidirectional", "qkv_hidden_sizes", "scale", "mask_filter_value",
                  "do_rotary", "rotary_embedding_dim", "past_present_share_buffer"});
  if (node.int_attribute("do_rotary", 0) != 0) refuse("do_rotary is not supported");
  if (node.int_attribute("past_present_share_buffer", 0) != 0)
    refuse("past_present_share_buffer is not supported");
  const auto sizes = projected_sizes(node, w.facts);
  if (!sizes) refuse("neither qkv_hidden_sizes nor its weights give the sizes of Q, K and V");

  const Value projected =
      w.plus(w.op("MatMul", {node.input(input), node.input(weights)}), node.input(bias));
  const Node parts = w.builder().node({"Split", {projected}, {{"axis", 2}, {"split", *sizes}}, 3});
  Operands operands;
  for (std::size_t index = 0; index < operands.size(); ++index)
    operands[index] = split_heads(w, parts.output(index), w.count("num_heads"));
  const auto cached = [&](std::int64_t index) {
    return node.input(past) ? w.op("Gather", {node.input(past), w.integer(index)}) : Value();
  };
  const Value past_key = cached(0);
  const Value past_value = cached(1);
  const Attended made =
      attend(w, operands, past_key, past_value, node.input(mask), node.input(attention_bias));
  if (!w.is_read(1)) return {made.output};
  return {made.output, w.concat({w.unsqueeze(made.key, {0}), w.unsqueeze(made.value, {0})}, 0)};
}

std::optional<BatchAxes> projecting_batch(const Node& node, const Inference& facts,
                                          std::size_t axis) {
  if (axis != 0 || !is_mask_by_sample(node, facts, node.input(projecting::mask))) return {};
  return BatchAxes{{0, std::nullopt, std::nullopt, 0, 1, 0}, {0, 1}};
}

std::vector<Type> multi_head_types(const Node& node, const Inference& facts) {
  using namespace multi_head;
  const std::int64_t heads = node.int_attribute("num_heads", 0);
  const Value keys = node.input(node.input(key) ? key : query);
  const Value values = node.input(value) ? node.input(value) : keys;
  const auto size_of_head = [&](Value operand) {
    const auto rank = facts.type(operand).rank();
    return rank == 3U ? head_size(dim_of(facts, operand, 2), heads) : dim_of(facts, operand, -1);
  };
  const Dim batch = dim_of(facts, node.input(query), 0);
  const Dim length = dim_of(facts, node.input(query), 1);
  Dim total = dim_of(facts, keys, facts.type(keys).rank() == 4U ? 2 : 1);
  if (const Value past = node.input(past_key)) {
    const Dim cached = dim_of(facts, past, 2);
    total = node.input(past_length) ? cached : facts.sum(cached, total);
  }
  const DataType dtype = facts.dtype(node.input(query));
  // The scores may have a type of their own, which only the file can say.
  return {Type(dtype, {batch, length, facts.product({heads, size_of_head(values)})}),
          Type(dtype, {batch, heads, total, size_of_head(keys)}),
          Type(dtype, {batch, heads, total, size_of_head(values)}),
          Type(DataType::undefined, {batch, heads, length, total})};
}

/// Member `index` of [B,S,H,members,D], as [B,H,S,D].
Value packed_member(Writer& w, Value packed, std::int64_t index) {
  if (w.rank(packed, "packed input") != 5) refuse("it lacks a key or a value");
  if (w.node.input(multi_head::bias)) refuse("a bias on packed inputs is not supported");
  return w.transpose(w.op("Gather", {packed, w.integer(index)}, {{"axis", 3}}), {0, 2, 1, 3});
}

Operands multi_head_operands(Writer& w) {
  using namespace multi_head;
  const Node& node = w.node;
  const auto member = [&](Input input, std::int64_t index) {
    return packed_member(w, node.input(input), index);
  };
  // The bias is those of Q, K and V in a row, and Q is as wide as K.
  const auto by_head = [&](Input input) {
    Value hidden = node.input(input);
    if (node.input(bias)) {
      const auto width = dim_of(w.facts, node.input(query), 2).size();
      if (!width) refuse("the hidden size of its query, which splits the bias, is not known");
      const std::int64_t start = *width * static_cast<std::int64_t>(input);
      const std::int64_t end =
          input == value ? std::numeric_limits<std::int32_t>::max() : start + *width;
      hidden = w.add(hidden, w.slice(node.input(bias), 0, start, end));
    }
    return split_heads(w, hidden, w.count("num_heads"));
  };
  if (!node.input(key)) return {member(query, 0), member(query, 1), member(query, 2)};
  if (!node.input(value)) return {by_head(query), member(key, 0), member(key, 1)};
  // A decoder's cross attention is given its cache, which has had its bias.
  if (w.rank(node.input(key), "key") == 4)
    return {by_head(query), node.input(key), node.input(value)};
  return {by_head(query), by_head(key), by_head(value)};
}

std::vector<Value> write_multi_head(Writer& w) {
  using namespace multi_head;
  const Node& node = w.node;
  if (node.input(past_length))
    refuse("a cache that is shared by past and present (past_sequence_length) is not supported");
  w.require_form({query}, past_length,
                 {"num_heads", "unidirectional", "scale", "mask_filter_value"});
  if (!node.input(past_key) != !node.input(past_value)) refuse("it has only half of a past");
  const Attended made =
      attend(w, multi_head_operands(w), node.input(past_key), node.input(past_value),
             node.input(mask), node.input(attention_bias));
  if (!w.is_read(3)) return {made.output, made.key, made.value};
  const DataType declared = w.facts.dtype(node.output(3));
  const DataType dtype = is_floating(declared) ? declared : w.facts.dtype(made.output);
  return {made.output, made.key, made.value, w.converted(made.scores, dtype)};
}

std::optional<BatchAxes> multi_head_batch(const Node& node, const Inference& facts,
                                          std::size_t axis) {
  if (axis != 0 || !is_mask_by_sample(node, facts, node.input(multi_head::mask))) return {};
  return BatchAxes{{0, 0, 0, std::nullopt, 0, 0, 0, 0}, {0, 0, 0, 0}};
}

}  // namespace

void add_attention(Registry& registry) {
  using enum InputRole;
  CustomOperator own = contrib_operator("Attention", first_opset_with_range, write_projecting);
  own.infer = projecting_types;
  own.traits.inputs = {data, data, data, selector, data, data, setting};
  own.batch_axes = projecting_batch;
  registry.add_operator(std::move(own));

  CustomOperator given =
      contrib_operator("MultiHeadAttention", first_opset_with_range, write_multi_head);
  given.infer = multi_head_types;
  given.traits.inputs = {data, data, data, data, selector, data, data, data, setting, selector};
  given.batch_axes = multi_head_batch;
  given.takes_float16 = [](const Node& node) { return !node.output(3); };
  registry.add_operator(std::move(given));
}

}  // namespace onnx_surgeon::contrib
