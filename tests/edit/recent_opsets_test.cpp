// Opsets 28 and 29 in the passes. ONNX Runtime runs a model only once it is in an older opset.

#include <cmath>
#include <limits>

#include "helpers.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/passes/fp16.h"
#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/passes/set_shapes.h"
#include "onnx_surgeon/passes/simplify.h"
#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon::test {
namespace {

using Numbers = std::vector<double>;
constexpr double endless = std::numeric_limits<double>::infinity();

Model in_opset(Model model, int target) {
  set_opset(model, {.version = target});
  check(model);
  return model;
}

/// The first output in ONNX Runtime, with each input's numbers in the shape that it declares.
Numbers run_in_opset(const Model& original, int target, const std::vector<Numbers>& inputs) {
  NamedTensors feeds;
  for (const Value input : original.graph().inputs()) {
    feeds.emplace_back(input.name(), Tensor::of_doubles(input.dtype(), input.type().sizes().value(),
                                                        inputs.at(feeds.size())));
  }
  return run(in_opset(original.clone(), target), feeds).at(0).second.to_doubles();
}

void check_near(const Numbers& got, const Numbers& want) {
  REQUIRE(got.size() == want.size());
  for (std::size_t i = 0; i < want.size(); ++i) {
    INFO("element " << i << " is " << got[i] << " for " << want[i]);
    CHECK((got[i] == want[i] ||
           (std::isfinite(want[i]) && std::abs(got[i] - want[i]) <= 1e-5 * std::abs(want[i]))));
  }
}

void check_stays_in_opset(std::string_view text, int source, int target, std::string_view words) {
  check_refused(
      parse(text, source), [&](Model& model) { return set_opset(model, {.version = target}); },
      ErrorCode::unsupported, words);
}

TEST_CASE("Attention written out gives zeros for a row that is masked entirely") {
  const Model model = parse(R"(
    g (float[1,1,2,1] q, float[1,1,2,1] v, bool[2,2] mask) => (float[1,1,2,1] y) {
      y = Attention(q, q, v, mask)
    })",
                            23);
  for (const int target : {18, 21}) {
    check_near(run_in_opset(model, target, {{0, 0}, {2, 4}, {0, 0, 1, 1}}), {0, 3});
  }
}

TEST_CASE("causal Attention written out sees all of a cache but its padding") {
  const Model model = parse(R"(
    g (float[1,1,1,1] q, float[1,1,4,1] v, int64[1] n) => (float[1,1,1,1] y) {
      y = Attention<is_causal = 1>(q, v, v, "", "", "", n)
    })",
                            24);
  for (const int target : {18, 21}) {
    check_near(run_in_opset(model, target, {{0}, {1, 2, 6, 100}, {3}}), {3});
  }
}

TEST_CASE("Mod, BitShift and SpaceToDepth keep their meaning below opset 28") {
  const Model mod = parse("g (float[5] a, float[5] b) => (float[5] y) { y = Mod(a, b) }", 28);
  const Numbers rests = run_in_opset(mod, 13, {{5.5, -5.5, 5.5, 4, -1}, {2, 2, -2, -2, endless}});
  CHECK(rests == Numbers{1.5, 0.5, -0.5, 0, endless});
  CHECK(std::signbit(rests[3]));

  const Model shift = parse(
      R"(g (uint32[3] a, uint32[3] n) => (uint32[3] y) { y = BitShift<direction = "LEFT">(a, n) })",
      28);
  CHECK(run_in_opset(shift, 17, {{3, 3, 3}, {1, 32, 33}}) == Numbers{6, 0, 0});
  const Model fixed = parse(R"(g (uint8[3] a) => (uint8[3] y) <uint8 n = {7}> {
    y = BitShift<direction = "LEFT">(a, n) })",
                            28);
  CHECK(in_opset(fixed.clone(), 11).graph().node_count() == 1);
  check_stays_in_opset(R"(g (int8[3] a) => (int8[3] y) { y = BitShift<direction = "LEFT">(a, a) })",
                       28, 27, "int8");

  const Model blocks = parse(R"(g (float[1,2,2,2] x) => (float[1,8,1,1] y) {
    y = SpaceToDepth<blocksize = 2, mode = "CRD">(x) })",
                             28);
  const Numbers ramp{0, 1, 2, 3, 4, 5, 6, 7};
  CHECK(run_in_opset(blocks, 13, {ramp}) == ramp);
}

TEST_CASE("a Gemm of any rank is inferred, and becomes a MatMul below opset 29") {
  const Model stacked = parse(R"(
    g (float[2,2,2] a) => (float[2,2,1] y) <float[1,2] b = {1, 10}, float[1] c = {100}> {
      y = Gemm<transA = 1, transB = 1, alpha = 2.0, beta = 3.0>(a, b, c)
    })",
                              29);
  CHECK(to_string(Inference(stacked).type(stacked.graph().value("y"))) == "float32[2,2,1]");
  CHECK(run_in_opset(stacked, 13, {{1, 2, 3, 4, 5, 6, 7, 8}}) == Numbers{362, 384, 450, 472});

  const Model open = parse("g (float[] a, float[2,3] b) => (float[] y) { y = Gemm(a, b) }", 29);
  CHECK_FALSE(Inference(open).shape(open.graph().value("y")));

  const Model matrix =
      parse("g (float[2,2] a, float[2] c) => (float[2,2] y) { y = Gemm<beta = 0.0>(a, a, c) }", 29);
  const Model older = in_opset(matrix.clone(), 28);
  CHECK(op_counts(older) == std::map<std::string, int>{{"Gemm", 1}});
  CHECK_FALSE(older.graph().value("y").producer()->input(2));
}

