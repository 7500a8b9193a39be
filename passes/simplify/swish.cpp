// Swish: x * Sigmoid(alpha * x), which is SiLU for an alpha of 1 and QuickGelu for 1.702.

#include "composites.h"

namespace onnx_surgeon::rules {
namespace {

Outcome fuse_swish(const Node& root, Patch& patch) {
  static const Pattern pattern("Mul(x, Sigmoid(x | Mul(x, alpha)))");
  if (!root.input(0).producer_if("Sigmoid") && !root.input(1).producer_if("Sigmoid"))
    return no_match;
  if (patch.opset() < 24) return no_match;
  const Inference& facts = patch.facts();
  const auto found = pattern.match(root, facts);
  if (!found) return no_match;
  const Value x = (*found)["x"];
  const auto alpha = found->has("alpha") ? scalar_beside(facts, (*found)["alpha"], x) : 1.0;
  if (!alpha) return no_match;
  // It has no kernel for Swish, and finds the operator's function body at that opset alone.
  if (patch.opset() > 24) return decline("ONNX Runtime loads Swish only at opset 24");
  if (!is_common_float(facts.dtype(x))) return decline("it is not float32 or float16");
  return patch.replace(root, patch.op("Swish", {x}, {{"alpha", *alpha}}));
}

}  // namespace

void add_swish(Rules& rules) { rules.push_back({"fuse-swish", {"Mul"}, fuse_swish}); }

}  // namespace onnx_surgeon::rules
