// HardSigmoid, and HardSwish, which is x times that.

#include <cmath>
#include <limits>

#include "composites.h"

namespace onnx_surgeon::rules {
namespace {

bool is_near(double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b); }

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

}  // namespace

void add_hard_swish(Rules& rules, const std::shared_ptr<StepFinder>& steps) {
  rules.insert(
      rules.end(),
      {{"fuse-hard-sigmoid", {"Div", "Mul"}, unless_before_a_step(fuse_hard_sigmoid, steps)},
       {"fuse-hard-swish", {"Mul"}, fuse_hard_swish}});
}

}  // namespace onnx_surgeon::rules
