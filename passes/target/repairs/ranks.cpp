// Giving a vector a second axis, for consumers whose layers need two.

#include "families.h"

namespace onnx_surgeon::repairs {
namespace {

Outcome make_row(const Node& node, Patch& patch) {
  if (patch.facts().type(node.input(0)).rank() != 1U) return no_match;
  std::vector<Value> inputs = node.inputs();
  inputs[0] = patch.op("Unsqueeze", {inputs[0]}, {{"axes", Ints{0}}});
  const Node wide = with_inputs(patch, node, inputs);
  std::int64_t added_axis = 0;
  if (node.is("MatMul")) {
    const auto rank = patch.facts().type(node.input(1)).rank();
    if (!rank) return decline("the rank of its second input is not known");
    added_axis = std::max<std::int64_t>(static_cast<std::int64_t>(*rank) - 2, 0);
  } else {
    // Before opset 13, the default axis of the Softmax family is past the end of a vector.
    if (!has_trait(node, Trait::chooses) && node.opset() < 13 && !node.attribute("axis"))
      return no_match;
    wide.set_attribute({"axis", 1});
  }
  return patch.replace(node, patch.op("Squeeze", {wide.output()}, {{"axes", Ints{added_axis}}}));
}

}  // namespace

void add_ranks(Repairs& repairs) {
  repairs.push_back({{"vector-as-row",
                      {"ArgMax", "ArgMin", "Softmax", "LogSoftmax", "Hardmax", "MatMul"},
                      make_row},
                     "make its vector a matrix of one row"});
}

}  // namespace onnx_surgeon::repairs
