// Mish: x * Tanh(Softplus(x)).

#include "composites.h"

namespace onnx_surgeon::rules {
namespace {

Outcome fuse_mish(const Node& root, Patch& patch) {
  // PyTorch and Paddle skip the Softplus above 20, where the Tanh is 1 either way.
  static const Pattern pattern(R"(
      soft = Softplus(x) | Log(Add(Exp(x), 1));
      Mul(x, Tanh(soft | Where(Greater(x, 20), x, soft))))");
  if (!root.input(0).producer_if("Tanh") && !root.input(1).producer_if("Tanh")) return no_match;
  const auto found = pattern.match(root, patch.facts());
  if (!found) return no_match;
  if (patch.opset() < 18) return decline("Mish needs opset 18");
  if (!is_common_float(patch.facts().dtype(root.output())))
    return decline("it is not float32 or float16");
  return patch.replace(root, patch.op("Mish", {(*found)["x"]}));
}

}  // namespace

void add_mish(Rules& rules) { rules.push_back({"fuse-mish", {"Mul"}, fuse_mish}); }

}  // namespace onnx_surgeon::rules
