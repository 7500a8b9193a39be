#include "onnx_surgeon/reduce.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "onnx_surgeon/check.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/npy.h"
#include "onnx_surgeon/walk.h"
#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

using Operators = std::map<std::string, int>;

FailureTest has_operator(const std::string& op_type) {
  return
      [=](const Model& model, const NamedTensors&) { return op_counts(model).contains(op_type); };
}

/// Reduces, and requires every candidate to pass the checker and to run on its inputs.
Reduction reduce_soundly(const Model& model, const FailureTest& fails,
                         const ReduceOptions& options = {}) {
  const auto checked = [&](const Model& candidate, const NamedTensors& inputs) {
    INFO(to_text(candidate));
    CHECK_NOTHROW(check(candidate));
    CHECK_NOTHROW(run(candidate, inputs));
    return fails(candidate, inputs);
  };
  const std::string before = to_text(model);
  Reduction result = reduce(model, checked, options);
  CHECK(to_text(model) == before);
  CHECK(fails(result.model, result.inputs));
  return result;
}

Operators operators_left(const Reduction& result) {
  Operators counts = op_counts(result.model);
  counts.erase("Constant");
  return counts;
}

/// Sin, then `length` times Neg, then Cos, then as many Abs.
Model long_chain(int length) {
  std::string text = "g (float[4] x) => (float[4] y) { v0 = Sin(x)";
  for (int i = 1; i <= 2 * length + 1; ++i) {
    const std::string op_type = i <= length ? "Neg" : i == length + 1 ? "Cos" : "Abs";
    text += " v" + std::to_string(i) + " = " + op_type + "(v" + std::to_string(i - 1) + ")";
  }
  return parse(text + " y = Exp(v" + std::to_string(2 * length + 1) + ") }");
}

constexpr auto branching = R"(
  g (float[N,4] x, float[N,4] other) => (float[N,2,2] y, float[N,4] side)
  <float[4] w = {1, 2, 3, 4}, int64[1] zero = {0}, int64[2] rest = {2, 2}> {
    scaled = Mul(x, w)
    side = Tanh(other)
    sum = Add(scaled, side)
    sizes = Shape(sum)
    batch = Gather(sizes, zero)
    target = Concat<axis = 0>(batch, rest)
    folded = Reshape(sum, target)
    y = Softmax(folded)
  })";

constexpr auto looping = R"(
  g (float[2] x) => (float[2] y) <float limit = {100}, bool yes = {1}, float one = {1}> {
    start = Abs(x)
    count = Sub(one, one)
    y, last = Loop("", yes, start, count) <body = b (int64 i, bool go, float[2] v, float n)
        => (bool more, float[2] next, float later) {
      a = Sin(v)
      c = Cos(a)
      next = Exp(c)
      later = Add(n, one)
      more = Less(n, limit)
    }>
  })";

}  // namespace

TEST_CASE("reduce finds one node of hundreds in few runs") {
  const Reduction result = reduce_soundly(long_chain(200), has_operator("Cos"));
  CHECK(operators_left(result) == Operators{{"Cos", 1}});
  CHECK(result.nodes == 1);
  CHECK(result.runs <= 22);
  CHECK(result.warnings.empty());
}

TEST_CASE("reduce bypasses what lies between two nodes that must be joined") {
  const Reduction result = reduce_soundly(long_chain(50), [](const Model& model, const auto&) {
    const std::vector<Node> nodes = upstream_of(model.graph().outputs());
    return std::ranges::any_of(nodes, [](const Node& node) {
      return node.is("Cos") && std::ranges::any_of(upstream_of({node.input(0)}),
                                                   [](const Node& each) { return each.is("Sin"); });
    });
  });
  CHECK(operators_left(result) == Operators{{"Cos", 1}, {"Sin", 1}});
  CHECK(result.runs <= 50);
}

TEST_CASE("reduce feeds a cut with its real values, and a shape as a constant") {
  const Model model = parse(branching);
  const NamedTensors given{{"x", Tensor::of<float>({1, 4}, {1, 1, 1, -1})},
                           {"other", Tensor::of<float>({1, 4}, {0, 0, 0, 0})}};
  const Tensor sum = Tensor::of<float>({1, 4}, {1, 2, 3, -4});
  const Reduction result =
      reduce_soundly(model, has_operator("Reshape"), {.samples = {.inputs = given}});
  CHECK(result.inputs == NamedTensors{{"sum", sum}});
  CHECK(result.model.graph().input("sum").type() == sum.type());
  CHECK(result.model.graph().initializers().size() == 1);
  CHECK(result.model.graph().value("target").constant()->to_ints() == Ints{1, 2, 2});

  const Reduction fixed = reduce_soundly(model, has_operator("Reshape"),
                                         {.samples = {.inputs = given}, .constants = true});
  CHECK(fixed.model.graph().inputs().empty());
  CHECK(fixed.model.graph().value("sum").constant() == sum);
}

TEST_CASE("reduce keeps sizes open where the failure needs that") {
  const Reduction result = reduce_soundly(parse(branching), [](const Model& model, const auto&) {
    return op_counts(model).contains("Add") && !model.graph().inputs().empty() &&
           !model.graph().inputs().front().type().sizes();
  });
  CHECK(operators_left(result) == Operators{{"Add", 1}});
  CHECK(to_string(result.model.graph().input("scaled").type()) == "float32[N,4]");
}

