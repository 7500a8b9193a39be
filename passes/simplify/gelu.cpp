// Gelu: 0.5 * x * (1 + curve), in each way of grouping it.

#include "composites.h"

namespace onnx_surgeon::rules {
namespace {

std::optional<Match> match_gelu(const Node& root, const Inference& facts) {
  static const Pattern pattern(R"(
      exact = Erf(Div(x, 1.41421356) | Mul(x, 0.70710678));
      cube = Pow(x, 3) | Mul(x, Mul(x, x));
      approximate = Tanh(Mul(Add(x, Mul(cube, 0.044715)), 0.79788456) |
                         Mul(Mul(x, 0.79788456), Add(Mul(Mul(x, 0.044715), x), 1)));
      gate = Add(exact | approximate, 1);
      Mul(Mul(x, gate), 0.5) | Mul(Mul(x, 0.5), gate) | Mul(x, Mul(gate, 0.5)))");
  if (!root.input(0).producer_if("Mul") && !root.input(1).producer_if("Mul")) return std::nullopt;
  return pattern.match(root, facts);
}

Outcome fuse_gelu(const Node& root, Patch& patch) {
  const auto found = match_gelu(root, patch.facts());
  if (!found) return no_match;
  if (patch.opset() < 20) return decline("Gelu needs opset 20");
  if (!is_common_float(patch.facts().dtype(root.output())))
    return decline("it is not float32 or float16");
  return patch.replace(root, patch.op("Gelu", {(*found)["x"]},
                                      {{"approximate", found->has("exact") ? "none" : "tanh"}}));
}

}  // namespace

bool ends_gelu(const Node& node, const Inference& facts) {
  return match_gelu(node, facts).has_value();
}

void add_gelu(Rules& rules) { rules.push_back({"fuse-gelu", {"Mul"}, fuse_gelu}); }

}  // namespace onnx_surgeon::rules
