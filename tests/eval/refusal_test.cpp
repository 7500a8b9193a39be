// What must stay in the graph.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>

#include "cases.h"
#include "onnx_surgeon/io.h"

namespace onnx_surgeon::test {
namespace {

struct Refused {
  /// A part of the reason.
  std::string reason;
  Case example;
};

void check_refused(const std::vector<Refused>& table) {
  for (const auto& [reason, example] : table) {
    const Evaluation evaluation = evaluate_case(example);
    INFO(example.node << " gave: " << evaluation.refusal);
    CHECK(evaluation.refusal.find(reason) != std::string::npos);
    CHECK(evaluation.outputs.empty());
  }
}

/// What follows "y = " for Ifs that are `depth` deep.
std::string nested_ifs(int depth) {
  std::string text = "Not(t1)";
  for (int level = 1; level <= depth; ++level) {
    text = fmt::format(R"(If({0}) <
      then_branch = a () => (bool p{1}) {{
        t{1} = Constant<value = bool {{1}}>() p{1} = {2} }},
      else_branch = b () => (bool p{1}) {{
        t{1} = Constant<value = bool {{1}}>() p{1} = Not(t{1}) }}>)",
                       level == depth ? "c" : fmt::format("t{}", level + 1), level, text);
  }
  return text;
}

}  // namespace

TEST_CASE("undefined results are refused") {
  check_refused({
      {"by zero", {13, "int64 a, int64 b = {0}", "y = Div(a, b)"}},
      {"by zero", {13, "int32 a, int32 b = {0}", "y = Mod(a, b)"}},
      {"overflows", {13, "int32 a = {-2147483648}, int32 b = {-1}", "y = Div(a, b)"}},
      {"overflows", {13, "int64 a = {-9223372036854775808}, int64 b = {-1}", "y = Div(a, b)"}},
      {"negative exponent", {13, "int64 a, int64 b = {-1}", "y = Pow(a, b)"}},
      {"does not fit", {13, "float a = {3e9}", "y = Cast<to=6>(a)"}},
      {"does not fit", {13, "float a = {-1.0}", "y = Cast<to=2>(a)"}},
      {"does not fit", {13, "float a = {nan}", "y = Cast<to=7>(a)"}},
      {"whole width", {11, "uint8 a, uint8 b = {8}", R"(y = BitShift<direction="LEFT">(a, b))"}},
      {"out of range", {13, "float[3] a, int64 i = {3}", "y = Gather(a, i)"}},
      {"repeated",
       {13, "float[3] a, int64[2] i = {1,-2}, float[2] u = {1,2}", "y = ScatterElements(a, i, u)"}},
      {"unsorted", {11, "float[3] a, int64[1] k = {2}", "y, i = TopK<sorted=0>(a, k)"}},
      {"of nothing", {13, "float[0] a", "y = ReduceMean(a)"}},
  });
}

