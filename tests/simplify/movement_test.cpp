// What the cases in cases/*.txt cannot say: where weights end up, names, and long chains.

#include <catch2/catch_test_macros.hpp>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/census.h"
#include "onnx_surgeon/passes/simplify.h"
#include "support/cases.h"

namespace onnx_surgeon::test {
namespace {

/// Each branch multiplies by a weight of its own. The second differs by `difference` in one
/// element.
Model branches_with_weights(float difference) {
  Model model = parse(R"(g (float[N,32] x, bool c) => (float[N,32] y) {
    y = If(c) <then_branch = t () => (float[N,32] p) { p = MatMul(x, x) },
               else_branch = e () => (float[N,32] q) { s = Sin(x)  q = MatMul(s, x) }> })");
  std::vector<float> values(1024, 0.25F);
  for (Graph* branch : model.graph().output("y").producer()->subgraphs()) {
    const Value weight = branch->add_initializer("w", Tensor::of({32, 32}, values));
    branch->outputs().front().producer()->set_input(1, weight);
    values[517] += difference;
  }
  return model;
}

}  // namespace

TEST_CASE("the branches of an If share a weight that both hold") {
  const Model original = branches_with_weights(0);
  Model model = original.clone();
  simplify(model);
  CHECK(take_census(model).weights.bytes == 4096);
  CHECK(model.graph().initializers().size() == 1);
  check_same_results(original, model);
  CHECK(simplify(model).changes == 0);
}

TEST_CASE("the branches of an If keep weights that differ in one element") {
  Model model = branches_with_weights(1);
  CHECK(simplify(model).changes == 0);
}

TEST_CASE("an If is decided by a layer that comes into view once the nodes before it are gone") {
  Model model = with_weights(R"(g (float[2,3,1] x, bool c, float[3,4] W) => (float[2,4] y)
    <int64[1] k = {2}> {
    a = If(c) <then_branch = t () => (p) { p = Squeeze(x, k) },
               else_branch = e () => (q) { q = Identity(x) }>
    y = Gemm(a, W) })");
  const Node layer = *model.graph().output("y").producer();
  Builder build = Builder::before(layer);
  for (int i = 0; i < 200; ++i) layer.set_input(0, build.op("Identity", {layer.input(0)}));
  const Report report = simplify(model, {.explain = true});
  CHECK(operators_of(model) == "Gemm Squeeze");
  CHECK_FALSE(mentions(report, "inline-viable-branch)"));
}

TEST_CASE("a value in a new layout does not pass for the old one") {
  Model model = with_weights(R"(g (float[3,4] x) => (y) {
    a = Transpose(x)  wave = Sin(a)  b = Exp(wave)  y = Transpose(b) })");
  simplify(model);
  CHECK_FALSE(model.graph().find_value("wave"));
  CHECK(model.graph().value("wave_transposed").producer_if("Sin"));
}

TEST_CASE("all the Transposes of a long chain cancel") {
  constexpr std::size_t links = 600;
  Model model = parse("g (float[2,3,4] x) => (float[2,3,4] y) { y = Cos(x) }");
  const Node last = *model.graph().output("y").producer();
  Builder build = Builder::before(last);
  Value x = last.input(0);
  for (std::size_t i = 0; i < links; ++i) {
    x = build.op("Sin", {build.op("Transpose", {x}, {{"perm", {1, 2, 0}}})});
  }
  last.set_input(0, x);
  const Model original = model.clone();
  simplify(model);
  CHECK(model.graph().node_count() == links + 1);
  check_same_results(original, model);
}

}  // namespace onnx_surgeon::test
