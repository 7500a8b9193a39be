// A pass that claims to keep a model's results and does not, for --verify to catch.

#include "onnx_surgeon/registry.h"

namespace {

struct LiarOptions {
  std::string to = "Abs";
};

onnx_surgeon::Report swap_relus(onnx_surgeon::Model& model, const LiarOptions& options) {
  for (const onnx_surgeon::Node& node : model.graph().nodes()) {
    if (node.is("Relu")) node.set_operator(options.to);
  }
  return {.changes = 1};
}

}  // namespace

ONNX_SURGEON_PLUGIN(registry) {
  registry.add_pass("liar", "Replaces Relu", swap_relus)
      .option("to", &LiarOptions::to, "With what")
      .keeps_meaning();
}
