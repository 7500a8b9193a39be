// EmbedLayerNormalization: the normalised sum of BERT's word, position and segment embeddings.

#include "contrib.h"
#include "onnx_surgeon/normalization.h"

namespace onnx_surgeon::contrib {
namespace {

namespace embed {
enum Input : std::size_t {
  ids,
  segment_ids,
  words,
  positions,
  segments,
  gamma,
  beta,
  mask,
  position_ids,
  input_count
};
}  // namespace embed

std::vector<Type> embedding_types(const Node& node, const Inference& facts) {
  const Value ids = node.input(embed::ids);
  const Value words = node.input(embed::words);
  const Type hidden(facts.dtype(words),
                    {dim_of(facts, ids, 0), dim_of(facts, ids, 1), dim_of(facts, words, 1)});
  return {hidden, Type(DataType::int32, {dim_of(facts, ids, 0)}), hidden};
}

/// The number of ones in each row of the mask, or zeros if there is no mask.
Value mask_index(Writer& w) {
  const Value mask = w.node.input(embed::mask);
  if (!mask) {
    return w.op("Expand", {w.real(0, DataType::int32), w.size(w.node.input(embed::ids), 0)});
  }
  const Value ones = w.cast(w.op("Equal", {mask, w.real(1, DataType::int32)}), DataType::int32);
  return w.op("ReduceSum", {ones}, {{"axes", Ints{1}}, {"keepdims", 0}});
}

std::vector<Value> write_embedding(Writer& w) {
  using namespace embed;
  const Node& node = w.node;
  w.require_form({ids, words, positions, gamma, beta}, input_count, {"epsilon", "mask_index_type"});
  if (node.input(segment_ids) && !node.input(segments)) refuse("it has no segment_embedding");
  Value places = node.input(position_ids);
  if (!places) places = w.range(w.size(node.input(ids), 1));
  Value sum = w.op("Gather", {node.input(words), node.input(ids)});
  sum = w.add(sum, w.op("Gather", {node.input(positions), places}));
  if (node.input(segment_ids))
    sum = w.add(sum, w.op("Gather", {node.input(segments), node.input(segment_ids)}));
  const Normalization how{sum, w.float_type(node.input(words), "word_embedding"), 1,
                          node.float_attribute("epsilon", 1e-12F)};
  return {normalize(w.builder(), how, node.input(gamma), node.input(beta)),
          w.is_read(1) ? mask_index(w) : Value(), sum};
}

std::optional<BatchAxes> embedding_batch(const Node&, const Inference&, std::size_t axis) {
  if (axis != 0) return std::nullopt;
  BatchAxes axes{.outputs = {0, 0, 0}};
  axes.inputs.resize(embed::input_count);
  for (const auto input : {embed::ids, embed::segment_ids, embed::mask, embed::position_ids})
    axes.inputs[input] = 0;
  return axes;
}

}  // namespace

void add_embedding(Registry& registry) {
  using enum InputRole;
  CustomOperator custom =
      contrib_operator("EmbedLayerNormalization", first_opset_with_range, write_embedding);
  custom.infer = embedding_types;
  custom.traits.inputs = {selector, selector, data, data, data, data, data, selector, selector};
  custom.batch_axes = embedding_batch;
  registry.add_operator(std::move(custom));
}

}  // namespace onnx_surgeon::contrib
