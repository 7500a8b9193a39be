#include <catch2/catch_test_macros.hpp>

#include "core/helpers.h"
#include "onnx_surgeon/replace.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::test {
namespace {

/// Whether `pattern` ends in the value y of a graph over x with this body.
bool matches(std::string_view pattern, const std::string& body, int opset = 17) {
  const Model model = parse(
      "g (float[2,4] x) => (y) <int64[1] one = {1}, float half = {0.5}> {" + body + "}", opset);
  return Pattern(pattern).match(*model.graph().value("y").producer(), Inference(model)).has_value();
}

}  // namespace

TEST_CASE("a pattern has alternatives and optional nodes") {
  CHECK(matches("Neg(Sin(x) | Cos(x))", "a = Cos(x)  y = Neg(a)"));
  CHECK_FALSE(matches("Neg(Sin(x) | Cos(x))", "a = Tan(x)  y = Neg(a)"));
  CHECK(matches("Sin(x) | Cos(x)", "y = Cos(x)"));
  CHECK(matches("Add(x, Neg?(x))", "y = Add(x, x)"));
  CHECK(matches("Add(x, Neg?(x))", "a = Neg(x)  y = Add(a, x)"));
  CHECK_FALSE(matches("Add(x, Neg?(x))", "a = Abs(x)  y = Add(a, x)"));
  CHECK(matches("Mul?(Sin(x), 0.5)", "y = Sin(x)"));
  CHECK(matches("s = Sin(x); Mul(s, s)", "a = Sin(x)  y = Mul(a, a)"));
  CHECK_FALSE(matches("s = Sin(x); Mul(s, s)", "a = Sin(x)  b = Sin(x)  y = Mul(a, b)"));

  const Model model = parse("g (float[2] x) => (y) { a = Cos(x)  y = Neg(a) }");
  const Pattern pattern("Neg((s = Sin(x)) | (c = Cos(x)))");
  const auto match = pattern.match(*model.graph().value("y").producer(), Inference(model));
  REQUIRE(match);
  CHECK(match->has("c"));
  CHECK_FALSE(match->has("s"));
  CHECK(pattern.depth() == 2);
  CHECK(Pattern("Cast?(Sin(x) | Cos(x))").roots() ==
        std::vector<std::string>{"Cast", "Sin", "Cos"});
}

TEST_CASE("a pattern's attributes see defaults, and lists that have become inputs") {
  CHECK(matches("Softmax<axis = -1>(x)", "y = Softmax(x)"));
  CHECK_FALSE(matches("Softmax<axis = -1>(x)", "y = Softmax(x)", 12));
  CHECK_FALSE(matches("Softmax<axis = -1>(x)", "y = Softmax<axis = 0>(x)"));
  CHECK(matches("LeakyRelu<alpha = 0.1>(x)", "y = LeakyRelu<alpha = 0.1>(x)"));
  CHECK(matches("Gelu<approximate = \"none\">(x)", "y = Gelu(x)", 20));
  CHECK_FALSE(matches("Gelu<approximate = \"tanh\">(x)", "y = Gelu(x)", 20));
  CHECK(matches("ReduceSum<axes = [1], keepdims = 1>(x, ...)", "y = ReduceSum(x, one)"));
  CHECK(matches("ReduceSum<axes = [1], keepdims = 1>(x, ...)", "y = ReduceSum<axes = [1]>(x)", 11));
  CHECK_FALSE(matches("Transpose<perm = [1, 0]>(x)", "y = Transpose<perm = [0, 1]>(x)"));
}

TEST_CASE("a pattern reaches a node's later outputs") {
  const auto rotate_half = "Concat(Neg(halves[1]), halves = Split(x))";
  CHECK(matches(rotate_half, "a, b = Split<axis = 1>(x)  n = Neg(b)  y = Concat<axis = 1>(n, a)"));
  CHECK_FALSE(
      matches(rotate_half, "a, b = Split<axis = 1>(x)  n = Neg(a)  y = Concat<axis = 1>(n, b)"));
  CHECK_FALSE(matches(rotate_half,
                      "a, b = Split<axis = 1>(x)  c, d = Split<axis = 0>(x)  n = Neg(d)  y = "
                      "Concat<axis = 1>(n, a)"));

  const auto arg_max = [](const Match& match, Builder& build) {
    return build.op("ArgMax", {match["x"]}, {{"axis", -1}});
  };
  check_rewrite(
      [&](Model& model) {
        return replace_pattern(model, "TopK<k = 1, axis = -1, largest = 1>(x, ...)[1]", arg_max);
      },
      "g (float[N,5] x) => (int64[N,1] y) <int64[1] k = {1}> { v, y = TopK(x, k) }",
      "g (float[N,5] x) => (int64[N,1] y) { y = ArgMax<axis = -1>(x) }");
}

