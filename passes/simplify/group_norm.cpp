// GroupNormalization, which exporters write as an InstanceNormalization of [batch, groups, rest]
// between two Reshapes. The scale rules then move the Mul and Add after it into its weights.

#include <algorithm>

#include "composites.h"

namespace onnx_surgeon::rules {
namespace {

/// One number for each group, repeated for each of its channels; or null.
Value for_each_channel(const Value& weight, std::int64_t groups, std::int64_t channels,
                       Patch& patch) {
  const auto tensor = patch.facts().constant(weight);
  if (!tensor || !tensor->is_plain() || tensor->dims() != Ints{groups}) return {};
  std::vector<double> values;
  for (const double value : tensor->to_doubles())
    values.insert(values.end(), static_cast<std::size_t>(channels / groups), value);
  return patch.constant(Tensor::of_doubles(tensor->dtype(), {channels}, values), weight.name());
}

Outcome fuse_group_norm(const Node& root, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto norm = exclusive_producer(root.input(0), "InstanceNormalization");
  const auto grouping = norm ? exclusive_producer(norm->input(0), "Reshape") : std::nullopt;
  if (!grouping || &norm->graph() != &patch.graph()) return no_match;
  const Value x = grouping->input(0);
  const Shape shape = facts.shape(x).value_or(Shape());
  const Shape grouped = facts.shape(grouping->output()).value_or(Shape());
  if (shape.size() < 2 || grouped.size() < 3 || shape[0] != grouped[0]) return no_match;
  const std::int64_t channels = shape[1].size().value_or(0);
  const std::int64_t groups = grouped[1].size().value_or(0);
  if (groups == 0 || channels == 0 || channels > 1 << 16 || channels % groups != 0) return no_match;
  if (patch.opset() < per_channel_group_norm_opset)
    return decline("GroupNormalization needs opset 21");
  if (std::ranges::any_of(shape, [&](const Dim& dim) { return facts.may_vanish(dim); }))
    return decline("it may be empty, and ONNX Runtime's GroupNormalization then fails");
  if (!same_shape(facts, x, root.output())) return no_match;
  if (!is_common_float(facts.dtype(x))) return decline("it is not float32 or float16");
  const Value scale = for_each_channel(norm->input(1), groups, channels, patch);
  const Value bias = for_each_channel(norm->input(2), groups, channels, patch);
  if (!scale || !bias) return decline("its scale or bias is not a constant");
  const double epsilon = norm->float_attribute("epsilon", 1e-5F);
  return patch.replace(root, patch.op("GroupNormalization", {x, scale, bias},
                                      {{"num_groups", groups}, {"epsilon", epsilon}}));
}

}  // namespace

void add_group_norm(Rules& rules) {
  rules.push_back({"fuse-group-norm", {"Reshape"}, fuse_group_norm});
}

}  // namespace onnx_surgeon::rules
