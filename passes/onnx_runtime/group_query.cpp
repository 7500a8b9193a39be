// GroupQueryAttention. It has no mask: each sample's tokens lie at the start of its cache, and
// seqlens_k says how many there are after this step, less one. The letters are those of heads.h.

#include <algorithm>

#include "heads.h"
#include "rotary.h"

namespace onnx_surgeon::contrib {
namespace {

namespace grouped {
enum Input : std::size_t {
  query,
  key,
  value,
  past_key,
  past_value,
  seqlens_k,
  total_length,
  cos_cache,
  sin_cache,
  position_ids,
  attention_bias,
  head_sink,
  input_count
};
}

/// The present is as long as the past or as total_sequence_length, whichever is more.
Dim present_length(const Node& node, const Inference& facts) {
  Dim length = dim_of(facts, node.input(grouped::query), 1);
  if (!node.input(grouped::past_key)) return length;
  Dim past = dim_of(facts, node.input(grouped::past_key), 2);
  if (node.int_attribute("sliding_window_cache", 0) != 0) return past;
  const auto elements = facts.elements(node.input(grouped::total_length));
  if (!elements || elements->size() != 1 || past.is_unknown()) return {};
  const Dim& total = elements->front();
  if (total.size() && past.size()) return std::max(*total.size(), *past.size());
  return total == past || total == facts.sum(past, length) ? total : Dim();
}

std::vector<Type> grouped_types(const Node& node, const Inference& facts) {
  using namespace grouped;
  const auto attribute = [&](std::string_view name) {
    return std::clamp<std::int64_t>(node.int_attribute(name, 0), 0, 1 << 30);
  };
  const std::int64_t heads = attribute("num_heads");
  const std::int64_t kv_heads = attribute("kv_num_heads");
  const Value x = node.input(query);
  const Dim size = head_size(dim_of(facts, x, 2), node.input(key) ? heads : heads + (2 * kv_heads));
  const Dim width = node.input(key) ? dim_of(facts, x, 2) : facts.product({heads, size});
  // A quantised cache has a type and a width of its own.
  const Value past = node.input(past_key);
  const Dim cached = dim_of(facts, past, 3);
  if (facts.dtype(past) == facts.dtype(x) && cached.size() && size.size() && cached != size) {
    throw Error(ErrorCode::shape_mismatch, "past_key " + to_string(facts.type(past)) +
                                               " is not for heads of " + to_string(size));
  }
  const Type present(
      facts.dtype(past ? past : x),
      {dim_of(facts, x, 0), kv_heads, present_length(node, facts), cached.size() ? cached : size});
  return {Type(facts.dtype(x), {dim_of(facts, x, 0), dim_of(facts, x, 1), width}), present, present,
          Type(facts.dtype(x), {dim_of(facts, x, 0), heads, dim_of(facts, x, 1), Dim()})};
}

void require_plain_grouping(const Writer& w) {
  using namespace grouped;
  const Node& node = w.node;
  for (const char* name : {"k_quant_type", "v_quant_type"}) {
    if (node.string_attribute(name, "NONE") != "NONE") refuse("a quantised cache is not supported");
  }
  // Those from qk_output on do nothing without an input or output that is refused.
  w.require_form({query, seqlens_k, total_length}, input_count,
                 {"num_heads", "kv_num_heads", "scale", "softcap", "local_window_size", "causal",
                  "do_rotary", "rotary_interleaved", "smooth_softmax", "sliding_window_cache",
                  "qk_output", "k_quant_type", "v_quant_type", "kv_cache_bit_width",
                  "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"});
  if (node.int_attribute("sliding_window_cache", 0) != 0)
    refuse("sliding_window_cache is not supported");
  if (node.int_attribute("local_window_size", -1) == 0) refuse("its local window is empty");
  if (w.count("num_heads") % w.count("kv_num_heads") != 0)
    refuse("num_heads is not a multiple of kv_num_heads");
  if (!node.input(key) != !node.input(value)) refuse("it lacks a key or a value");
  if (!node.input(past_key) != !node.input(past_value)) refuse("it has only half of a past");
  if (dim_of(w.facts, node.input(key), 1) == Dim(0))
    refuse("an empty key, for a cache shared between layers, is not supported");
  if (node.int_attribute("do_rotary", 0) == 1 && (!node.input(cos_cache) || !node.input(sin_cache)))
    refuse("it has do_rotary, and lacks cos_cache or sin_cache");
}

class GroupedAttention {
 public:
  /// If the cache `grows`, total_sequence_length is taken to be the past's length plus S.
  GroupedAttention(Writer& writer, bool grows) : w_(writer) {
    require_plain_grouping(w_);
    heads_ = w_.count("num_heads");
    kv_heads_ = w_.count("kv_num_heads");
    split_operands();
    length_ = w_.size(query_, 2);
    total_ = length_;
    slots_ = length_;
    if (const Value past = input(grouped::past_key)) {
      const Value cached = w_.size(past, 2);
      total_ = grows ? w_.add(cached, length_)
                     : w_.reshape(w_.cast(input(grouped::total_length), DataType::int64), {1});
      slots_ = grows ? total_ : w_.most(total_, cached);
    }
    const Value last = w_.reshape(w_.cast(input(grouped::seqlens_k), DataType::int64), {-1, 1});
    end_ = w_.add(last, w_.integer(1));
    // Only a first prompt may be shorter than S, by its padding.
    const Value earlier = w_.sub(end_, length_);
    start_ = w_.most(earlier, w_.integer(0));
    positions_ = w_.add(start_, w_.range(length_));
    slot_ = w_.range(slots_);
  }

