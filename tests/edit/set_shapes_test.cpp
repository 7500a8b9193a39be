#include "onnx_surgeon/passes/set_shapes.h"

#include <algorithm>
#include <cmath>

#include "helpers.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon::test {
namespace {

/// Samples `first` to `first + count` of an endless batch for the model's one input.
NamedTensors samples(const Model& model, std::int64_t first, std::int64_t count) {
  const Value input = model.graph().required_inputs().at(0);
  Ints dims{count};
  std::int64_t size = 1;
  for (std::size_t axis = 1; axis < input.shape()->size(); ++axis) {
    size *= dims.emplace_back((*input.shape())[axis].size().value_or(4));
  }
  std::vector<double> values;
  for (std::int64_t i = first * size; i < (first + count) * size; ++i) {
    values.push_back(std::sin(static_cast<double>(i)));
  }
  return {{input.name(), Tensor::of_doubles(input.dtype(), dims, values)}};
}

/// For a named and for a fixed batch, the output is the old model's, one batch after another.
void check_batched(std::string_view text, int opset = 17) {
  const Model original = parse(text, opset);
  const std::int64_t old =
      original.graph().required_inputs().at(0).shape()->at(0).size().value_or(1);
  std::vector<double> expected;
  for (std::int64_t part = 0; part < 3; ++part) {
    for (const double value :
         run(original, samples(original, part * old, old)).at(0).second.to_doubles()) {
      expected.push_back(value);
    }
  }
  for (const std::string& batch : {std::string("B"), std::to_string(3 * old)}) {
    Model model = original.clone();
    CHECK(set_shapes(model, {.batch = batch}).warnings.empty());
    INFO(to_text(model));
    check(model);
    const std::vector<double> actual =
        run(model, samples(model, 0, 3 * old)).at(0).second.to_doubles();
    REQUIRE(actual.size() == expected.size());
    double error = 0;
    for (std::size_t i = 0; i < actual.size(); ++i)
      error = std::max(error, std::abs(actual[i] - expected[i]));
    CHECK(error < 1e-5);
  }
}

std::string with_batch(char size, std::string text) {
  std::ranges::replace(text, '#', size);
  return text;
}

TEST_CASE("a new shape reaches the outputs and drops stale annotations") {
  Model model = parse(R"(
    g (float[1,2,8,8] x) => (float[1,2,4,4] y) <float[1,2,8,8] r> {
      r = Relu(x)
      y = MaxPool<kernel_shape = [2,2], strides = [2,2]>(r)
    })");
  set_shapes(model, {.shapes = {"x=Nx2x6x12"}});
  CHECK(type_of(model, "x") == "float32[N,2,6,12]");
  CHECK(type_of(model, "y") == "float32[N,2,3,6]");
  check(model);
  CHECK(set_shapes(model, {.shapes = {"Nx2x6x12"}}).changes == 0);
}

TEST_CASE("a shape that cannot work is refused") {
  const auto refuses = [](const SetShapesOptions& options, ErrorCode code, std::string_view words) {
    check_refused(
        parse("g (float[1,6] image) => (float[2,3] y) <int64[2] s = {2,3}> { y = Reshape(image, s) "
              "}"),
        [&](Model& model) { return set_shapes(model, options); }, code, words);
  };
  refuses({.shapes = {"imag=1x6"}}, ErrorCode::not_found, "'image'");
  refuses({.shapes = {"image=6"}}, ErrorCode::shape_mismatch, "[1,6]");
  refuses({.shapes = {"image=1x8"}}, ErrorCode::shape_mismatch, "Reshape");
  refuses({.batch = "0"}, ErrorCode::invalid_argument, "--batch");
  refuses({}, ErrorCode::invalid_argument, "--shape");
}

TEST_CASE("the batch reaches Reshape constants, but not a weight that shares one") {
  check_batched(R"(
    g (float[1,2,3] x) => (float[1,6] y) <int64[2] s = {1,-1}, float[2,3] w = {1,2,3,4,5,6}> {
      flat = Reshape(x, s)
      bias = Reshape(w, s)
      y = Add(flat, bias)
    })");
}

TEST_CASE("the batch reaches a shape that is listed as an input") {
  check_batched(R"(
    g (float[1,2,3] x, int64[2] s = {1,6}) => (float[1,6] y) { y = Reshape(x, s) })");
}

TEST_CASE("the batch is followed where it moves and where it merges with another axis") {
  for (const char size : {'1', '2'}) {
    check_batched(with_batch(size, R"(
    g (float[#,3,4] x) => (float[#,3,2] y)
      <int64[2] rows = {-1,4}, int64[3] back = {3,#,2}, float[4,2] w = {1,2,3,4,5,6,7,9}> {
      t = Transpose<perm = [1,0,2]>(x)
      r = Reshape(t, rows)
      m = Gemm(r, w)
      b = Reshape(m, back)
      s = Softmax<axis = 0>(b)
      y = Transpose<perm = [1,0,2]>(s)
    })"));
  }
}

TEST_CASE("the batch reaches Resize sizes, Slice ends and Expand shapes") {
  check_batched(R"(
    g (float[2,1,2,2] x) => (float[2,3,4,4] y)
      <int64[4] size = {2,1,4,4}, int64[4] wide = {2,3,4,4}, int64[1] start = {0}, int64[1] end = {2}> {
      r = Resize<mode = "linear">(x, "", "", size)
      s = Slice(r, start, end)
      y = Expand(s, wide)
    })");
}

TEST_CASE("a class token and a first state are repeated for each sample") {
  for (const char size : {'1', '2'}) {
    check_batched(with_batch(size, R"(
    g (float[#,3,2] x) => (float[#,1,2] y) <int64[3] s = {#,1,2}, int64[3] hs = {1,#,2},
      float[1,1,2] token = {1,-1}, float[1,2,2] w = {0.1,0.2,-0.3,0.4}> {
      t = Expand(token, s)
      c = Concat<axis = 1>(t, x)
      steps = Transpose<perm = [1,0,2]>(c)
      first = Expand(token, hs)
      all, last = RNN<hidden_size = 2>(steps, w, w, "", "", first)
      y = Transpose<perm = [1,0,2]>(last)
    })"));
  }
}

TEST_CASE("a rotary embedding's tables, or its positions, are repeated for each sample") {
  check_batched(R"(
    g (float[1,3,2,2] x) => (float[1,3,2,2] y) <float[1,2,1] c = {0.6,0}, float[1,2,1] s = {0.8,1}> {
      y = RotaryEmbedding(x, c, s)
    })",
                23);
  check_batched(R"(
    g (float[1,3,2,2] x) => (float[1,3,2,2] y)
      <float[2,1] c = {0.6,0}, float[2,1] s = {0.8,1}, int64[1,2] positions = {1,0}> {
      y = RotaryEmbedding(x, c, s, positions)
    })",
                23);
}

TEST_CASE("sizes that are computed from shapes are told from those written in") {
  for (const std::string first : {"n", "one"}) {
    check_batched(R"(
      g (float[1,2,H,W] x) => (float[1,H,?] y) <int64[1] zero = {0}, int64[1] one = {1},
                                                int64[1] two = {2}, int64[1] rest = {-1}> {
        shape = Shape(x)
        n = Gather(shape, zero)
        h = Gather(shape, two)
        s = Concat<axis = 0>()" +
                  first + R"(, h, rest)
        y = Reshape(x, s)
      })");
  }
}

TEST_CASE("the batch is followed into If and Loop") {
  check_batched(R"(
    g (float[1,2,2] x) => (float[1,4] y) <int64[2] s = {1,4}, bool c = {1}, int64 n = {2}> {
      noise = RandomUniform<shape = [1]>()
      either = IsNaN(noise)
      f = If(either) <then_branch = t () => (float[1,4] a) { a = Reshape(x, s) },
                 else_branch = e () => (float[1,4] b) { b = Flatten(x) }>
      y = Loop(n, c, f) <body = b (int64 i, bool go, float[1,4] v) => (bool on, float[1,4] next) {
        on = Identity(go)
        next = Softmax(v)
      }>
    })");
}

TEST_CASE("a node that would mix samples is named") {
  for (const std::string node :
       {"Softmax<axis = 0>(x)", "ReduceMean(x)", "ReduceMax<axes = [0]>(x)",
        "Concat<axis = 0>(x, x)", "Gather(x, zero)", "Gemm<transB = 1>(x, x)", "Add(x, table)",
        "Einsum<equation = \"ab,cb->ac\">(x, x)", "Det(x)"}) {
    check_refused(
        parse("g (float[1,2] x) => (float[?,?] y) <int64[1] zero = {0}, "
              "float[2,2] table = {1,2,3,4}> { [culprit] y = " +
              node + " }"),
        [](Model& model) { return set_shapes(model, {.batch = "B"}); }, ErrorCode::unsupported,
        "culprit");
  }
}

TEST_CASE("a result that depends on the batch size is not batchable") {
  check_refused(
      parse(R"(
    g (float[1,2] x) => (float[1,2] y) {
      n = Shape<end = 1>(x)
      f = Cast<to = 1>(n)
      [mean] y = Div(x, f)
    })"),
      [](Model& model) { return set_shapes(model, {.batch = "4"}); }, ErrorCode::unsupported,
      "mean");
}

TEST_CASE("a model with a dynamic batch is trusted where the proof has no rule") {
  Model model =
      parse("g (float[N,2,2] x, float[1] gain) => (float[N] y) { d = Det(x) y = Mul(d, gain) }");
  CHECK(set_shapes(model, {.batch = "4"}).warnings.empty());
  CHECK(type_of(model, "y") == "float32[4]");

  model = parse("g (float[N,2,2] x) => (float[N] y) { d = Det(x) y = ReduceSum(d) }");
  check_mentions(all_of(set_shapes(model, {.batch = "4"}).warnings), "Det");
}

TEST_CASE("an input that starts with another of the first one's axes has no batch") {
  Model model =
      parse("g (float[B,S] x, float[S] positions) => (float[B,S] y) { y = Add(x, positions) }");
  CHECK(set_shapes(model, {.batch = "4"}).warnings.empty());
  CHECK(type_of(model, "positions") == "float32[S]");
}

}  // namespace
}  // namespace onnx_surgeon::test
