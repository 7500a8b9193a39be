// RMSNormalization: x / sqrt(mean(x * x) + epsilon) * scale. The division becomes the operator with
// a scale of ones, which then takes in the Casts and the Mul around it.

#include "composites.h"

namespace onnx_surgeon::rules {
namespace {

constexpr int rms_norm_opset = 23;

Outcome fuse_rms_norm(const Node& root, Patch& patch) {
  const auto found = root_mean_square_division(root, patch.facts());
  if (!found) return no_match;
  if (patch.opset() < rms_norm_opset) return decline("RMSNormalization needs opset 23");
  if (found->axes == 0 || !found->epsilon || !is_common_float(patch.facts().dtype(found->x)))
    return decline("it is not a float mean over the last axes");
  const Value ones = scale_of_ones(found->x, found->axes, patch);
  if (!ones) return decline("the size of its scale is not fixed and small");
  return patch.replace(root, patch.op("RMSNormalization", {found->x, ones},
                                      {{"axis", -found->axes}, {"epsilon", *found->epsilon}}));
}

// ONNX Runtime fuses the spelling with Div, and not dynamo's with Reciprocal.
Outcome divide_by_rms(const Node& root, Patch& patch) {
  const auto found = root_mean_square_division(root, patch.facts());
  if (!found || !found->divisor) return no_match;
  return patch.replace(root, patch.op("Div", {found->x, found->divisor}));
}

/// The RMSNormalization whose result is `value` and nothing else's input, if its scale is all ones.
std::optional<Node> unscaled_rms_norm(const Value& value, const Patch& patch) {
  const auto norm = exclusive_producer(value, "RMSNormalization");
  const bool fits =
      norm && &norm->graph() == &patch.graph() && is_filled_with(patch.facts(), norm->input(1), 1);
  return fits ? norm : std::nullopt;
}

// The operator computes in float32 and casts back before its scale, as Llama and T5 do. Gemma
// scales first, so its Casts stay.
Outcome take_in_casts(const Node& down, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto norm = unscaled_rms_norm(down.input(0), patch);
  const auto up = norm ? norm->input(0).producer_if("Cast") : std::nullopt;
  if (!up || facts.dtype(up->input(0)) != DataType::float16 ||
      facts.dtype(up->output()) != DataType::float32 ||
      facts.dtype(down.output()) != DataType::float16 ||
      norm->int_attribute("stash_type", 1) != 1) {
    return no_match;
  }
  const Value ones =
      patch.constant(facts.constant(norm->input(1))->cast(DataType::float16), "scale");
  return patch.replace(down,
                       patch.op("RMSNormalization", {up->input(0), ones}, norm->attributes()));
}

Outcome take_in_scale(const Node& product, Patch& patch) {
  const Inference& facts = patch.facts();
  for (std::size_t side = 0; side < 2; ++side) {
    const auto norm = unscaled_rms_norm(product.input(side), patch);
    if (!norm || !same_shape(facts, norm->output(), product.output())) continue;
    Value scale = product.input(1 - side);
    if (!same_shape(facts, scale, norm->input(1))) {
      // It may still be a weight with leading axes of size 1.
      const Ints dims = facts.constant(norm->input(1))->dims();
      const auto weight = facts.constant(scale);
      if (!weight || weight->rank() < dims.size()) continue;
      Ints padded(weight->rank() - dims.size(), 1);
      padded.insert(padded.end(), dims.begin(), dims.end());
      if (weight->dims() != padded) continue;
      scale = patch.constant(weight->reshaped(dims), scale.name());
    }
    return patch.replace(product,
                         patch.op("RMSNormalization", {norm->input(0), scale}, norm->attributes()));
  }
  return no_match;
}

Outcome complete_rms_norm(const Node& root, Patch& patch) {
  return root.is("Cast") ? take_in_casts(root, patch) : take_in_scale(root, patch);
}

}  // namespace

void add_rms_norm(Rules& rules) {
  rules.insert(rules.end(), {{"fuse-rms-norm", {"Div", "Mul"}, fuse_rms_norm},
                             {"complete-rms-norm", {"Cast", "Mul"}, complete_rms_norm},
                             {"divide-by-rms", {"Mul"}, divide_by_rms}});
}

}  // namespace onnx_surgeon::rules
