// Batch rules for elementwise operators, matrix products and layers.

#include <algorithm>

#include "onnx_surgeon/toolkit.h"
#include "proof.h"

namespace onnx_surgeon::resizing {
namespace {

void carry_through(const NodeProof& step) {
  step.require_fixed_from(1);
  step.result(step.data());
}

void carry_cast_like(const NodeProof& step) {
  if (const auto layout = step.layout(0)) return step.result(*layout);
  step.require_fixed(0);
}

/// The operands `inputs` broadcast against each other, lined up at their last axes.
BatchAxis broadcast(const NodeProof& step, const std::vector<std::size_t>& inputs) {
  const auto is_scalar = [&](std::size_t input) {
    return step.facts.type(step.node.input(input)).rank() == 0;
  };
  if (inputs.size() == 2 && step.layout(inputs[0]) && is_scalar(inputs[1])) {
    step.require_fixed(inputs[1]);
    return *step.layout(inputs[0]);
  }
  std::size_t rank = 0;
  for (const std::size_t input : inputs) rank = std::max(rank, step.rank(input));
  std::optional<BatchAxis> common;
  Dim size;
  for (const std::size_t input : inputs) {
    const auto own = step.layout(input);
    if (!own) continue;
    const BatchAxis aligned = own->at(own->axis + rank - step.rank(input));
    const Dim& own_size = step.shape(step.node.input(input))[own->axis];
    if (common && common->axis != aligned.axis)
      NodeProof::mixes("its inputs have the batch on different axes");
    // Two sizes that differ can meet only if one is 1, which it is no longer in a larger batch.
    if (common &&
        (*common != aligned || (own_size != size && (own_size.size() == 1 || size.size() == 1)))) {
      NodeProof::gives_up("its inputs merge the batch axis with others in different ways");
    }
    common = aligned;
    size = own_size;
  }
  if (!common) NodeProof::gives_up("it computes with the batch size");
  for (const std::size_t input : inputs) {
    if (step.layout(input)) continue;
    step.require_fixed(input);
    const std::size_t missing = rank - step.rank(input);
    if (common->axis < missing) continue;
    const std::size_t axis = common->axis - missing;
    if (size.size() == 1 && step.shape(step.node.input(input))[axis].size() != 1) {
      NodeProof::gives_up("it broadcasts along the batch axis");
    }
    step.narrow(input, axis);
  }
  return *common;
}

void carry_elementwise(const NodeProof& step) {
  if (step.node.attribute("broadcast")) NodeProof::gives_up("it broadcasts as before opset 7");
  std::vector<std::size_t> inputs(step.node.input_count());
  for (std::size_t input = 0; input < inputs.size(); ++input) inputs[input] = input;
  step.result(broadcast(step, inputs));
}

/// Layers that take [batch, ...] and treat each sample alike.
void carry_leading(const NodeProof& step) {
  const Node& node = step.node;
  if (node.is("BatchNormalization") &&
      (node.int_attribute("training_mode", 0) != 0 || node.output(1))) {
    NodeProof::mixes("it takes its statistics from the batch");
  }
  if (node.is("MaxPool") && node.output(1) && node.output(1).use_count() > 0) {
    NodeProof::gives_up("its indices count from the start of the batch");
  }
  step.require_axis(step.data(), 0);
  carry_through(step);
}

/// Classical models take a row of features for each sample.
void carry_rows(const NodeProof& step) {
  if (step.rank() != 2) NodeProof::gives_up("its input is not a table");
  carry_leading(step);
}

void carry_grid_sample(const NodeProof& step) {
  const std::size_t holder = step.layout(0) ? 0 : 1;
  if (!step.layout(holder)) NodeProof::gives_up("it computes with the batch size");
  step.require_axis(*step.layout(holder), 0);
  if (!step.layout(1 - holder)) {
    step.spread(1 - holder, 0, step.node.input(holder));
  } else if (step.layout(0) != step.layout(1)) {
    NodeProof::mixes("its inputs hold the batch in different ways");
  }
  step.result(*step.layout(holder));
}

void carry_quantisation(const NodeProof& step) {
  const auto scale = step.facts.type(step.node.input(1)).sizes();
  const bool is_whole = scale == Ints{} || scale == Ints{1};
  if (!is_whole && (step.node.int_attribute("block_size", 0) != 0 ||
                    step.axis(step.node.int_attribute("axis", 1)) == step.data().axis)) {
    NodeProof::gives_up("it has scales along the batch axis");
  }
  carry_through(step);
}

void carry_matrix_product(const NodeProof& step) {
  const std::size_t second = step.node.is("QLinearMatMul") ? 3 : 1;
  for (std::size_t input = 1; input < step.node.input_count(); ++input) {
    if (input != second) step.require_fixed(input);
  }
  const auto left = step.layout(0);
  const auto right = step.layout(second);
  const std::size_t left_rank = step.rank(0);
  const std::size_t right_rank = step.rank(second);
  const std::size_t rank = std::max(left_rank, right_rank);
  if ((left && left->axis + 1 == left_rank) ||
      (right && (right_rank == 1 || right->axis + 2 == right_rank))) {
    NodeProof::mixes("it sums along the batch axis");
  }
  const bool in_rows = left && (left->axis + 2 == left_rank || right_rank == 1);
  const bool in_columns = right && right->axis + 1 == right_rank;
  if (!in_rows && !in_columns && left_rank > 1) return step.result(broadcast(step, {0, second}));
  if (left && right) NodeProof::mixes("it pairs every sample with every other");
  if (left_rank == 1 || (!left && !right))
    NodeProof::gives_up("it multiplies a vector by the batch");
  step.require_fixed(left ? second : 0);
  step.result(left ? left->at(left->axis + rank - left_rank) : right->at(rank - 1));
}

void carry_gemm(const NodeProof& step) {
  const bool is_left = step.layout(0).has_value();
  step.require_fixed(is_left ? 1 : 0);
  const auto held = step.layout(is_left ? 0 : 1);
  if (!held) NodeProof::gives_up("only its bias holds samples");
  // The result has the rank of the first operand.
  const std::size_t rank = step.node.opset() >= 29 ? step.rank(0) : 2;
  const std::size_t own_rank = is_left ? rank : 2;
  std::size_t axis = held->axis;
  if (step.node.int_attribute(is_left ? "transA" : "transB", 0) != 0 && own_rank >= 2 &&
      axis + 2 >= own_rank) {
    axis = axis + 1 == own_rank ? axis - 1 : axis + 1;
  }
  if (axis == (is_left ? rank - 1 : 0) || rank == 0)
    NodeProof::mixes("it sums along the batch axis");
  const BatchAxis layout = held->at(is_left ? axis : rank - 1);

  if (step.node.input(2) && layout.axis + step.rank(2) >= rank) {
    const BatchAxis bias = layout.at(layout.axis + step.rank(2) - rank);
    if (step.layout(2) != bias) step.narrow(2, bias.axis);
  } else {
    step.require_fixed(2);
  }
  step.result(layout);
}

/// Each row has its own choice of weights.
void carry_grouped_product(const NodeProof& step) {
  step.require_fixed(1);
  step.require_fixed(3);
  const auto layout = step.layout(0);
  if (!layout) NodeProof::gives_up("its rows hold no samples, though another input does");
  step.require_axis(*layout, 0);
  if (!step.layout(2)) {
    step.spread(2, 0, step.node.input(0));
  } else if (step.layout(2) != layout) {
    NodeProof::gives_up("its inputs hold the batch in different ways");
  }
  step.result(*layout);
}

/// The positions, or else the tables, have a row for each sample.
void carry_rotation(const NodeProof& step) {
  const auto layout = step.layout(0);
  if (!layout) NodeProof::gives_up("what it rotates holds no samples, though another input does");
  step.require_axis(*layout, 0);
  for (std::size_t input = 1; input < step.node.input_count(); ++input) {
    if (!step.node.input(input)) continue;
    if (input < 3 && step.node.input(3)) {
      step.require_fixed(input);
    } else if (!step.layout(input)) {
      step.spread(input, 0, step.node.input(0));
    } else if (step.layout(input) != layout) {
      NodeProof::gives_up("its inputs hold the batch in different ways");
    }
  }
  step.result(*layout);
}

/// The batch's letter must stand at the batch axis wherever it stands, and reach the result.
void carry_einsum(const NodeProof& step) {
  std::string equation = step.node.string_attribute("equation", "");
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  if (arrow == std::string::npos || equation.find('.') != std::string::npos) {
    NodeProof::gives_up("its equation does not name every axis");
  }
  std::vector<std::string> terms(1);
  for (const char letter : equation.substr(0, arrow)) {
    if (letter == ',') terms.emplace_back();
    if (letter != ',') terms.back() += letter;
  }
  std::optional<BatchAxis> layout;
  char letter = 0;
  for (std::size_t input = 0; input < terms.size() && !layout; ++input) {
    layout = step.layout(input);
    if (layout && layout->axis < terms[input].size()) letter = terms[input][layout->axis];
  }
  if (!layout) NodeProof::gives_up("it computes with the batch size");
  const std::size_t kept = equation.substr(arrow + 2).find(letter);
  if (kept == std::string::npos) NodeProof::mixes("it sums along the batch axis");
  for (std::size_t input = 0; input < terms.size(); ++input) {
    const auto count = std::ranges::count(terms[input], letter);
    if (count == 0) step.require_fixed(input);
    if (count > 1 || (count == 1 && step.layout(input) != layout->at(terms[input].find(letter)))) {
      NodeProof::gives_up("its inputs hold the batch in different ways");
    }
  }
  step.result(layout->at(kept));
}

void carry_recurrence(const NodeProof& step) {
  const bool is_batch_first = step.node.int_attribute("layout", 0) != 0;
  const std::size_t axis = is_batch_first ? 0 : 1;
  const auto layout = step.layout(0);
  if (!layout) NodeProof::gives_up("its sequence holds no samples, though another input does");
  step.require_axis(*layout, axis);
  for (const std::size_t weights : {1, 2, 3, 7}) step.require_fixed(weights);
  for (const std::size_t state : {4, 5, 6}) {
    const BatchAxis wanted = layout->at(state == 4 ? 0 : axis);
    if (!step.node.input(state) || step.layout(state) == wanted) continue;
    step.spread(state, wanted.axis, step.node.input(0));
  }
  step.result(*layout);
  step.proof.set(step.node.output(0), layout->at(is_batch_first ? 0 : 2));
}

void refuse_whole_tensor(const NodeProof& /*step*/) {
  NodeProof::mixes("it works on the whole batch at once");
}

}  // namespace

BatchRule rule_for_traits(const Node& node) {
  if (has_trait(node, Trait::random) && !node.is("Dropout")) return nullptr;
  if (has_trait(node, Trait::elementwise)) return carry_through;
  if (has_trait(node, Trait::broadcasts)) return carry_elementwise;
  if (has_trait(node, Trait::channels_first)) return carry_leading;
  return node.is_standard() && has_trait(node, Trait::recurrent) ? carry_recurrence : nullptr;
}

void add_layer_rules(BatchRules& rules) {
  add_rule(rules, carry_through, {"ai.onnx.ml::Binarizer", "ai.onnx.ml::LabelEncoder"});
  add_rule(rules, carry_cast_like, {"CastLike"});
  add_rule(rules, carry_leading, {"STFT"});
  add_rule(
      rules, carry_rows,
      {"ai.onnx.ml::Imputer", "ai.onnx.ml::LinearClassifier", "ai.onnx.ml::LinearRegressor",
       "ai.onnx.ml::Normalizer", "ai.onnx.ml::Scaler", "ai.onnx.ml::SVMClassifier",
       "ai.onnx.ml::SVMRegressor", "ai.onnx.ml::TreeEnsemble", "ai.onnx.ml::TreeEnsembleClassifier",
       "ai.onnx.ml::TreeEnsembleRegressor", "ai.onnx.ml::ZipMap"});
  add_rule(rules, carry_grid_sample, {"GridSample"});
  add_rule(rules, carry_quantisation, {"QuantizeLinear", "DequantizeLinear"});
  add_rule(rules, carry_matrix_product, {"MatMul", "MatMulInteger", "QLinearMatMul"});
  add_rule(rules, carry_gemm, {"Gemm"});
  add_rule(rules, carry_grouped_product, {"GroupedMatMul"});
  add_rule(rules, carry_rotation, {"RotaryEmbedding"});
  add_rule(rules, carry_einsum, {"Einsum"});
  add_rule(rules, refuse_whole_tensor, {"DynamicQuantizeLinear", "Unique"});
}

}  // namespace onnx_surgeon::resizing
