#include "helpers.h"

namespace onnx_surgeon::test {
namespace {

TEST_CASE("objections come all at once, grouped by cause, each with a repair that works") {
  const Model model = parse(R"(
    g (float[1,1,4,4] x, float[2,2] m) => (float[1,1,2,2] y, float d, float[1,1,4,4] k, int64[1,1,4,4] i) {
      [first] a, unread = MaxPool<kernel_shape = [2,2]>(x)
      y, unread_too = MaxPool<kernel_shape = [2,2]>(a)
      d = Det(m)
      k, i = MaxPool<kernel_shape = [1,1]>(x)
    })");
  const std::string before = to_bytes(model);
  const TargetCheck check = check_target(model, target_of(R"(
    {extends: onnx, without: [Det], operators: [{op: MaxPool, outputs: 1}]})"));
  CHECK(to_bytes(model) == before);
  REQUIRE(check.objections.size() == 3);
  CHECK(check.objections[0].nodes == Names{"first", "y"});
  CHECK(check.objections[0].repair == "omit the outputs that nothing reads");
  CHECK(check.objections[1].cause == "Det: not among the target's operators");
  CHECK(check.objections[1].repair.empty());
  CHECK(check.objections[2].cause == "MaxPool: output 1 is used");
}

TEST_CASE("a node that breaks two conditions draws two objections") {
  const Model model = parse(R"(
    g (double[1,1,4] x) => (double[1,1,2] y) { y = MaxPool<kernel_shape = [2], dilations = [2]>(x) })");
  CHECK(causes_of(model,
                  "operators: [{op: MaxPool, types: [float32], "
                  "attributes: {dilations: {max: 1}}}]") ==
        Names{"MaxPool: attribute 'dilations' is above 1", "MaxPool: input 0 is float64"});
}

TEST_CASE("an attribute that a later opset added has that opset's default") {
  const Model model = parse(R"(
    g (float[4] x, int64[1,1] i, float[1] u) => (float[4] y) { y = ScatterND(x, i, u) })",
                            13);
  CHECK(causes_of(model, "operators: [{op: ScatterND, attributes: {reduction: none}}]").empty());
  CHECK(causes_of(model, "operators: [{op: ScatterND, attributes: {reduction: add}}]").size() == 1);
}

TEST_CASE("type variables bind inputs and outputs") {
  const Model model = parse("g (float[2] x) => (int32[2] y) { y = Cast<to = 6>(x) }");
  const auto with = [&](const std::string& variables) {
    return causes_of(model, "operators: [{op: Cast, type_variables: " + variables + "}]");
  };
  CHECK(with("{T1: [float32], T2: [int32]}").empty());
  CHECK(with("{T1: [float32], T2: [int64]}") == Names{"Cast: output 0 is int32"});
  CHECK(with("{T1: [bool]}") == Names{"Cast: input 0 is float32"});
}

TEST_CASE("the interface, ranks and the nodes of subgraphs are judged") {
  const Model model = parse(R"(
    g (int16[N] x, bool c, float[1,1,1] cube) => (float[N] y, float[1,1,1] z) {
      f = Cast<to = 1>(x)
      z = Neg(cube)
      y = If(c) <then_branch = t () => (float[N] p) { p = Sin(f) },
                 else_branch = e () => (float[N] q) { q = Neg(f) }>
    })");
  const std::string all =
      all_of(causes_of(model,
                       "{extends: onnx, without: [Sin], io_types: [float32, bool], max_rank: 2, "
                       "open_sizes: false}"));
  for (const char* cause : {"input: it is int16", "input: it has open sizes",
                            "Neg: input 0 has a rank above 2", "Sin: not among"}) {
    check_mentions(all, cause);
  }
}

TEST_CASE("sizes that follow from shapes do not depend on the data") {
  const std::string target = "{extends: onnx, data_dependent_sizes: false}";
  CHECK(causes_of(parse(R"(g (float[N] x) => (float[N] y) {
      s = Shape(x) y = ConstantOfShape(s) })"),
                  target)
            .empty());
  CHECK(causes_of(parse(R"(g (float[1] x) => (float[M] y, int64[1,K] z) {
      s = Cast<to = 7>(x) y = ConstantOfShape(s) z = NonZero(x) })"),
                  target)
            .size() == 2);
}