TEST_CASE("results on which runtimes differ are refused") {
  check_refused({
      {"NaN", {13, "float[2] a = {1.0, nan}", "y = ArgMax(a)"}},
      {"NaN", {13, "float a = {nan}, float b", "y = Max(a, b)"}},
      {"as text", {13, "float a", "y = Cast<to=8>(a)"}},
      {"packed", {21, "float a = {1.5}", "y = Cast<to=22>(a)"}},
      {"omitted bound", {13, "float a = {inf}, float b", "y = Clip(a, b)"}},
      {"infinite", {13, "float[2] a = {-inf, -inf}", "y = Softmax(a)"}},
      {"empty list", {13, "float[1] a, int64[0] x", "y = Squeeze(a, x)"}},
      {"rounding",
       {11, "float a = {0.0}, float b = {999.95}, float c = {0.1}", "y = Range(a, b, c)"}},
      {"rounding", {13, "float[10] a, float[1] s = {0.7}", "y = Resize(a, , s)"}},
      {"rounding",
       {19, "float[6] a, float[1] s = {0.75}", R"(y = Resize<nearest_mode="round_prefer_ceil",
         coordinate_transformation_mode="half_pixel_symmetric">(a, , s))"}},
      {"output_padding",
       {11, "float[1,1,3] a, float[1,1,2] w",
        "y = ConvTranspose<dilations=[2], output_padding=[1]>(a, w)"}},
      {"uneven padding",
       {19, "float[1,1,4,4] a",
        "y = AveragePool<kernel_shape=[2,2], pads=[1,1,1,0], count_include_pad=1>(a)"}},
      {"gives NaN", {13, "float[1,1,1,2] a = {inf, 1.0}", "y = MeanVarianceNormalization(a)"}},
  });
}

TEST_CASE("randomness, quantisation and the unknown are refused") {
  check_refused({
      {"no kernel", {13, "float[2] a", "y = RandomUniformLike(a)"}},
      {"RandomUniformLike", {15, "float[2] a", "y = Bernoulli(a)"}},
      {"random", {13, "float[2] a, float r = {0.5}, bool t = {1}", "y = Dropout(a, r, t)"}},
      {"random", {6, "float[2] a", "y = Dropout(a)"}},
      {"no kernel", {13, "int8[2] a, float s", "y = DequantizeLinear(a, s)"}},
      {"no kernel", {13, "float[2] a", "y = vendor.Relu(a)"}},
      {"no kernel", {999, "float[2] a", "y = Relu(a)"}},
      {"in this opset", {6, "float[2,2] a, float[2] b", "y = Add<broadcast=1, axis=0>(a, b)"}},
      {"'axes'", {13, "float[2,2] a", "y = ReduceSum<axes=[0]>(a)"}},
      {"more inputs", {11, "float[2,2] a, int64[1] x = {0}", "y = ReduceSum(a, x)"}},
      {"from outside", {13, "bool c, float a", R"(y = If(c) <
         then_branch = t () => (float p) { p = Neg(a) },
         else_branch = e () => (float q) { q = Abs(a) }>)"}},
  });
}

TEST_CASE("invalid nodes are refused") {
  check_refused({
      {"broadcast", {13, "float[2] a, float[3] b", "y = Add(a, b)"}},
      {"types differ", {13, "float[2] a, double[2] b", "y = Add(a, b)"}},
      {"missing", {13, "float[2] a", "y = Add(a)"}},
      {"cannot be computed", {13, "float[2] a", "y, z = Relu(a)"}},
      {"repeated", {13, "float[2,2] a", "y = Transpose<perm=[0,0]>(a)"}},
      {"number of elements", {13, "float[5] a, int64[2] s = {2,-1}", "y = Reshape(a, s)"}},
      {"axis", {13, "float[2] a", R"(y = Softmax<axis="last">(a))"}},
  });
}

TEST_CASE("size and work are judged before computing") {
  const Case kilobyte{13, "int64[1] s = {256}", "y = ConstantOfShape(s)"};
  CHECK(evaluate_case(kilobyte, 1024));
  CHECK_FALSE(evaluate_case(kilobyte, 1023));
  CHECK_FALSE(evaluate_case({13, "float[256] a", "y = Identity(a)"}, 1023));
  check_refused({
      {"size budget", {13, "int64[2] s = {1000000,1000000}", "y = ConstantOfShape(s)"}},
      {"overflows", {13, "float a, int64[2] s = {4611686018427387904,4}", "y = Expand(a, s)"}},
      {"too large", {13, "int64[2] s = {0,1000000000000}", "y = ConstantOfShape(s)"}},
      {"too long", {12, "float[999] a", R"(y = Einsum<equation="i,j,k,l->">(a, a, a, a))"}},
      {"too long", {13, "bool c = {1}", R"(y = Loop(, c, c) <
         body = b (int64 i, bool go, bool x) => (bool go, bool x) {}>)"}},
      {"too deeply", {13, "bool c", "y = " + nested_ifs(17)}},
  });
}

TEST_CASE("a node whose attribute is a reference is refused") {
  const Model model = from_text(R"(
    <ir_version: 10, opset_import: ["" : 17, "local" : 1]>
    g (float x) => (float y) { y = local.F<slope = 0.5>(x) }
    <domain: "local", opset_import: ["" : 17]>
    F <slope> (x) => (y) { y = LeakyRelu<alpha: float = @slope>(x) })");
  const Node node = *model.functions().front()->body().nodes().begin();
  CHECK_FALSE(evaluate(node, {Tensor::scalar(-1, DataType::float32)}, ample_bytes));
}

}  // namespace onnx_surgeon::test
