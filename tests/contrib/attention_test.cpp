#include <fmt/format.h>

#include "cases.h"
#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/passes/lower.h"
#include "onnx_surgeon/rewrite.h"
#include "onnx_surgeon/verify.h"

namespace onnx_surgeon::test {
namespace {

/// Three queries after two cached keys, in two heads of 4. The second sample is padded.
Case attention_case(const std::string& inputs, const std::string& outputs, const std::string& node,
                    const Ints& mask = {}) {
  return {.inputs = inputs,
          .outputs = outputs,
          .nodes = outputs + " = ms." + node,
          .sizes = {{"B", 2}, {"S", 3}, {"P", 2}, {"T", 5}, {"M", std::ssize(mask)}},
          .integers = {{"mask", mask}},
          .weights = {{"w", random_tensor(DataType::float32, {6, 24}, 11)},
                      {"b", random_tensor(DataType::float32, {24}, 12)}}};
}

const Ints left_padded{1, 1, 1, 1, 1, 0, 0, 0, 1, 1};

TEST_CASE("Attention is lowered with each kind of mask") {
  for (const std::string attributes :
       {"", ", unidirectional = 1", ", scale = 0.9, mask_filter_value = -2.0",
        ", qkv_hidden_sizes = [6, 6, 12]"}) {
    const auto with = [&](const std::string& shape, const Ints& mask) {
      return attention_case("float[B,S,6] x, int32[" + shape + "] mask", "y",
                            "Attention<num_heads = 2" + attributes + ">(x, w, b, mask)", mask);
    };
    check_lowered(with("B", {3, 2}));
    check_lowered(with("M", {3, 1}));
    check_lowered(with("M", {2, 3, 0, 1}));
    check_lowered(with("B,S", {1, 1, 1, 1, 0, 1}));
    check_lowered(with("B,1", {1, 1}));
    check_lowered(with("B,S,S", {1, 0, 1, 1, 1, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 1}));
    check_rebatched(with("B", {3, 2}));
  }
}

TEST_CASE("Attention is lowered with a past") {
  // With the lowest float as the filter, the first query of the second sample sees no key at all.
  for (const std::string filter : {"-2.0", "-3.4028235e38"}) {
    Case given = attention_case(
        "float[B,S,6] x, int32[B,T] mask, float[2,B,2,P,4] past", "y, present",
        "Attention<num_heads = 2, unidirectional = 1, mask_filter_value = " + filter +
            ">(x, w, b, mask, past)",
        left_padded);
    check_lowered(given);
    check_halved(given);
    given.sizes = {{"B", 2}, {"S", 1}, {"P", 4}, {"T", 5}};
    check_lowered(given);
    given.sizes = {{"B", 2}, {"S", 5}, {"P", 0}, {"T", 5}};
    check_lowered(given);
  }
  check_lowered(
      attention_case("float[B,S,6] x", "y, present", "Attention<num_heads = 2>(x, w, b)"));
}

TEST_CASE("Attention is lowered with a bias on its scores") {
  const Case given = attention_case("float[B,S,6] x, float[B,2,S,S] extra", "y",
                                    R"(Attention<num_heads = 2>(x, w, b, "", "", extra))");
  check_lowered(given);
  check_rebatched(given);
}

TEST_CASE("Attention's forms that only a GPU runs are refused") {
  const auto with = [](const std::string& node) {
    return attention_case("float[B,S,6] x, int32[B,1,T,T] mask", "y", "Attention" + node);
  };
  check_refused(with("<num_heads = 2, do_rotary = 1>(x, w, b)"), "do_rotary");
  check_refused(with("<num_heads = 2, past_present_share_buffer = 1>(x, w, b)"), "share_buffer");
  check_refused(with("<num_heads = 2>(x, w, b, mask)"), "rank 4");
  check_refused(with("<num_heads = 3>(x, w, b)"), "3 heads");
  check_refused(with("(x, w, b)"), "num_heads");
}

TEST_CASE("MultiHeadAttention is lowered") {
  const std::string cross = "float[B,S,8] q, float[B,T,8] k, float[B,T,8] v, int32[B,T] mask";
  for (const std::string node :
       {"<num_heads = 2>(q, k, v)", "<num_heads = 2, scale = 1.0>(q, k, v, b, mask)",
        "<num_heads = 2, unidirectional = 1>(q, k, v)"}) {
    const Case given = attention_case(cross, "y", "MultiHeadAttention" + node, left_padded);
    check_lowered(given);
    check_rebatched(given);
    check_halved(given);
  }
  check_lowered(attention_case("float[B,S,8] q, float[B,T,8] k, float[B,T,12] v, int32[B] mask",
                               "y", R"(MultiHeadAttention<num_heads = 2>(q, k, v, "", mask))",
                               {5, 2}));
  check_lowered(attention_case("float[B,S,8] q, float[B,2,T,4] k, float[B,2,T,4] v", "y",
                               "MultiHeadAttention<num_heads = 2>(q, k, v, b)"));
  const Case decoder = attention_case(
      "float[B,S,8] q, float[B,S,8] k, float[B,S,8] v, int32[B,T] mask, float[B,1,S,T] extra, "
      "float[B,2,P,4] pk, float[B,2,P,4] pv",
      "y, keys, values",
      "MultiHeadAttention<num_heads = 2, unidirectional = 1, mask_filter_value = -3.0>"
      "(q, k, v, b, mask, extra, pk, pv)",
      left_padded);
  check_lowered(decoder);
  check_rebatched(decoder);
  check_refused(
      attention_case(cross + ", float[B,2,P,4] pk, int32[1] n", "y",
                     R"(MultiHeadAttention<num_heads = 2>(q, k, v, "", "", "", pk, pk, n))"),
      "past_sequence_length");
}

TEST_CASE("MultiHeadAttention's packed inputs mean what separate ones do") {
  const std::string unpack = R"(shape = Constant<value = int64[3] {0, 0, 8}>()
      q5, k5, v5 = Split<axis = 3>(x)  kv = Concat<axis = 3>(k5, v5)
      q = Reshape(q5, shape)  k = Reshape(k5, shape)  v = Reshape(v5, shape)
      y = ms.MultiHeadAttention<num_heads = 2>)";
  const Case apart{"float[B,S,2,3,4] x", "y", unpack + "(q, k, v)"};
  for (const std::string operands : {"(x)", "(q, kv)"}) {
    Model model = Case{apart.inputs, "y", unpack + operands}.model();
    CHECK(to_string(model.graph().outputs()[0].type()) == "float32[B,S,8]");
    lower(model);
    check_close(run(model, apart.feeds()), run(apart.model(), apart.feeds()));
  }
}

TEST_CASE("RotaryEmbedding is lowered") {
  const auto with = [](const std::string& x, const std::string& ids, std::int64_t pairs,
                       const std::string& attributes) {
    return Case{.inputs = fmt::format("float[{}] x, int64[{}] ids", x, ids),
                .outputs = "y",
                .nodes = "y = ms.RotaryEmbedding<" + attributes + ">(x, ids, cos, sin)",
                .integers = {{"ids", ids == "1" ? Ints{4} : Ints{0, 1, 2, 7, 0, 5}}},
                .weights = {{"cos", random_tensor(DataType::float32, {9, pairs}, 1)},
                            {"sin", random_tensor(DataType::float32, {9, pairs}, 2)}}};
  };
  for (const std::string order : {"interleaved = 0", "interleaved = 1"}) {
    const std::string partial = order + ", rotary_embedding_dim = 4, num_heads = 2";
    for (const std::string ids : {"B,S", "1"}) {
      check_lowered(with("B,S,16", ids, 4, order));
      check_lowered(with("B,2,S,8", ids, 4, order + ", scale = 2.0"));
      check_lowered(with("B,S,16", ids, 2, partial));
      check_lowered(with("B,2,S,8", ids, 2, partial));
    }
    check_rebatched(with("B,S,16", "B,S", 4, order));
    check_halved(with("B,S,16", "B,S", 4, order));
    check_refused(with("B,S,16", "1", 4, partial), "half as wide");
  }
  check_refused(with("B,8", "1", 4, "interleaved = 0"), "too few axes");
  check_refused(with("B,S,16", "B,S", 4, "is_packed_batching = 1"), "is_packed_batching");
}

struct Step {
  std::int64_t queries = 0;
  std::int64_t cached = 0;
  std::int64_t total = 0;
  /// One for each sample.
  Ints seqlens_k;
};

/// Four heads of 16 share two. As in exported models, the total is the length of a mask.
Case grouped_case(const Step& step, const std::string& attributes, const std::string& operands) {
  const std::int64_t batch = std::ssize(step.seqlens_k);
  Ints places;
  for (std::int64_t i = 0; i < batch * step.queries; ++i) places.push_back((3 + (i * 5)) % 7);
  return {.inputs =
              "float[B,S,64] q, float[B,S,32] k, float[B,S,32] v, float[B,S,128] qkv, "
              "float[B,2,P,16] pk, float[B,2,P,16] pv, int32[B] lens, float[B,T] mask, "
              "int64[B,S] places, float[B,4,S,T] extra",
          .outputs = "y, keys, values",
          .nodes = fmt::format(R"(one = Constant<value = int64 {{1}}>()  shape = Shape(mask)
              length = Gather(shape, one)  total = Cast<to = 6>(length)
              y, keys, values = ms.GroupQueryAttention<num_heads = 4, kv_num_heads = 2{}>({}))",
                               attributes, operands),
          .sizes = {{"B", batch}, {"S", step.queries}, {"P", step.cached}, {"T", step.total}},
          .integers = {{"lens", step.seqlens_k}, {"places", places}},
          .weights = {{"cos", random_tensor(DataType::float32, {12, 8}, 21)},
                      {"sin", random_tensor(DataType::float32, {12, 8}, 22)},
                      {"sink", random_tensor(DataType::float32, {4}, 23)}}};
}