TEST_CASE("only a shared part of a pattern may have other readers") {
  const std::string body = "a = Sin(x)  b = Cos(a)  y = Neg(b)  other = Abs(a)";
  CHECK_FALSE(matches("Neg(Cos(Sin(x)))", body));
  CHECK(matches("Neg(Cos(shared Sin(x)))", body));
  CHECK(matches("Neg(shared Cos(Sin(x)))", body));
  CHECK(matches("Neg(shared)", body));
}

TEST_CASE("attention is one pattern, however it is scaled and masked") {
  const auto pattern = R"(
      scores = MatMul(q, Transpose<perm = [0, 1, 3, 2]>(k));
      MatMul(Cast?(Softmax<axis = -1>(Add?(Mul(scores, 0.5) | Div(scores, 2), mask))), v))";
  const auto fuse = [&](Model& model) {
    return replace_pattern(model, pattern, [](const Match& match, Builder& build) {
      std::vector inputs{match["q"], match["k"], match["v"]};
      if (match.has("mask")) inputs.push_back(match["mask"]);
      return build.op("Attention", inputs, {{"scale", 0.5}});
    });
  };
  const std::string head = R"(<ir_version: 11, opset_import: ["" : 23]>
    g (float[1,2,3,4] q, float[1,2,3,4] k, float[1,2,3,4] v, float[3,3] m) => (float[1,2,3,4] y) )";
  const std::string scores = "{ t = Transpose<perm = [0,1,3,2]>(k)  s = MatMul(q, t) ";
  check_rewrite(fuse,
                head + "<float c = {0.5}>" + scores +
                    "a = Mul(c, s)  b = Add(m, a)  p = Softmax(b)  y = MatMul(p, v) }",
                head + "{ y = Attention<scale = 0.5>(q, k, v, m) }");
  check_rewrite(
      fuse, head + "<float c = {2}>" + scores + "a = Div(s, c)  p = Softmax(a)  y = MatMul(p, v) }",
      head + "{ y = Attention<scale = 0.5>(q, k, v) }");
}

TEST_CASE("a root is tried again after a change as far back as its pattern reaches") {
  // Removing the dead-end reader of a0 comes last, and only then is the chain self-contained.
  constexpr int length = 12;
  std::string body = "a0 = Sin(x) ";
  std::string text = "Sin(x)";
  for (int i = 1; i <= length; ++i) {
    body += "a" + std::to_string(i) + " = Neg(a" + std::to_string(i - 1) + ") ";
    text.insert(0, "Neg(").append(")");
  }
  Model model =
      parse("g (float[2] x) => (float[2] y, float[2] z) {" + body + "y = Abs(a12)  z = Cos(a0) }");
  const Pattern chain("Abs(" + text + ")");
  const auto shorten = [&](const Node& root, Patch& patch) {
    const auto match = chain.match(root, patch.facts());
    return match ? patch.replace(root, patch.op("Relu", {(*match)["x"]})) : no_match;
  };
  const auto detach = [&](const Node& node, Patch& patch) {
    return patch.replace(node, patch.op("Tan", {model.graph().value("x")}));
  };
  const Report report = rewrite(
      model, {{"shorten", chain.roots(), shorten, chain.depth()}, {"detach", {"Cos"}, detach}});
  CHECK(report.counts.contains("shorten"));
}

TEST_CASE("a malformed pattern says what was expected") {
  CHECK_FAILS(Pattern("Cast?(x)"), invalid_argument, "an operator");
  CHECK_FAILS(Pattern("Sin(x) |"), invalid_argument, "a name, a number or an operator");
  CHECK_FAILS(Pattern("Softmax<axis>(x)"), invalid_argument, "'='");
  CHECK_FAILS(Pattern("Sin(x); Cos(x)"), invalid_argument, "NAME = ");
  CHECK_FAILS(Pattern("Split(x)[-1]"), invalid_argument, "a number");
  CHECK_FAILS(Pattern(std::string(100000, '(')), invalid_argument, "less nesting");
}

}  // namespace onnx_surgeon::test