  std::vector<Value> write() {
    if (w_.node.int_attribute("do_rotary", 0) == 1) {
      const Rotation rotation(w_, input(grouped::cos_cache), input(grouped::sin_cache),
                              rotary_positions(),
                              w_.node.int_attribute("rotary_interleaved", 0) == 1);
      query_ = rotation.apply(query_);
      key_ = rotation.apply(key_);
    }
    if (input(grouped::past_key)) {
      const Value rows = cache_rows();
      key_ = present(input(grouped::past_key), key_, rows);
      value_ = present(input(grouped::past_value), value_, rows);
    }
    const Value weights = probabilities(masked(attention_scores(w_, query_, repeated(key_))));
    return {weigh_values(w_, weights, repeated(value_)), key_, value_};
  }

 private:
  Value input(grouped::Input index) const { return w_.node.input(index); }

  void split_operands() {
    if (input(grouped::key)) {
      query_ = split_heads(w_, input(grouped::query), heads_);
      key_ = split_heads(w_, input(grouped::key), kv_heads_);
      value_ = split_heads(w_, input(grouped::value), kv_heads_);
      return;
    }
    const Value all = split_heads(w_, input(grouped::query), heads_ + (2 * kv_heads_));
    const Node parts = w_.builder().node(
        {"Split", {all}, {{"axis", 1}, {"split", Ints{heads_, kv_heads_, kv_heads_}}}, 3});
    query_ = parts.output(0);
    key_ = parts.output(1);
    value_ = parts.output(2);
  }

  Value rotary_positions() {
    const Value ids = input(grouped::position_ids);
    if (!ids) return positions_;
    // For a first prompt, the kernel counts on from the first id of the first sample.
    const Value first = w_.slice(w_.reshape(ids, {-1}), 0, 0, 1);
    const Value is_prompt = w_.op("Equal", {total_, length_});
    return w_.op("Where", {is_prompt, w_.add(w_.range(length_), first), ids});
  }

  /// For each slot [B,H,T] of the present, its row among all those of `present`'s table.
  Value cache_rows() {
    const Value cached = w_.size(input(grouped::past_key), 2);
    const Value zeros = w_.add(cached, length_);
    const Value fresh = w_.least(w_.add(w_.sub(slot_, start_), cached), zeros);
    const Value in_head = w_.op("Where", {w_.op("Less", {slot_, start_}), slot_, fresh});
    const Value heads = w_.range(w_.op("Mul", {w_.size(query_, 0), w_.integer(kv_heads_)}));
    const Value firsts = w_.mul(heads, w_.add(zeros, w_.integer(1)));
    return w_.op("Add", {w_.reshape(firsts, {-1, kv_heads_, 1}), w_.unsqueeze(in_head, {1})});
  }

  /// Each head's past, its new rows and a row of zeros make a table, from which `rows` picks.
  Value present(Value past, Value fresh, Value rows) {
    const Value padded = w_.op("Pad", {fresh}, {{"pads", Ints{0, 0, 0, 0, 0, 0, 1, 0}}});
    const Value table = w_.op("Flatten", {w_.concat({past, padded}, 2)}, {{"axis", 3}});
    return w_.op("Gather", {table, rows});
  }

  /// Each head of keys or values serves several neighbouring heads of queries.
  Value repeated(Value heads) {
    if (heads_ == kv_heads_) return heads;
    const Value copies = w_.op("Expand", {w_.unsqueeze(heads, {2})},
                               {{"shape", Ints{1, 1, heads_ / kv_heads_, 1, 1}}});
    const Value shape = w_.concat({w_.integers({0, heads_}), slots_, w_.size(heads, 3)}, 0);
    return w_.op("Reshape", {copies, shape});
  }

