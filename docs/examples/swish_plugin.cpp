#include <onnx_surgeon/registry.h>
#include <onnx_surgeon/rewrite.h>

using namespace onnx_surgeon;

struct FuseOptions {
  std::string domain = "com.example";
};

// x * Sigmoid(x) becomes one FastSwish node.
static Report fuse_swish(Model& model, const FuseOptions& options) {
  const auto fuse = [&](const Node& node, Patch& patch) -> Outcome {
    for (const std::size_t side : {0U, 1U}) {
      const Value x = node.input(side);
      const auto gate = node.input(1 - side).producer_if("Sigmoid");
      if (!gate || gate->input(0) != x) continue;
      const NodeSpec fused{.op_type = "FastSwish", .inputs = {x}, .domain = options.domain};
      return patch.replace(node, patch.node(fused).output());
    }
    return no_match;
  };
  return rewrite(model, {{.name = "fuse-swish", .roots = {"Mul"}, .apply = fuse}});
}

static std::vector<Type> swish_types(const Node& node, const Inference& facts) {
  return {facts.type(node.input(0))};
}

static std::vector<Value> lower_swish(const Node& node, const Inference&, Builder& build) {
  const Value x = node.input(0);
  return {build.op("Mul", {x, build.op("Sigmoid", {x})})};
}

ONNX_SURGEON_PLUGIN(registry) {
  registry.add_pass("fuse-swish", "Fuse x * Sigmoid(x) into FastSwish", fuse_swish)
      .option("domain", &FuseOptions::domain, "The new nodes' domain")
      .keeps_meaning();
  registry.add_operator({.op_type = "FastSwish", .infer = swish_types, .lower = lower_swish});
}
