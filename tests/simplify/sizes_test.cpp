// What simplify may take for granted about the sizes of the inputs.

#include <catch2/catch_test_macros.hpp>

#include "onnx_surgeon/check.h"
#include "onnx_surgeon/passes/infer_shapes.h"
#include "onnx_surgeon/passes/simplify.h"
#include "support/cases.h"

namespace onnx_surgeon::test {
namespace {

Model simplified(const Model& original, const SimplifyOptions& options = {}) {
  Model model = original.clone();
  simplify(model, options);
  return model;
}

TEST_CASE("inputs that share a name need not share a size") {
  const Model original = with_weights(R"(
    g (float[1,T] ids, float[1,T] mask) => (float[2] y) {
      a = Shape(ids)  b = Shape(mask)  past = Sub(b, a)  y = Cast<to = 1>(past) })");
  check_same_results_at(original, simplified(original), {{"ids", {1, 1}}, {"mask", {1, 7}}});
  CHECK_FALSE(op_counts(simplified(original, {.trust_dim_names = true})).contains("Sub"));
}

TEST_CASE("sizes are equal where a node that always runs would fail otherwise") {
  const std::string inputs =
      "g (float[N,2] a, float[N,2] b, bool c) => (float[2] y, float[?,?] z) {";
  const std::string gap = "s = Shape(a)  t = Shape(b)  d = Sub(s, t)  y = Cast<to = 1>(d) }";
  const Model joined = with_weights(inputs + "z = Concat<axis = 1>(a, b) " + gap);
  CHECK_FALSE(op_counts(simplified(joined)).contains("Sub"));
  check_same_results(joined, simplified(joined));

  const Model in_a_branch = with_weights(inputs + R"(
    z = If(c) <then_branch = t () => (float[?,?] p) { p = Concat<axis = 1>(a, b) },
               else_branch = e () => (float[?,?] q) { q = Neg(a) }> )" +
                                         gap);
  CHECK(op_counts(simplified(in_a_branch)).contains("Sub"));
}

TEST_CASE("an empty cache or batch keeps working") {
  const Model original = with_weights(R"(
    g (float[B,P,4] past) => (float[?,?,?] y, float[?,?] z)
      <int64[1] i0 = {0}, int64[1] i1 = {1}, int64[1] four = {4}> {
      s = Shape(past)  b = Gather(s, i0)  p = Gather(s, i1)
      turned = Concat<axis = 0>(b, four, p)  y = Reshape<allowzero = 1>(past, turned)
      length = Mul(p, four)  flat = Concat<axis = 0>(b, length)  z = Reshape<allowzero = 1>(past, flat) })");
  const Model model = simplified(original);
  for (const Ints& sizes : {Ints{2, 0, 4}, Ints{0, 3, 4}, Ints{2, 3, 4}}) {
    check_same_results_at(original, model, {{"past", sizes}});
  }
}

TEST_CASE("infer-shapes opens sizes of -1, and keeps axes of one name apart inside") {
  Model paddle = parse("g (float[-1,3] x) => (float[-1,3] y) { y = Relu(x) }");
  infer_shapes(paddle);
  CHECK(to_string(paddle.graph().input("x").type()) == "float32[?,3]");

  // ONNX Runtime would give `d` the buffer of `c`.
  const Model original = parse(R"(g (float[T] a, float[T] b) => (float y) {
    c = Neg(a)  s = ReduceSum<keepdims = 0>(c)  d = Add(b, s)  y = ReduceSum<keepdims = 0>(d) })");
  Model model = original.clone();
  infer_shapes(model);
  CHECK(model.graph().value("c").shape() != model.graph().value("d").shape());
  check_same_results_at(original, model, {{"a", {2}}, {"b", {5}}});
}

TEST_CASE("infer-shapes does not show ONNX Runtime a misfit in a branch that is never taken") {
  const Model original =
      parse(R"(g (float[2,3] x) => (float[2,3] y) <bool no = {0}, float[4] w = {1,2,3,4}> {
    size = Shape(x)  moved = Abs(size)  r = Reshape(x, moved)
    y = If(no) <then_branch = t () => (float[?,?] p) { p = Add(r, w) },
                else_branch = e () => (float[?,?] q) { q = Neg(r) }> })");
  Model model = original.clone();
  infer_shapes(model);
  check_same_results(original, model);
}

}  // namespace
}  // namespace onnx_surgeon::test
