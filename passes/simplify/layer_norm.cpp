// LayerNormalization: (x - mean) / sqrt(variance + epsilon) * scale + bias.

#include "composites.h"

namespace onnx_surgeon::rules {
namespace {

Outcome fuse_layer_norm(const Node& root, Patch& patch) {
  const Inference& facts = patch.facts();
  // What is centred has its variance for a mean square.
  const auto found = root_mean_square_division(root, facts);
  const auto centring = found ? found->x.producer_if("Sub") : std::nullopt;
  const auto mean = centring ? exclusive_producer(centring->input(1), "ReduceMean") : std::nullopt;
  if (!mean || mean->input(0) != centring->input(0) || !found->is_sole_reader) return no_match;
  if (patch.opset() < 17) return decline("LayerNormalization needs opset 17");
  const Value x = mean->input(0);
  if (found->axes == 0 || found->axes != trailing_axes(*mean, facts) || !found->epsilon ||
      !is_common_float(facts.dtype(x))) {
    return decline("it is not a float mean and variance over the same last axes");
  }
  const Value ones = scale_of_ones(x, found->axes, patch);
  if (!ones) return decline("the size of its scale is not fixed and small");
  return patch.replace(root, patch.op("LayerNormalization", {x, ones},
                                      {{"axis", -found->axes}, {"epsilon", *found->epsilon}}));
}

// A Mul takes the place of a scale of ones, and an Add that of a missing bias.
Outcome complete_layer_norm(const Node& root, Patch& patch) {
  const Inference& facts = patch.facts();
  for (std::size_t side = 0; side < 2; ++side) {
    const auto norm = exclusive_producer(root.input(side), "LayerNormalization");
    const Value operand = root.input(1 - side);
    if (!norm || norm->output_count() > 1 || norm->input(2) ||
        !same_shape(facts, operand, norm->input(1)) ||
        norm->int_attribute("axis", -1) != -std::ssize(*facts.shape(operand))) {
      continue;
    }
    if (root.is("Mul") && !is_filled_with(facts, norm->input(1), 1)) continue;
    auto inputs =
        root.is("Mul") ? std::vector{norm->input(0)} : std::vector{norm->input(0), norm->input(1)};
    inputs.push_back(operand);
    return patch.replace(root, patch.op("LayerNormalization", inputs, norm->attributes()));
  }
  return no_match;
}

}  // namespace

void add_layer_norm(Rules& rules) {
  rules.insert(rules.end(), {{"fuse-layer-norm", {"Div", "Mul"}, fuse_layer_norm},
                             {"complete-layer-norm", {"Mul", "Add"}, complete_layer_norm}});
}

}  // namespace onnx_surgeon::rules