const Step first_prompt{4, 0, 4, {3, 3}};
const Step later_prompt{3, 4, 7, {6}};
const Step ragged_token{1, 5, 6, {5, 2}};
const Step token_in_roomy_cache{1, 9, 6, {3, 5}};
const std::string with_past = "q, k, v, pk, pv, lens, total";

TEST_CASE("GroupQueryAttention is lowered at each step of generation") {
  const std::vector<std::pair<std::string, std::string>> forms{
      {"", with_past},
      {", scale = 0.4, softcap = 0.7, local_window_size = 3", with_past},
      {", do_rotary = 1", with_past + ", cos, sin"},
      {", do_rotary = 1, rotary_interleaved = 1", R"(qkv, "", "", pk, pv, lens, total, cos, sin)"},
      {", do_rotary = 1, softcap = 0.7", with_past + ", cos, sin, places, extra"},
      {", smooth_softmax = 1", with_past},
      {"", with_past + R"(, "", "", "", "", sink)"}};
  for (const Step& step : {first_prompt, later_prompt, ragged_token, token_in_roomy_cache}) {
    CAPTURE(step.queries, step.cached, step.total);
    for (const auto& [attributes, operands] : forms)
      check_lowered(grouped_case(step, attributes, operands));
  }
  check_lowered(grouped_case(first_prompt, "", R"(q, k, v, "", "", lens, total)"));
  check_lowered(grouped_case({4, 9, 4, {3, 3}}, "", with_past));
  check_rebatched(grouped_case(ragged_token, ", do_rotary = 1", with_past + ", cos, sin"));
  check_halved(grouped_case(ragged_token, ", do_rotary = 1", with_past + ", cos, sin"));
}

