#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>

#include "onnx_surgeon/runtime.h"
#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

using Numbers = std::vector<double>;

NamedTensors fed_x(const Model& model, const Numbers& x) {
  return {{"x", Tensor::of_doubles(model.graph().input("x").dtype(),
                                   {static_cast<std::int64_t>(x.size())}, x)}};
}

Numbers result_of(const Model& model, const Numbers& x, const SessionOptions& options = {}) {
  return Session(model, options).run(fed_x(model, x)).at(0).second.to_doubles();
}

std::vector<ValueRange> ranges_of(const Model& model, const Numbers& x) {
  return Session(model, {.measure = true}).measure(fed_x(model, x)).ranges;
}

}  // namespace

TEST_CASE("a float16 value between two nodes is rounded, and can overflow") {
  const Model model = parse(R"(
    g (float16[N] x) => (float16[N] y) { square = Mul(x, x)  y = Div(square, x) })");
  const bool optimize = GENERATE(false, true);
  CHECK(result_of(model, {3, 300, 0x1p-14}, {.optimize = optimize}) == Numbers{3, INFINITY, 0});
  CHECK(run(model, fed_x(model, {3})).at(0).second.dtype() == DataType::float16);
}

TEST_CASE("a bfloat16 model runs, and keeps eight bits") {
  const Model model = parse(R"(
    g (bfloat16[N] x) => (bfloat16[N] y) <float many = {256}> {
      big = Cast<to = 16>(many)
      size = Shape(x)
      zeros = ConstantOfShape<value = bfloat16[1] {0}>(size)
      sum = Add(x, big)
      back = Sub(sum, big)
      y = Max(back, zeros)
    })",
                            21);
  CHECK(result_of(model, {1, 2, 3}) == Numbers{0, 2, 4});
}

TEST_CASE("a node accumulates in float32") {
  const Model model = parse("g (float16[N] x) => (float16 y) { y = MatMul(x, x) }");
  CHECK(result_of(model, Numbers(4096, 1)) == Numbers{4096});
}

TEST_CASE("values are rounded in subgraphs and functions") {
  const Model looping = parse(R"(
    g (float16[N] x) => (float16[N] y) <int64 once = {1}, bool yes = {1}> {
      same = Abs(x)
      y = Loop(once, yes, x) <body = b (int64 i, bool c, float16[N] v) => (bool d, float16[N] w) {
        d = Identity(c)  square = Mul(v, same)  w = Div(square, same)
      }>
    })");
  CHECK(result_of(looping, {3, 300}) == Numbers{3, INFINITY});
  const Model calling = parse(R"(
    <ir_version: 8, opset_import: ["" : 17, "local" : 1]>
    g (float[N] x) => (float[N] y) { y = local.F<type = 10>(x) }
    <domain: "local", opset_import: ["" : 17]>
    F <type> (a) => (b) {
      h = Cast<to: int = @type>(a)  square = Mul(h, h)  q = Div(square, h)  b = Cast<to = 1>(q)
    })");
  CHECK(result_of(calling, {3, 300}) == Numbers{3, INFINITY});
}

TEST_CASE("values are rounded after an operator whose type is not known") {
  const Model model = parse(R"(
    <ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
    g (float16[N] x) => (float16[1,N] y) <int64 zero = {0}> {
      front = Cast<to = 6>(zero)
      same = com.microsoft.ExpandDims(x, front)  square = Mul(same, same)  y = Div(square, same)
    })");
  CHECK(result_of(model, {30, 300}) == Numbers{30, INFINITY});
  CHECK(ranges_of(model, {300}).at(1).dtype == DataType::float16);
}

TEST_CASE("a session measures every float value of the main graph") {
  const Model model = parse(R"(
    g (float[N] x) => (float[N] y, int64[1] n) {
      inverse = Reciprocal(x)  n = Shape(x)  y = Sqrt(x)
    })");
  const auto ranges = ranges_of(model, {-4, 0, 0.25});
  REQUIRE(ranges.size() == 3);
  CHECK((ranges[0].name == "x" && ranges[0].least == -4 && ranges[0].greatest == 0.25));
  CHECK((ranges[1].largest_magnitude() == 4 && ranges[1].has_infinity && !ranges[1].has_nan));
  CHECK((ranges[2].greatest == 0.5 && ranges[2].has_nan && !ranges[2].has_infinity));
  CHECK(ranges_of(model, {}).at(2).largest_magnitude() == 0);
  CHECK(ranges_of(parse("g (int64[N] x) => (int64[N] y) { y = Neg(x) }"), {1}).empty());
  CHECK(Session(model, {.measure = true}).run(fed_x(model, {1})).size() == 2);
  CHECK(error_of([&] { Session(model).measure(fed_x(model, {1})); }).code() ==
        ErrorCode::invalid_argument);
}

TEST_CASE("the first value that overflows or vanishes is named, and a mask comes last") {
  const Model model = parse(R"(
    g (float[N] x) => (float16[N] y, float16 mask) <float lowest = {-3e38}> {
      mask = Cast<to = 10>(lowest)  h = Cast<to = 10>(x)  square = Mul(h, h)  y = Mul(square, h)
    })");
  const auto lost = [&](double x) { return first_lost_value(ranges_of(model, {x})); };
  CHECK(lost(300) == "value 'square' overflows float16: it reaches 9e+04");
  CHECK(lost(1e5) == "value 'h' overflows float16: it reaches 1e+05");
  CHECK(lost(1e-4) == "value 'square' vanishes in float16: it reaches only 1e-08");
  CHECK(lost(1) == "value 'mask' overflows float16: it reaches -3e+38");
  CHECK(first_lost_value({{"wide", DataType::float32, 0, 1e9}}).empty());
}

TEST_CASE("with a seed, random nodes draw the same in every run") {
  const Model model = parse(R"(
    g (float[N] x) => (float[N] y) { a = RandomNormalLike(x)  b = RandomNormalLike(x)  y = Sub(a, b) })");
  const NamedTensors inputs = fed_x(model, {0, 0});
  const Session session(model, {.seed = 1});
  const NamedTensors first = session.run(inputs);
  CHECK(first.at(0).second.largest_magnitude() > 0);
  CHECK(session.run(inputs) == first);
  CHECK(Session(model, {.seed = 2}).run(inputs) != first);
}

TEST_CASE("an interrupt check stops a run that would never end") {
  const Session endless(parse(R"(
    g (bool x) => (float y) <float zero = {0}> {
      y = Loop(, x, zero) <body = b (int64 i, bool c, float v) => (bool d, float w) {
        d = Identity(c)  w = Neg(v)
      }>
    })"));
  int calls = 0;
  set_interrupt_check([&] {
    if (++calls == 3) throw Error(ErrorCode::io, "stop");
  });
  const Error error = error_of([&] { endless.run({{"x", Tensor::scalar(1, DataType::boolean)}}); });
  set_interrupt_check({});
  CHECK(error.message() == "stop");
}

}  // namespace onnx_surgeon::test
