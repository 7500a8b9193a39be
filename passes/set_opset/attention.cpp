// ONNX's body for Attention serves every form of it, in about 45 nodes. The usual form needs 5 to
// 12, which runtimes and fuse-attention know again.

#include <algorithm>
#include <cmath>
#include <limits>

#include "write_out.h"

namespace onnx_surgeon::opset {
namespace {

bool has_usual_form(const Node& node, const Inference& facts) {
  const auto is_given = [](Value value) { return static_cast<bool>(value); };
  const auto is_usual = [](const Attribute& attribute) {
    const auto* integer = attribute.get_if<std::int64_t>();
    const auto* real = attribute.get_if<float>();
    return attribute.name() == "scale" || attribute.name() == "is_causal" ||
           (attribute.name() == "softcap" && real && *real == 0) ||
           (attribute.name() == "qk_matmul_output_mode" && integer);
  };
  const Value mask = node.input(3);
  if (node.has_attribute_references() || !std::ranges::all_of(node.attributes(), is_usual) ||
      std::ranges::count_if(node.inputs(), is_given) != (mask ? 4 : 3) ||
      std::ranges::count_if(node.outputs(), is_given) != 1 || !node.output()) {
    return false;
  }
  const DataType dtype = facts.dtype(node.input(0));
  for (const std::size_t index : {0U, 1U, 2U}) {
    const Type& type = facts.type(node.input(index));
    if (type.rank() != 4U || type.dtype() != dtype || !is_floating(dtype)) return false;
  }
  if (!mask) return true;
  if (facts.dtype(mask) != dtype && facts.dtype(mask) != DataType::boolean) return false;
  // Later opsets pad a mask that is too short.
  constexpr int first_opset_with_short_masks = 24;
  const Shape sizes = facts.shape(mask).value_or(Shape());
  return node.opset() < first_opset_with_short_masks ||
         (!sizes.empty() && sizes.back() == facts.shape(node.input(1))->at(2));
}

/// Minus infinity for the keys after each query, and zero for the others.
Value causal_bias(const Node& node, Value never, Builder& build) {
  const auto length = [&](std::size_t input) {
    return build.op("Shape", {node.input(input)}, {{"start", 2}, {"end", 3}});
  };
  const Value sizes = build.op("Concat", {length(0), length(1)}, {{"axis", 0}});
  return build.op("Trilu", {build.op("Expand", {never, sizes}), build.scalar(1, DataType::int64)});
}

}  // namespace

Value write_out_attention(const Node& node, const Inference& facts, Builder& build) {
  if (!node.is("Attention") || !has_usual_form(node, facts)) return {};
  const Shape queries = *facts.shape(node.input(0));
  const Dim key_heads = facts.shape(node.input(1))->at(1);
  const std::int64_t heads = queries[1].size().value_or(0);
  const std::int64_t groups = key_heads.size().value_or(0);
  const bool is_grouped = key_heads != queries[1] && key_heads != 1;
  constexpr std::int64_t most_heads = 4096;
  if (is_grouped && (heads == 0 || groups == 0 || heads % groups != 0 || heads > most_heads))
    return {};
  const std::int64_t head_size = queries[3].size().value_or(0);
  if (!node.attribute("scale") && head_size == 0) return {};

  Value q = node.input(0);
  Value k = node.input(1);
  Value v = node.input(2);
  if (is_grouped) {
    Ints sources;
    for (std::int64_t head = 0; head < heads; ++head) sources.push_back(head / (heads / groups));
    const Value indices = build.ints(sources);
    k = build.op("Gather", {k, indices}, {{"axis", 1}});
    v = build.op("Gather", {v, indices}, {{"axis", 1}});
  }
  const DataType dtype = facts.dtype(q);
  const auto never = [&] { return build.scalar(-std::numeric_limits<double>::infinity(), dtype); };
  const double scale = node.attribute("scale") ? node.float_attribute("scale", 1)
                                               : 1 / std::sqrt(static_cast<double>(head_size));
  if (scale != 1) q = build.op("Mul", {q, build.scalar(scale, dtype)});
  Value scores = build.op("MatMul", {q, build.op("Transpose", {k}, {{"perm", {0, 1, 3, 2}}})});
  if (node.int_attribute("is_causal", 0) != 0)
    scores = build.op("Add", {scores, causal_bias(node, never(), build)});
  const Value mask = node.input(3);
  if (mask) {
    const bool is_boolean = facts.dtype(mask) == DataType::boolean;
    const Value bias =
        is_boolean ? build.op("Where", {mask, build.scalar(0, dtype), never()}) : mask;
    scores = build.op("Add", {scores, bias});
  }
  Value weights = build.op("Softmax", {scores}, {{"axis", -1}});
  // A row that is wholly masked gives zeros.
  if (mask)
    weights = build.op("Where", {build.op("IsNaN", {weights}), build.scalar(0, dtype), weights});
  return build.op("MatMul", {weights, v});
}

}  // namespace onnx_surgeon::opset
