#include <catch2/catch_test_macros.hpp>

#include "onnx_surgeon/io.h"
#include "onnx_surgeon/runtime.h"
#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

using Floats = std::vector<float>;

constexpr auto sum_and_difference = R"(
  g (float[N,2] a, float[2] b) => (float[N,2] sum, float[N,2] difference) {
    sum = Add(a, b)
    difference = Sub(a, b)
  })";

}  // namespace

TEST_CASE("run gives the outputs in the model's order") {
  const NamedTensors outputs =
      run(parse(sum_and_difference),
          {{"b", Tensor::of(Floats{10, 20})}, {"a", Tensor::of<float>({2, 2}, {1, 2, 3, 4})}});
  const NamedTensors expected{{"sum", Tensor::of<float>({2, 2}, {11, 22, 13, 24})},
                              {"difference", Tensor::of<float>({2, 2}, {-9, -18, -7, -16})}};
  CHECK(outputs == expected);
  CHECK(runtime_version().starts_with("1."));
}

TEST_CASE("run names a wrong or missing input, with what it needs and what it got") {
  const Model model = parse(sum_and_difference);
  const auto error_with = [&](const NamedTensors& inputs) {
    return error_of([&] { run(model, inputs); });
  };
  const Tensor a = Tensor::of<float>({1, 2}, {1, 2});
  const Tensor b = Tensor::of(Floats{1, 2});

  const Error dtype = error_with({{"a", a}, {"b", Tensor::of(Ints{1, 2})}});
  CHECK(dtype.code() == ErrorCode::shape_mismatch);
  CHECK(dtype.message() == "input 'b': needs float32[2], but got int64[2]");
  CHECK(error_with({{"a", b}, {"b", b}}).code() == ErrorCode::shape_mismatch);
  CHECK(error_with({{"a", a}, {"b", Tensor::of(Floats{1})}}).code() == ErrorCode::shape_mismatch);
  CHECK(error_with({{"a", a}}).message() == "input 'b' needs float32[2], but got nothing");
  CHECK(error_with({{"a", a}, {"b", b}, {"c", b}}).code() == ErrorCode::not_found);
  CHECK(error_with({{"a", a}, {"b", b}, {"b", b}}).code() == ErrorCode::invalid_argument);
}

TEST_CASE("an input with a default may be fed or not") {
  const Model model = parse(R"(
    g (float[1] x, float[1] gain) => (float[1] y) <float[1] gain = {2}> { y = Mul(x, gain) })");
  const Tensor three = Tensor::of(Floats{3});
  CHECK(run(model, {{"x", three}})[0].second == Tensor::of(Floats{6}));
  CHECK(run(model, {{"x", three}, {"gain", three}})[0].second == Tensor::of(Floats{9}));
}

TEST_CASE("sequences and maps come as their parts") {
  const Model model = parse(R"(
    <ir_version: 8, opset_import: ["" : 17, "ai.onnx.ml" : 1]>
    g (float[1,2] x) => (seq(float[1,2]) list, seq(map(int64, float)) table) {
      list = SequenceConstruct(x, x)
      table = ai.onnx.ml.ZipMap<classlabels_int64s = [7, 9]>(x)
    })");
  const Tensor x = Tensor::of<float>({1, 2}, {1, 2});
  const NamedTensors expected{{"list[0]", x},
                              {"list[1]", x},
                              {"table[0].keys", Tensor::of(Ints{7, 9})},
                              {"table[0].values", Tensor::of(Floats{1, 2})}};
  CHECK(run(model, {{"x", x}}) == expected);
}

TEST_CASE("strings and empty tensors pass through") {
  const Model model = parse(R"(
    g (string[2] s, float[N] x) => (string[2] t, float[N] y) { t = Identity(s)  y = Relu(x) })");
  const Tensor words = Tensor::of_strings({2}, {"图", ""});
  const NamedTensors outputs = run(model, {{"s", words}, {"x", Tensor::of(Floats{})}});
  CHECK(outputs[0].second == words);
  CHECK(outputs[1].second.dims() == Ints{0});
}

TEST_CASE("a symbol that is declared for two different sizes does not stop a run") {
  const Model model = parse(R"(
    g (float[N] a, float[N] b) => (float y) {
      p = Neg(a)
      q = ReduceSum<keepdims = 0>(p)
      r = Add(b, q)
      y = ReduceSum<keepdims = 0>(r)
    })");
  const auto outputs = run(model, {{"a", Tensor::of(Floats{1})}, {"b", Tensor::of(Floats{2, 3})}});
  CHECK(outputs[0].second.to_doubles() == std::vector<double>{3});
}

TEST_CASE("a model with external data runs") {
  const TempDir dir;
  Model model = parse("g (int64[1] i) => (float[1] y) <float[1] w = {0}> { y = Gather(w, i) }");
  Floats table(4096);
  table[4000] = 5;
  model.graph().value("w").set_initializer(Tensor::of(table));
  save(model, dir / "m.onnx", {.weights = WeightStorage::external});
  REQUIRE(std::filesystem::exists(dir / "m.onnx.data"));
  CHECK(run(load(dir / "m.onnx"), {{"i", Tensor::of(Ints{4000})}})[0].second ==
        Tensor::of(Floats{5}));
}

TEST_CASE("what ONNX Runtime refuses is an error") {
  const Model model = parse(R"(
    <ir_version: 8, opset_import: ["" : 17, "acme" : 1]>
    g (float[1] x) => (float[1] y) { y = acme.Mystery(x) })");
  const Error error = error_of([&] { run(model, {{"x", Tensor::of(Floats{1})}}); });
  CHECK(error.code() == ErrorCode::runtime_failure);
  CHECK(error.message().find("Mystery") != std::string::npos);
}

}  // namespace onnx_surgeon::test
