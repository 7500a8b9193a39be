// What the fuzzers and the property tests have found.

#include <catch2/catch_test_macros.hpp>

#include "onnx_surgeon/check.h"
#include "onnx_surgeon/npy.h"
#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/passes/simplify.h"
#include "onnx_surgeon/runtime.h"
#include "scene.h"

namespace onnx_surgeon::test {

TEST_CASE("strings that are not UTF-8 survive a .npy file") {
  const TempDir dir;
  const Tensor texts = Tensor::of_strings({3}, {"\x9e\xd7", "plain", "\xf7\xbf\xbf\xbf"});
  save_npy(texts, dir / "a.npy");
  CHECK(load_npy(dir / "a.npy") == texts);
}

TEST_CASE("simplify enters a loop whose own inputs it has just changed") {
  Model model = parse(R"(
    g (float[2] x, int64 n) => (float[2] y, int64 z) <int64 turns = {3}, int64 same = {3}, bool go = {1}> {
      z = Add(n, turns)
      y = Loop(same, go, x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w) {
        d = Identity(c)
        once = Relu(v)
        w = Relu(once)
      }>
    })");
  simplify(model);
  CHECK(op_counts(model).at("Relu") == 1);
}

TEST_CASE("one simplify is enough where the first Shape to hold a size is removed") {
  Model model = parse(R"(
    g (float[N,3] a, float[N,5] b) => (float[1] y, float[1] z) <int64 first = {0}, int64[1] axes = {0}, int64[1] second = {1}> {
      early = Shape(a)
      late = Shape(b)
      three = Gather(early, second)
      y = Cast<to = 1>(three)
      n = Gather(late, first)
      list = Unsqueeze(n, axes)
      z = Cast<to = 1>(list)
    })");
  simplify(model);
  CHECK(op_counts(model).contains("Slice"));
  CHECK(simplify(model).changes == 0);
}

TEST_CASE("a count that comes out as 0 still copies a size in Reshape") {
  const Model original = parse(R"(
    g (float[4] x) => (int64[3] y) <float zero = {0}, int64[1] two = {2}, int64[1] rest = {-1}, int64[1] axes = {0}> {
      mask = Greater(x, zero)
      kept = Compress<axis = 0>(x, mask)
      row = Unsqueeze(kept, axes)
      count = Shape(kept)
      target = Concat<axis = 0>(count, rest, two)
      pairs = Concat<axis = 0>(row, row)
      turned = Reshape(pairs, target)
      y = Shape(turned)
    })");
  Model model = original.clone();
  simplify(model);
  const auto shape_for = [&](const std::vector<float>& x) {
    return run(model, {{"x", Tensor::of(x)}}).at(0).second.to_ints();
  };
  CHECK(shape_for({1, -1, 1, 1}) == Ints{3, 1, 2});
  CHECK(shape_for({-1, -1, -1, -1}) == Ints{2, 0, 2});
}

TEST_CASE("an axis beyond 32 bits does not reach ONNX's inference") {
  Model model = parse(R"(
    g (float[2,3] x, float[3] w) => (float[2,3] y, float[2,1] mean) {
      y, mean = LayerNormalization<axis = 2147483648>(x, w)
    })");
  simplify(model);
  CHECK(error_of([&] { check(model); }).message().find("axis 2147483648") != std::string::npos);
}

TEST_CASE("Squeeze gets its axes in order below opset 11") {
  const Model original =
      parse("g (float[1,3,1,W] x) => (float[3,W] y) { y = Squeeze<axes = [-2, 0]>(x) }", 12);
  Model model = original.clone();
  set_opset(model, {.version = 10});
  check_same_results(original, model);
}

}  // namespace onnx_surgeon::test
