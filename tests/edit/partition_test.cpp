#include "onnx_surgeon/passes/partition.h"

#include <algorithm>

#include "helpers.h"

namespace onnx_surgeon::test {
namespace {

struct Partitioned {
  /// The operators of each function, and those that remain in the main graph, sorted.
  Names functions;
  Names outside;
  std::string notes;
};

Report partition_by(Model& model, const std::string& yaml) {
  if (yaml == "bnns") return partition(model, {.target = yaml});
  const TempDir folder;
  write_file(folder / "target.yaml", yaml);
  return partition(model, {.target = folder / "target.yaml"});
}

Partitioned check_partitioned(std::string_view text, const std::string& yaml, int opset = 17) {
  const Model original = parse(text, opset);
  Model model = original.clone();
  Partitioned result{{}, {}, all_of(partition_by(model, yaml).notes)};
  check_same_results(original, model);
  for (const Function* function : model.functions()) {
    std::string& ops = result.functions.emplace_back();
    for (const Node& node : function->body().nodes())
      ops += (ops.empty() ? "" : " ") + node.op_type();
  }
  for (const Node& node : model.graph().nodes()) {
    if (node.is_standard()) result.outside.push_back(node.op_type());
  }
  std::ranges::sort(result.functions);
  std::ranges::sort(result.outside);
  CHECK(partition_by(model, yaml).changes == 0);
  return result;
}

TEST_CASE("BNNS fuses a convolution with its bias and activation, and says why the rest stays") {
  const Partitioned result = check_partitioned(R"(
    g (float[N,1,2,2] x, float[2,2,1,1] free) => (float[N,2,2,2] y, float[N,2,2,2] shared)
      <float[2,1,1,1] w = {1,-2}, float[2,1,1] bias = {3,4}, float[2] row = {5,6}> {
      c = Conv(x, w)
      b = Add(bias, c)
      r = Relu(b)
      shared = Conv(x, w)
      s = Sigmoid(shared)
      d = Conv(x, w)
      e = Add(d, row)
      [loose] f = Conv(r, free)
      y = Sum(s, e, f)
    })",
                                               "bnns");
  CHECK(result.functions == Names{"Conv", "Conv", "Conv Add Relu"});
  CHECK(result.outside == Names{"Add", "Conv", "Sigmoid", "Sum"});
  check_mentions(result.notes, "5 of 9 nodes");
  check_mentions(result.notes, "'loose' (Conv): left out: input 1 is not a constant");
}

TEST_CASE("BNNS fuses a dense layer with the tanh form of GELU alone") {
  const std::string dense = R"(
    g (float[N,2] v) => (float[N,2] y) <float[2,2] w = {1,2,3,4}, float[2] b = {1,2}, float three = {3},
      float k = {0.044715}, float root = {0.7978846}, float one = {1}, float half = {0.5}> {
      m = MatMul(v, w) x = Add(m, b) )";
  CHECK(check_partitioned(dense + "y = Gelu<approximate = \"tanh\">(x) }", "bnns", 20)
            .outside.empty());
  CHECK(check_partitioned(dense + "y = Gelu(x) }", "bnns", 20).outside == Names{"Gelu"});
  const std::string rest =
      "i = Add(x, c) s = Mul(i, root) t = Tanh(s) g = Add(t, one) h = Mul(x, half) y = Mul(h, g) }";
  CHECK(
      check_partitioned(dense + "p = Pow(x, three) c = Mul(p, k) " + rest, "bnns").outside.empty());
  CHECK(check_partitioned(dense + "p = Pow(x, three) c = Mul(p, half) " + rest, "bnns").functions ==
        Names{"MatMul Add"});
}

TEST_CASE("regions never close a cycle, through a capture either") {
  const std::string target = "domain: npu\noperators: [Relu, Neg, Add]\n";
  CHECK(check_partitioned(R"(g (float[N] x) => (float[N] y) {
      a = Relu(x) b = Neg(a) outside = Sin(b) c = Add(b, outside) y = Neg(c) })",
                          target)
            .functions == Names{"Add Neg", "Relu Neg"});
  CHECK(check_partitioned(R"(g (float[N] x, bool c) => (float[N] y) {
      a = Relu(x)
      i = If(c) <then_branch = t () => (float[N] p) { n = Neg(a) p = Add(n, x) },
                 else_branch = e () => (float[N] q) { q = Sin(a) }>
      y = Add(a, i) })",
                          target)
            .functions == Names{"Add", "Neg Add", "Relu"});
  // Each region is convex alone, yet the two would feed each other.
  CHECK(check_partitioned(R"(g (float[N] x) => (float[N] y, float[N] z) {
      a = Relu(x) b = Neg(x) p = Sin(a) q = Cos(b) y = Add(a, q) z = Add(b, p) })",
                          target)
            .functions.size() == 4);
}

TEST_CASE("a target constrains types, ranks and attributes, defaults included") {
  const Partitioned result =
      check_partitioned(R"(
    g (float[1,1,4,4] x, int32[2] i) => (float[1,1,2,2] a, float[1,1,3,3] b, int32[2] n) {
      a = MaxPool<kernel_shape = [2,2], strides = [2,2]>(x)
      b = MaxPool<kernel_shape = [2,2]>(x)
      n = Neg(i)
    })",
                        "\xEF\xBB\xBF"
                        "Domain: npu\r\nOperators:\r\n- {op: maxpool, ranks: 4, attributes: "
                        "{strides: [[1,1]], ceil_mode: 0}}\r\n"
                        "- {op: Neg, types: [Float32]}\r\n");
  CHECK(result.functions == Names{"MaxPool"});
  check_mentions(result.notes, "'strides' is [2,2]");
  check_mentions(result.notes, "is int32");
}

TEST_CASE("a mistake in a target is named with its line") {
  const auto refuses = [](const std::string& yaml, std::string_view words) {
    check_refused(
        parse("g (float[2] x) => (float[2] y) { y = Relu(x) }"),
        [&](Model& model) { return partition_by(model, yaml); }, ErrorCode::invalid_file, words);
  };
  refuses("domain: npu\noperators:\n- Relu\n- Sofmax\n", "target.yaml:4");
  refuses("domain: npu\noperators: [Sofmax]\n", "'Softmax'");
  refuses("domain: npu\noperators: [{op: Conv, attributes: {groups: 1}}]\n", "'group'");
  refuses("domain: npu\noperators: [{op: Conv, types: [float33]}]\n", "float33");
  refuses("domain: npu\npatterns: {p: [{op: Conv}, {op: Add, inputs: [{from: c}]}]}\n", "'c'");
  refuses("domain: ai.onnx\noperators: [Relu]\n", "domain");
  refuses("operators: [Relu]\n", "domain");
}

}  // namespace
}  // namespace onnx_surgeon::test
