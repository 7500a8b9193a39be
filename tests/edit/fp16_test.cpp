#include "onnx_surgeon/passes/fp16.h"

#include "helpers.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon::test {
namespace {

struct Halved {
  Model model;
  Report report;

  bool is_half(std::string_view name) const {
    return Inference(model).dtype(model.graph().value(name)) == DataType::float16;
  }
};

Halved check_halved(std::string_view text, Fp16Options options = {}) {
  const Model original = parse(text);
  Halved result{original.clone(), {}};
  options.keep_io = true;
  result.report = fp16(result.model, options);
  check_same_results(original, result.model, 1e-2);
  return result;
}

constexpr std::string_view small_network = R"(
  g (float[N,2] x) => (float[N,2] y) <float[2,2] w = {1,2,3,4}, float[N,2] m> {
    [product] m = MatMul(x, w)
    b = Constant<value_floats = [0.5, 0.25]>()
    a = Add(m, b)
    [last] y = Softmax(a)
  })";

TEST_CASE("fp16 converts weights, nodes and the interface, with no Cast") {
  Model model = parse(small_network);
  fp16(model);
  check(model);
  CHECK(type_of(model, "x") == "float16[N,2]");
  CHECK(type_of(model, "y") == "float16[N,2]");
  CHECK(model.graph().value("w").constant() ==
        Tensor::of_doubles(DataType::float16, {2, 2}, {1, 2, 3, 4}));
  CHECK(!op_counts(model).contains("Cast"));
  CHECK(fp16(model).changes == 0);
}

TEST_CASE("fp16 keeps what it is asked to") {
  CHECK(op_counts(check_halved(small_network).model).at("Cast") == 2);
  const Halved by_op = check_halved(small_network, {.keep_ops = {"Add"}});
  CHECK((by_op.is_half("m") && !by_op.is_half("a") && !by_op.is_half("b")));
  const Halved by_node = check_halved(small_network, {.keep_nodes = {"prod*"}});
  CHECK((!by_node.is_half("w") && !by_node.is_half("m") && by_node.is_half("a")));

  check_refused(
      parse(small_network), [](Model& m) { return fp16(m, {.keep_ops = {"Matmul"}}); },
      ErrorCode::not_found, "'MatMul'");
  check_refused(
      parse(small_network), [](Model& m) { return fp16(m, {.keep_nodes = {"lost"}}); },
      ErrorCode::not_found, "'last'");
}

TEST_CASE("scales and ranges stay float32, and Casts follow their readers") {
  const Halved result = check_halved(R"(
    g (float[1,1,2,2] x, int64[4] k) => (float[1,1,4,4] y)
      <float[4] half = {0.5,0.5,1,1}, float two = {2}, float zero = {0}, float eight = {8}> {
      scales = Mul(half, two)
      r = Resize<mode = "linear">(x, "", scales)
      ramp = Range(zero, eight, two)
      a = Add(r, ramp)
      f = Cast<to = 1>(k)
      s = Shape(a)
      z = ConstantOfShape(s)
      b = Sum(a, f, z)
      y = Div(b, two)
    })");
  CHECK((!result.is_half("scales") && !result.is_half("ramp")));
  CHECK((result.is_half("r") && result.is_half("f") && result.is_half("z")));
}

TEST_CASE("a Cast that would turn float16 into float16 goes") {
  const Halved result = check_halved(R"(
    g (float[N,2] x) => (float[N,2] y) <float two = {2}> {
      m = ReduceMean<axes = [1]>(x)
      d = Sub(x, m)
      c = Cast<to = 1>(d)
      l = CastLike(c, x)
      p = Pow(l, two)
      y = Add(d, p)
    })");
  CHECK(op_counts(result.model).at("Cast") == 2);
  CHECK(!op_counts(result.model).contains("CastLike"));
}