  Value masked(Value scores) {
    const DataType wide = w_.facts.dtype(scores);
    if (const float softcap = w_.node.float_attribute("softcap", 0); softcap > 0) {
      const Value cap = w_.real(softcap, wide);
      scores = w_.mul(w_.op("Tanh", {w_.div(scores, cap)}), cap);
    }
    if (const Value bias = input(grouped::attention_bias)) {
      // The cache may have more slots than the bias has columns.
      const Value columns = w_.least(slot_, w_.op("Sub", {w_.size(bias, 3), w_.integer(1)}));
      scores = w_.add(scores, w_.converted(w_.op("Gather", {bias, columns}, {{"axis", 3}}), wide));
    }
    const bool is_causal = w_.node.int_attribute("causal", 1) != 0;
    const Value limit = is_causal ? w_.least(w_.add(positions_, w_.integer(1)), end_) : end_;
    const Value ends = w_.unsqueeze(limit, {1, 3});
    Value is_seen = w_.op("Less", {slot_, ends});
    if (const std::int64_t window = w_.node.int_attribute("local_window_size", -1); window > 0) {
      const Value too_old = w_.op("Less", {slot_, w_.sub(ends, w_.integer(window))});
      is_seen = w_.op("And", {is_seen, w_.op("Not", {too_old})});
    }
    return w_.add(scores, w_.op("Where", {is_seen, w_.real(0, wide), lowest_score(w_, wide)}));
  }

  /// A sink is the score of one more key, whose value is zero.
  Value probabilities(Value scores) {
    const Attributes by_key{{"axis", 3}};
    Value sink = input(grouped::head_sink);
    if (!sink && w_.node.int_attribute("smooth_softmax", 0) != 1)
      return w_.op("Softmax", {scores}, by_key);
    const DataType wide = w_.facts.dtype(scores);
    sink = sink ? w_.reshape(w_.converted(sink, wide), {1, heads_, 1, 1}) : w_.real(0, wide);
    const Value shape = w_.concat({w_.sizes(w_.facts, query_, {0, 1, 2}), w_.integers({1})}, 0);
    const Value all = w_.concat({scores, w_.op("Expand", {sink, shape})}, 3);
    return w_.slice(w_.op("Softmax", {all}, by_key), 3, 0, -1);
  }

  Writer& w_;
  std::int64_t heads_ = 0;
  std::int64_t kv_heads_ = 0;
  Value query_;
  Value key_;
  Value value_;
  /// Lists of one: S, total_sequence_length, and T, the length of the present.
  Value length_;
  Value total_;
  Value slots_;
  /// 0 to T - 1.
  Value slot_;
  /// [B,1]: the slot of each sample's first new token, and that after its last.
  Value start_;
  Value end_;
  /// [B,S]: the slots of the new tokens.
  Value positions_;
};

std::vector<Value> write_grouped(Writer& w) { return GroupedAttention(w, false).write(); }
std::vector<Value> write_growing(Writer& w) { return GroupedAttention(w, true).write(); }

std::optional<BatchAxes> grouped_batch(const Node& node, const Inference&, std::size_t axis) {
  // In a first prompt, all samples take their positions from the first one's ids.
  if (axis != 0 || node.input(grouped::position_ids)) return std::nullopt;
  BatchAxes axes{{0, 0, 0, 0, 0, 0}, {0, 0, 0, 0}};
  axes.inputs.resize(grouped::input_count);
  axes.inputs[grouped::attention_bias] = 0;
  return axes;
}

}  // namespace

void add_group_query_attention(Registry& registry) {
  using enum InputRole;
  CustomOperator custom =
      contrib_operator("GroupQueryAttention", first_opset_with_range, write_grouped);
  custom.infer = grouped_types;
  custom.traits.inputs = {data, data, data, data, data, selector, setting, data, data, selector};
  custom.batch_axes = grouped_batch;
  // The scales of a quantised cache stay float32.
  custom.takes_float16 = [](const Node& node) {
    return node.input_count() <= grouped::input_count;
  };
  custom.other_lowerings = {
      {.summary = "write it out for a cache that grows at each step",
       .write = lowering(write_growing),
       .caveat = "total_sequence_length is no longer read, and must be the length of the past "
                 "plus that of the query"}};
  registry.add_operator(std::move(custom));
}

}  // namespace onnx_surgeon::contrib
