// merge and inline.

#include "onnx_surgeon/passes/merge.h"

#include "helpers.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/passes/inline.h"

namespace onnx_surgeon::test {
namespace {

TEST_CASE("merge joins models whose names and opsets clash") {
  Model model = parse(R"(g (float[N,2,2] x) => (float[N,2,2] y) <float w = {2}> {
                           t = Mul(x, w) y = Softmax<axis = 1>(t) })",
                      11);
  const TempDir folder;
  save(parse(R"(g (float[B,2,2] x) => (float[B,2,2] y) <float w = {3}> {
                  t = Mul(x, w) y = Softmax<axis = 1>(t) })",
             13),
       folder / "other.onnx");
  merge(model, {.file = folder / "other.onnx", .connect = {"y=x"}});
  CHECK(type_of(model, "y") == "float32[N,2,2]");
  check_same_results(parse(R"(
    g (float[N,2,2] x) => (float[N,2,2] y) <float a = {2}, float b = {3}, int64[3] s = {-1,2,2}> {
      t = Mul(x, a) f = Flatten(t) p = Softmax(f) r = Reshape(p, s)
      u = Mul(r, b) y = Softmax<axis = 1>(u)
    })"),
                     model);
}

TEST_CASE("merge keeps what is not connected, and parts symbols that only look alike") {
  Model model = parse("g (float[N] x) => (float[N] a, float[N] b) { a = Neg(x) b = Abs(x) }");
  model.set_metadata({.properties = {{"author", "one"}}});
  Model other =
      parse("g (float[M] a, double[N] x) => (float[M] c, double[N] b) { c = Exp(a) b = Sin(x) }");
  other.set_metadata({.properties = {{"author", "two"}, {"labels", "cat"}}});
  const Report report = merge(model, other);
  check(model);
  REQUIRE(model.graph().inputs().size() == 2);
  CHECK(to_string(model.graph().inputs()[1].type()) == "float64[N_2]");
  CHECK(model.graph().outputs().size() == 3);
  CHECK(type_of(model, "c") == "float32[N]");
  CHECK(model.metadata().find("author") == "one");
  CHECK(model.metadata().find("labels") == "cat");
  check_mentions(all_of(report.warnings), "both models have 'x'");
}

TEST_CASE("merge keeps two functions of one name apart") {
  const auto calling = [](const std::string& op) {
    return parse(R"(<ir_version: 8, opset_import: ["" : 17, "local" : 1]>
      g (float[N] x) => (float[N] y) { y = local.F(x) }
      <domain: "local", opset_import: ["" : 17]> F (a) => (b) { b = )" +
                 op + "(a) }");
  };
  Model model = calling("Neg");
  merge(model, calling("Exp"), {.connect = {"y=x"}});
  check_same_results(parse("g (float[N] x) => (float[N] y) { n = Neg(x) y = Exp(n) }"), model);
}

TEST_CASE("merge refuses a connection that does not fit") {
  const auto refuses = [](const std::string& link, ErrorCode code, std::string_view words) {
    const Model other = parse("g (float[3] features) => (float[3] z) { z = Neg(features) }", 18);
    check_refused(
        parse("g (float[2] x) => (float[2] logits) { logits = Neg(x) }"),
        [&](Model& m) { return merge(m, other, {.connect = {link}}); }, code, words);
  };
  refuses("logits=features", ErrorCode::shape_mismatch, "float32[3]");
  refuses("logit=features", ErrorCode::not_found, "'logits'");
  refuses("logits=feature", ErrorCode::not_found, "'features'");
  refuses("logits", ErrorCode::invalid_argument, "expected NAME=VALUE");
}

Model nested_functions() {
  return parse(R"(
    <ir_version: 10, opset_import: ["" : 17, "local" : 1]>
    g (float[N,2] x, bool c) => (float[N,2] y) {
      t = local.Twice<slope = 0.3>(x)
      y = If(c) <then_branch = a () => (float[N,2] p) { p = local.Leak(t) },
                 else_branch = b () => (float[N,2] q) { q = local.Twice<slope = 0.7>(t) }>
    }
    <domain: "local", opset_import: ["" : 17]>
    Leak <alpha: float = 0.5> (v) => (r) { t = Sin(v) n = Neg(t) r = LeakyRelu<alpha: float = @alpha>(n) }
    <domain: "local", opset_import: ["" : 17, "local" : 1]>
    Twice <slope> (v) => (r) { t = local.Leak<alpha: float = @slope>(v) r = local.Leak(t) })");
}

TEST_CASE("inline opens nested calls, in subgraphs too, with their attributes") {
  Model model = nested_functions();
  inline_functions(model);
  CHECK(model.functions().empty());
  CHECK(model.opset("local") == 0);
  CHECK(op_counts(model).at("LeakyRelu") == 5);
  CHECK(model.graph().value("t").producer_if("LeakyRelu"));
  check_same_results(nested_functions(), model);
  CHECK(inline_functions(model).changes == 0);
}

TEST_CASE("inline can keep a function") {
  Model model = nested_functions();
  inline_functions(model, {.keep = {"Le*"}});
  REQUIRE(model.functions().size() == 1);
  CHECK(model.functions()[0]->name() == "Leak");
  check_same_results(nested_functions(), model);
  check_refused(
      nested_functions(), [](Model& m) { return inline_functions(m, {.keep = {"Leek"}}); },
      ErrorCode::not_found, "'Leak'");
}

TEST_CASE("inline converts a body that is written in another opset") {
  Model model = parse(R"(<ir_version: 8, opset_import: ["" : 18, "local" : 1]>
    g (float[N,2] x) => (float[N,1] y) { y = local.F(x) }
    <domain: "local", opset_import: ["" : 11]> F (a) => (b) { b = ReduceMean<axes = [1]>(a) })");
  inline_functions(model);
  check_same_results(parse("g (float[N,2] x) => (float[N,1] y) { y = ReduceMean<axes = [1]>(x) }"),
                     model);
}

}  // namespace
}  // namespace onnx_surgeon::test
