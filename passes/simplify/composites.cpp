// Operators that exporters spell out in primitives.

#include <algorithm>
#include <cmath>
#include <limits>

#include "onnx_surgeon/pattern.h"
#include "rules.h"

namespace onnx_surgeon::rules {
namespace {

/// Runtimes have these operators for the two types, and not all have them for doubles.
bool is_common_float(DataType dtype) {
  return dtype == DataType::float32 || dtype == DataType::float16;
}

bool is_near(double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b); }

/// A one-element constant that leaves the rank of `x` as it is.
std::optional<double> scalar_beside(const Inference& facts, const Value& constant, const Value& x) {
  const bool fits = facts.type(constant).rank() <= facts.type(x).rank().value_or(0);
  return fits ? scalar_of(facts, constant) : std::nullopt;
}

bool clips_to(const Node& clip, const Inference& facts, double low, double high) {
  if (clip.opset() >= 11)
    return scalar_of(facts, clip.input(1)) == low && scalar_of(facts, clip.input(2)) == high;
  const float unset = std::numeric_limits<float>::quiet_NaN();
  return clip.float_attribute("min", unset) == low && clip.float_attribute("max", unset) == high;
}

/// Clip(x + b, 0, 6) / 6, as a HardSigmoid; the Add need not be there.
Value hard_sigmoid_of(const Node& clip, Patch& patch) {
  Value x = clip.input(0);
  double shift = 0;
  const auto add = exclusive_producer(x, "Add");
  for (std::size_t side = 0; add && side < 2; ++side) {
    if (const auto found = scalar_beside(patch.facts(), add->input(side), add->input(1 - side))) {
      shift = *found;
      x = add->input(1 - side);
      break;
    }
  }
  return patch.op("HardSigmoid", {x}, {{"alpha", 1.0 / 6}, {"beta", shift / 6}});
}

Outcome fuse_hard_sigmoid(const Node& root, Patch& patch) {
  static const Pattern alone("c = Clip(...); Div(c, 6) | Mul(c, 0.16666667)");
  static const Pattern as_gate(R"(
      c = Clip(...);
      Div(Mul(y, c), 6) | Mul(Mul(y, c), 0.16666667) | Mul(Div(y, 6) | Mul(y, 0.16666667), c))");
  const Inference& facts = patch.facts();
  const auto lone = alone.match(root, facts);
  const auto found = lone ? lone : as_gate.match(root, facts);
  if (!found || !clips_to(found->node("c"), facts, 0, 6)) return no_match;
  if (!is_common_float(facts.dtype(root.output()))) return decline("it is not float32 or float16");
  const Value gate = hard_sigmoid_of(found->node("c"), patch);
  return patch.replace(root, lone ? gate : patch.op("Mul", {(*found)["y"], gate}));
}

Outcome fuse_hard_swish(const Node& root, Patch& patch) {
  static const Pattern pattern("Mul(x, gate = HardSigmoid(x))");
  const auto found = pattern.match(root, patch.facts());
  if (!found) return no_match;
  const Node gate = found->node("gate");
  if (!is_near(gate.float_attribute("alpha", 0.2F), 1.0 / 6) ||
      gate.float_attribute("beta", 0.5F) != 0.5F) {
    return decline("its slope or offset is not HardSwish's");
  }
  if (patch.opset() < 14) return decline("HardSwish needs opset 14");
  return patch.replace(root, patch.op("HardSwish", {(*found)["x"]}));
}

// 0.5 * x * (1 + curve), in each way of grouping it.
Outcome fuse_gelu(const Node& root, Patch& patch) {
  static const Pattern pattern(R"(
      exact = Erf(Div(x, 1.41421356) | Mul(x, 0.70710678));
      cube = Pow(x, 3) | Mul(x, Mul(x, x));
      approximate = Tanh(Mul(Add(x, Mul(cube, 0.044715)), 0.79788456) |
                         Mul(Mul(x, 0.79788456), Add(Mul(Mul(x, 0.044715), x), 1)));
      gate = Add(exact | approximate, 1);
      Mul(Mul(x, gate), 0.5) | Mul(Mul(x, 0.5), gate) | Mul(x, Mul(gate, 0.5)))");
  if (!root.input(0).producer_if("Mul") && !root.input(1).producer_if("Mul")) return no_match;
  const auto found = pattern.match(root, patch.facts());
  if (!found) return no_match;
  if (patch.opset() < 20) return decline("Gelu needs opset 20");
  if (!is_common_float(patch.facts().dtype(root.output())))
    return decline("it is not float32 or float16");
  return patch.replace(root, patch.op("Gelu", {(*found)["x"]},
                                      {{"approximate", found->has("exact") ? "none" : "tanh"}}));
}

/// How many of the last axes a ReduceMean averages over and keeps; 0 if it does anything else.
std::size_t trailing_axes(const Node& mean, const Inference& facts) {
  auto axes = facts.ints(mean, "axes").value_or(Ints());
  const auto rank = static_cast<std::int64_t>(facts.type(mean.input(0)).rank().value_or(0));
  for (std::int64_t& axis : axes) axis = axis < 0 ? axis : axis - rank;
  std::ranges::sort(axes, std::greater());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i] != -1 - static_cast<std::int64_t>(i)) return 0;
  }
  return mean.int_attribute("keepdims", 1) != 0 && std::ssize(axes) <= rank ? axes.size() : 0;
}

Outcome fuse_layer_norm(const Node& root, Patch& patch) {
  static const Pattern pattern(R"(
      d = Sub(x, mean = ReduceMean(x, ...));
      spread = Sqrt(Add(variance = ReduceMean(Pow(d, 2) | Mul(d, d), ...), epsilon));
      Div(d, spread) | Mul(d, Reciprocal(spread)))");
  const Inference& facts = patch.facts();
  const auto found = pattern.match(root, facts);
  if (!found) return no_match;
  if (patch.opset() < 17) return decline("LayerNormalization needs opset 17");
  const Value x = (*found)["x"];
  const std::size_t count = trailing_axes(found->node("mean"), facts);
  const auto epsilon = scalar_beside(facts, (*found)["epsilon"], x);
  if (count == 0 || count != trailing_axes(found->node("variance"), facts) || !epsilon ||
      !is_common_float(facts.dtype(x))) {
    return decline("it is not a float mean and variance over the same last axes");
  }
  const Shape& shape = *facts.shape(x);
  const Shape tail(shape.end() - static_cast<std::ptrdiff_t>(count), shape.end());
  const auto sizes = static_sizes(tail);
  const auto total = facts.product(tail).size();
  if (!sizes || !(total > 0) || total > 1 << 16)
    return decline("the size of its scale is not fixed and small");
  const Tensor ones = Tensor::of_doubles(facts.dtype(x), *sizes, std::vector<double>(*total, 1));
  return patch.replace(
      root, patch.op("LayerNormalization", {x, patch.constant(ones, "scale")},
                     {{"axis", -static_cast<std::int64_t>(count)}, {"epsilon", *epsilon}}));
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

void add_composites(Rules& rules, const std::shared_ptr<StepFinder>& steps) {
  rules.insert(
      rules.end(),
      {{"fuse-hard-sigmoid", {"Div", "Mul"}, unless_before_a_step(fuse_hard_sigmoid, steps)},
       {"fuse-hard-swish", {"Mul"}, fuse_hard_swish},
       {"fuse-gelu", {"Mul"}, fuse_gelu},
       {"fuse-layer-norm", {"Div", "Mul"}, fuse_layer_norm},
       {"complete-layer-norm", {"Mul", "Add"}, complete_layer_norm}});
}

}  // namespace onnx_surgeon::rules
