// What the fuzzers and the property tests have found.

#include <catch2/catch_test_macros.hpp>

#include "onnx_surgeon/check.h"
#include "onnx_surgeon/npy.h"
#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/passes/simplify.h"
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