TEST_CASE("a size may come from an index, yet not from a rounded float") {
  const auto causes = [](const std::string& size) {
    return causes_of(
        parse("g (float[1,4] x) => (float[N] y) { " + size + " y = ConstantOfShape(n) }"),
        "tensorrt-rtx");
  };
  CHECK(causes("n = ArgMax<axis = 1, keepdims = 0>(x)").empty());
  CHECK(causes("s = ReduceMax<axes = [1], keepdims = 0>(x) n = Cast<to = 7>(s)").size() == 1);
}

TEST_CASE("writing a Range out as a Loop does not hide where its size comes from") {
  const TargetCheck check = check_target(parse(R"(
    g (float x) => (int64[N] y) <int64 zero = {0}, int64 one = {1}> {
      n = Cast<to = 7>(x) y = Range(zero, n, one) })"),
                                         target_of("tensorrt"));
  REQUIRE(check.objections.size() == 1);
  CHECK(check.objections[0].repair.empty());
}

TEST_CASE("what breaks ONNX's rules but runs all the same is a doubt") {
  const TargetCheck check = check_target(parse(R"(
    g (float[1,32] x) => (float[1,3,9,2] y) <int64 step = {8}, int64 length = {16}> {
      y = STFT(x, step, , length) })"),
                                         target_of("onnx"));
  CHECK(check.objections.empty());
  check_mentions(all_of(check.doubts), "rank 3");
}

TEST_CASE("what cannot be inferred is a doubt, not an objection") {
  const Model model = parse(R"(<ir_version: 8, opset_import: ["" : 17, "acme" : 1]>
    g (float[2] x) => (float[2] y) { a = acme.Magic(x) b = Relu(a) y = acme.Magic(b) })");
  const TargetCheck check =
      check_target(model, target_of("operators: ['acme::Magic', {op: Relu, ranks: [1]}]"));
  CHECK(check.objections.empty());
  check_mentions(all_of(check.doubts), "no known rank");
}

TEST_CASE("an operator that only a pattern takes is refused outside it") {
  const auto causes = [](const std::string& nodes) {
    return causes_of(parse("g (float[1,1,2,2] x) => (float[1,1,2,2] y) <float[1,1,1,1] w = {2}> {" +
                           nodes + "}"),
                     "bnns");
  };
  CHECK(causes("c = Conv(x, w) y = Sigmoid(c)").empty());
  CHECK(causes("c = Sigmoid(x) y = Conv(c, w)") ==
        Names{"Sigmoid: supported only within conv_bias_activation"});
}

TEST_CASE("a node that cannot run is an objection for any target") {
  check_mentions(
      all_of(
          causes_of(parse("g (float[2] a, float[3] b) => (float[3] y) { y = Add(a, b) }"), "onnx")),
      "Add: it cannot run");
}

// TensorRT-RTX 1.7.1 was seen to give each of these verdicts.
TEST_CASE("TensorRT takes uint8 at the edge of the graph alone") {
  const auto causes = [](const std::string& rest) {
    return causes_of(parse("g (uint8[2,2] x) => " + rest), "tensorrt-rtx");
  };
  CHECK(causes("(uint8[2,2] y) { f = Cast<to = 1>(x) t = Transpose(f) y = Cast<to = 2>(t) }")
            .empty());
  CHECK(!causes("(float[2,2] y) { t = Transpose(x) y = Cast<to = 1>(t) }").empty());
  CHECK(causes("(float[2,2] y) { f = Cast<to = 1>(x) u = Cast<to = 2>(f) y = Cast<to = 1>(u) }") ==
        Names{"Cast: output 0 is uint8 inside the model"});
}

TEST_CASE("the program lists objections as text or JSON, and exits with 1") {
  const TempDir folder;
  Model model = parse("g (float[2,2] x) => (float y) { y = Det(x) }");
  model.graph().sorted_nodes().front().rename("evil\x1b[2J\"");
  save(model, folder / "det.onnx");
  const std::string file = folder / "det.onnx";

  const ProgramResult text = run_program({"check", "--target", "tensorrt", file});
  CHECK(text.status == 1);
  check_mentions(text.out, "Det: not among the target's operators");
  CHECK(text.out.find('\x1b') == std::string::npos);
  const ProgramResult json = run_program({"check", file, "--target=tensorrt", "--json"});
  CHECK(json.status == 1);
  check_mentions(json.out, R"("evil\u001b[2J\"")");
  CHECK(run_program({"check", "--target", "onnx", file}).status == 0);
  CHECK(run_program({"check", "--target", "", file}).status == 2);
}

}  // namespace
}  // namespace onnx_surgeon::test