TEST_CASE("simplify scales a Gemm of rank 3 along its last axis alone") {
  for (const std::string dims : {"2", "2,1"}) {
    const Model original =
        parse("g (float[3,2,2] a) => (float[3,2,2] y) <float[2,2] b = {1,2,3,4}, float[" + dims +
                  "] s = {2, 5}> { p = Gemm<transA = 1>(a, b)  y = Mul(p, s) }",
              29);
    Model model = original.clone();
    simplify(model);
    CHECK(op_counts(model).contains("Mul") == (dims != "2"));
    check_same_results(in_opset(original.clone(), 17), in_opset(std::move(model), 17));
  }
}

TEST_CASE("HammingWindow keeps its coefficients across opset 29") {
  const std::string text = "g (int64 n) => (float[?] y) { y = HammingWindow(n) }";
  const Model raised = in_opset(parse(text, 17), 29);
  CHECK(raised.graph().value("y").producer()->float_attribute("alpha", 0) == 25.0F / 46);
  CHECK(structure_of(in_opset(raised.clone(), 17)) == structure_of(parse(text, 17)));
  check_near(run_in_opset(parse(text, 29), 17, {{4}}), {0.08, 0.54, 1, 0.54});
}

TEST_CASE("MeanVarianceNormalization keeps its epsilon and its digits below opset 29") {
  const Model model = parse(R"(g (float[2] x) => (float[2] y) {
    y = MeanVarianceNormalization<axes = [0], epsilon = 1.0>(x) })",
                            29);
  check_near(run_in_opset(model, 17, {{99999, 100001}}), {-0.5, 0.5});
}

TEST_CASE("Expm1 and Log1p written out keep small results, even once simplified") {
  const Numbers inputs{1e-20, -0x1p-20, 0x3p-25, 0.25, -0.75, -1, 20, endless};
  for (const std::string op : {"Expm1", "Log1p"}) {
    Numbers expected;
    for (const double x : inputs) expected.push_back(op == "Expm1" ? std::expm1(x) : std::log1p(x));
    Model model = in_opset(parse("g (float[8] x) => (float[8] y) { y = " + op + "(x) }", 29), 9);
    simplify(model);
    check_near(run_in_opset(model, 9, {inputs}), expected);
  }
}

TEST_CASE("indices are widened below opset 29, and a mean is refused") {
  const Model model =
      parse("g (float[3] x, int32[2,1] i) => (float[2] y) { y = GatherND(x, i) }", 29);
  CHECK(run_in_opset(model, 13, {{5, 6, 7}, {2, 0}}) == Numbers{7, 5});
  check_stays_in_opset(R"(g (float[3] x, int64[3] i) => (float[3] y) {
    y = ScatterElements<reduction = "mean">(x, i, x) })",
                       29, 28, "no such reduction");
}

TEST_CASE("types that came or went in opset 28 are refused on the other side") {
  check_stays_in_opset("g (int32[3] x) => (int32[1] y) { y = ReduceLogSum(x) }", 27, 28, "int32");
  check_stays_in_opset("g (optional(bfloat16[3]) x) => (bool y) { y = OptionalHasElement(x) }", 28,
                       27, "bfloat16");
}

TEST_CASE("the batch is followed through the operators of opset 29") {
  Model model = parse(R"(
    g (float[1,3,2] x, int64[1,2] groups) => (float[1,2,1] y)
      <float[3,2] w = {1,2,3,4,5,6}, float[2,4,1] experts = {1,2,3,4,5,6,7,8}> {
      p = Gemm<transA = 1>(x, w)
      s = SwiGLU(p, p)
      c = LogCumSumExp<axis = 1>(s)
      rows = Flatten(c)
      y = GroupedMatMul(rows, experts, groups)
    })",
                      29);
  CHECK(set_shapes(model, {.batch = "5"}).warnings.empty());
  CHECK(type_of(model, "y") == "float32[5,2,1]");
  check(model);

  const Pass batch = [](Model& each) { return set_shapes(each, {.batch = "5"}); };
  check_refused(parse("g (float[1,3] x) => (float[1,3] y) { y = LogCumSumExp(x) }", 29), batch,
                ErrorCode::unsupported, "along the batch axis");
  check_refused(
      parse("g (float[1] x) => (float[2] y) <float[1,2] w = {1,2}> { y = Gemm(x, w) }", 29), batch,
      ErrorCode::unsupported, "sums along the batch axis");
}

TEST_CASE("fp16 converts the operators of opset 29") {
  Model model = parse(
      "g (float[2,3] x) => (float[2,3] y) { c = Celu(x)  l = Log1p(c)  y = GeGLU(l, x) }", 29);
  fp16(model);
  check(model);
  CHECK(type_of(model, "y") == "float16[2,3]");
  CHECK_FALSE(op_counts(model).contains("Cast"));
}

}  // namespace
}  // namespace onnx_surgeon::test