TEST_CASE("operators that fail in float16 despite their schemas stay float32") {
  const Halved result = check_halved(R"(
    g (float[2,2,2,2] x) => (float[2,2,2,2] y) <int64[2,1] at = {1,1}> {
      n = MeanVarianceNormalization<axes = [0,2,3]>(x)
      s = ScatterND<reduction = "add">(n, at, x)
      y = Tanh(s)
    })");
  CHECK((!result.is_half("n") && !result.is_half("s")));
}

TEST_CASE("a written-out normalisation squares in float32") {
  const Halved result = check_halved(R"(
    g (float[N,4] x) => (float[N,4] y) <float gain = {5000}, float two = {2}, float e = {1e-5}> {
      big = Mul(x, gain)
      m = ReduceMean<axes = [1]>(big)
      d = Sub(big, m)
      p = Pow(d, two)
      v = ReduceMean<axes = [1]>(p)
      a = Add(v, e)
      s = Sqrt(a)
      n = Div(d, s)
      y = Tanh(n)
    })");
  CHECK((result.is_half("big") && !result.is_half("p") && !result.is_half("s")));
}

TEST_CASE("a converted weight is no longer an input") {
  const Halved result =
      check_halved("g (float[N,2] x, float[2] w = {1,2}) => (float[N,2] y) { y = Mul(x, w) }");
  CHECK(names_of(result.model.graph().inputs()) == Names{"x"});
  CHECK(result.is_half("w"));
  check_mentions(all_of(result.report.warnings), "'w'");
}

TEST_CASE("sizes that pass through floats are not rounded") {
  Model model = parse(R"(
    g (float[N] x) => (int64[1] n) <float three = {3}> {
      s = Shape(x) f = Cast<to = 1>(s) t = Mul(f, three) n = Cast<to = 7>(t)
    })");
  fp16(model);
  const Tensor input = Tensor::of_doubles(DataType::float16, {4099}, std::vector<double>(4099));
  CHECK(run(model, {{"x", input}}).at(0).second.to_ints() == Ints{12297});
}

TEST_CASE("a weight beyond float16 is reported, and nothing becomes infinite") {
  const Halved result = check_halved(R"(
    g (float[N,2] x) => (float[N,2] y) <float[2] big = {1e6,2e6}, float tiny = {1e-12}> {
      m = Mul(x, big)
      n = Neg(m)
      s = Softmax(n)
      z = Sub(s, s)
      e = Add(z, tiny)
      r = Sqrt(e)
      y = Div(z, r)
    })");
  check_mentions(all_of(result.report.warnings), "'big'");
  check_mentions(all_of(result.report.warnings), "'tiny'");
  CHECK((!result.is_half("n") && result.is_half("z")));
}

TEST_CASE("fp16 goes through If, Loop, Scan and functions, and around sequences") {
  const Halved result = check_halved(R"(
    <ir_version: 8, opset_import: ["" : 17, "local" : 1]>
    g (float[3,2] x, bool c) => (float[2] y, float[3,2] all) <float[2] w = {1,2}, int64 n = {2}, bool yes = {1}> {
      i = If(c) <then_branch = t () => (float[2] a) { a = Identity(w) },
                 else_branch = e () => (float[2] b) <float[2] own = {3,4}> { b = local.F(own) }>
      l = Loop(n, yes, i) <body = b (int64 k, bool go, float[2] v) => (bool on, float[2] next) {
        on = Identity(go)
        next = Add(v, w)
      }>
      y, scanned = Scan<num_scan_inputs = 1, body = s (float[2] sum, float[2] row) => (float[2] more, float[2] out) {
        more = Add(sum, row)
        out = Neg(more)
      }>(l, x)
      list = SequenceConstruct(scanned)
      all = ConcatFromSequence<axis = 0>(list)
    }
    <domain: "local", opset_import: ["" : 17]>
    F (p) => (q) { h = Constant<value_float = 0.5>() q = Mul(p, h) })");
  CHECK((result.is_half("w") && result.is_half("i") && result.is_half("l") &&
         result.is_half("scanned")));
}

}  // namespace
}  // namespace onnx_surgeon::test