TEST_CASE("reduce turns to constants for a test that feeds values of its own") {
  const Model model = parse(R"(
    g (float[2] x) => (float[2] y) <float far = {1000}> {
      a = Abs(x)  b = Sub(a, far)  c = Sqrt(b)  y = Neg(c) })");
  const Reduction result = reduce_soundly(model, [](const Model& candidate, const auto&) {
    NamedTensors large;
    for (const Value& input : candidate.graph().inputs()) {
      const Ints sizes = *input.type().sizes();
      const std::vector<float> numbers(sizes.back(), input.name() == "x" ? 1.0F : 1e6F);
      large.emplace_back(input.name(), Tensor::of(sizes, numbers));
    }
    return op_counts(candidate).contains("Sqrt") &&
           std::isnan(run(candidate, large).front().second.to_doubles().front());
  });
  CHECK(operators_left(result) == Operators{{"Sqrt", 1}});
  CHECK(result.inputs.empty());
}

TEST_CASE("reduce takes a node out of a branch, a loop, a scan and a function") {
  for (const char* text : {looping, R"(
    g (float[2] x, bool which) => (float[2] y) {
      a = Abs(x)
      y = If(which) <then_branch = t () => (float[2] p) { p = Neg(a) },
                     else_branch = e () => (float[2] q) { s = Sin(a)  c = Cos(s)  q = Exp(c) }> })",
                           R"(
    g (float[2] x, float[3,2] rows) => (float[2] y, float[3,2] all) {
      y, all = Scan<num_scan_inputs = 1, body = b (float[2] s, float[2] r) => (float[2] n, float[2] o) {
        n = Add(s, r)  o = Cos(n) }>(x, rows) })",
                           R"(
    <ir_version: 8, opset_import: ["" : 17, "mine" : 1]>
    g (float[2] x) => (float[2] y) { a = mine.G(x)  y = mine.F(a) }
    <domain: "mine", opset_import: ["" : 17]> F (a) => (b) { s = Sin(a)  c = Cos(s)  b = Exp(c) }
    <domain: "mine", opset_import: ["" : 17]> G (a) => (b) { b = Neg(a) })"}) {
    INFO(text);
    const Reduction result = reduce_soundly(parse(text), has_operator("Cos"));
    CHECK(operators_left(result) == Operators{{"Cos", 1}});
    CHECK(result.model.functions().empty());
    CHECK(result.model.opsets().size() == 1);
  }
}

TEST_CASE("reduce shrinks the body of a loop that must stay, and keeps what ends it") {
  const Reduction result = reduce_soundly(parse(looping), [](const Model& model, const auto&) {
    return op_counts(model).contains("Loop") && op_counts(model).contains("Exp");
  });
  CHECK(operators_left(result) == Operators{{"Add", 1}, {"Exp", 1}, {"Less", 1}, {"Loop", 1}});
}

TEST_CASE("reduce keeps the producer of a sequence with its reader") {
  const Model model = parse(R"(
    g (float[2] x) => (float[4] y) {
      a = Neg(x)  list = SequenceConstruct(a, x)  b = ConcatFromSequence<axis = 0>(list)  y = Abs(b) })");
  CHECK(operators_left(reduce_soundly(model, has_operator("ConcatFromSequence"))) ==
        Operators{{"ConcatFromSequence", 1}, {"SequenceConstruct", 1}});
}

TEST_CASE("reduce works where ONNX Runtime cannot run the model") {
  const Model model = parse(R"(
    <ir_version: 8, opset_import: ["" : 17, "vendor" : 1]>
    g (float[2] x) => (float[2] y) <float[2] e> {
      a = Abs(x)  b = Neg(a)  c = vendor.Secret(b)  d = Exp(c)  e = Sin(d)  f = Cos(e)  y = Abs(f) })");
  const auto valid = [](const std::string& op_type) {
    return [=](const Model& candidate, const NamedTensors& inputs) {
      CHECK_NOTHROW(check(candidate));
      return has_operator(op_type)(candidate, inputs);
    };
  };
  const Reduction before = reduce(model, valid("Secret"));
  CHECK(before.nodes == 1);
  CHECK(before.warnings.empty());
  CHECK(before.inputs.at(0).second.to_doubles().at(0) <= 0);

  const Reduction after = reduce(model, valid("Cos"));
  CHECK(after.nodes == 1);
  CHECK(after.warnings.at(0).find("made up") != std::string::npos);

  const Reduction unrun = reduce(long_chain(3), valid("Cos"), {.run = false});
  CHECK(unrun.nodes == 1);
  CHECK(unrun.warnings.size() == 1);
}

TEST_CASE("reduce refuses a test that tells nothing apart") {
  const Model model = long_chain(2);
  for (const bool answer : {false, true}) {
    const Error error = error_of([&] { reduce(model, [=](auto&&...) { return answer; }); });
    CHECK(error.code() == ErrorCode::unsupported);
  }
  const Model wrapped = parse("g (float[2] x) => (float[2] y) { a = Identity(x)  y = Neg(a) }");
  CHECK(reduce(wrapped, has_operator("Identity")).nodes == 1);
  CHECK(error_of([&] {
          reduce(model, has_operator("Cos"), {.samples = {.shapes = {{"z", {1}}}}});
        }).code() == ErrorCode::not_found);
}

TEST_CASE("an .npz archive reads back as it was written") {
  const TempDir dir;
  const NamedTensors arrays{{"a/b:0", Tensor::of<float>({1, 2}, {1, 2})},
                            {"none", Tensor::of(Ints())},
                            {"words", Tensor::of_strings({1}, {"é"})}};
  save_npz(arrays, dir / "a.npz");
  CHECK(load_npz(dir / "a.npz") == arrays);
  save_npz({}, dir / "a.npz");
  CHECK(load_npz(dir / "a.npz").empty());
}

}  // namespace onnx_surgeon::test