TEST_CASE("GroupQueryAttention is lowered for a padded prompt") {
  // Releases differ in what they give for the padding, so the last query is left out.
  Case given = grouped_case({4, 0, 4, {3, 2}}, ", do_rotary = 1", with_past + ", cos, sin");
  given.nodes += " first = Constant<value = int64[3] {0, 1, 2}>() z = Gather<axis = 1>(y, first)";
  given.outputs = "z, keys, values";
  check_lowered(given);
}

TEST_CASE("GroupQueryAttention can be lowered without its total length") {
  const Case given = grouped_case(ragged_token, "", with_past);
  Model model = given.model();
  const auto write = [](const Node& node, Patch& patch) {
    const Lowering& other = find_custom_operator(node)->other_lowerings.at(0);
    return patch.replace(node, other.write(node, patch.facts(), patch));
  };
  rewrite(model, {{"grow", {"com.microsoft::GroupQueryAttention"}, write}});
  CHECK(model.graph().find_value("mask").use_count() == 0);
  check_close(run(model, given.feeds()), run(given.model(), given.feeds()));
}

TEST_CASE("verify finds the size of a head that a cache leaves open") {
  const Model model =
      Case{
          "float[batch,length,48] x, int64[batch,total] attention_mask, "
          "float[batch,1,past,kv_cache_dim] past_key",
          "y, keys, values",
          R"(one = Constant<value = int64[1] {1}>()  shape = Shape(attention_mask)
      size = Gather(shape, one)  n = Cast<to = 6>(size)
      count = ReduceSum<keepdims = 0>(attention_mask, one)
      last = Sub(count, one)  lens = Cast<to = 6>(last)
      y, keys, values = ms.GroupQueryAttention<num_heads = 4, kv_num_heads = 1>
          (x, "", "", past_key, past_key, lens, n))"}
          .model();
  Model lowered = model.clone();
  lower(lowered);
  CHECK(verify(model, lowered).agrees);
}

TEST_CASE("GroupQueryAttention's other caches are refused") {
  check_refused(grouped_case(ragged_token, ", sliding_window_cache = 1", with_past), "sliding");
  check_refused(grouped_case(ragged_token, R"(, k_quant_type = "PER_TENSOR")", with_past),
                "quantised");
  check_refused(grouped_case(ragged_token, ", do_rotary = 1", with_past), "cos_cache");
  check_refused(grouped_case(ragged_token, "", with_past + R"(, "", "", "", "", "", "", "", sink)"),
                "input 14");
}

}  // namespace
}  // namespace onnx_surgeon::test
