// The rewrite driver, patterns, the registry, and the passes that are part of the core.

#include <algorithm>
#include <stdexcept>

#include "helpers.h"
#include "onnx_surgeon/passes/cleanup.h"
#include "onnx_surgeon/passes/infer_shapes.h"
#include "onnx_surgeon/passes/toposort.h"
#include "onnx_surgeon/pattern.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/rewrite.h"

namespace onnx_surgeon::test {
namespace {

Rule swap_rule(const std::string& from, const std::string& to) {
  return {from + "-to-" + to, {from}, [to](const Node& node, Patch& patch) {
            return patch.replace(node, patch.op(to, node.inputs()));
          }};
}

Rule double_negation() {
  return {"double-negation", {"Neg"}, [](const Node& node, Patch& patch) {
            const auto match = Pattern("Neg(Neg(x))").match(node, patch.facts());
            return match ? patch.replace(node, (*match)["x"]) : no_match;
          }};
}

bool mentions(const Report& report, std::string_view words) {
  return std::ranges::any_of(
      report.notes, [&](const std::string& note) { return note.find(words) != std::string::npos; });
}

constexpr const char* two_steps =
    "g (float[2] x) => (float[2] y) { [one] a = Neg(x)  [two] y = Relu(a) }";

TEST_CASE("a replacement takes over names, and is itself rewritten") {
  Model model = parse(two_steps);
  const Report report =
      rewrite(model, {swap_rule("Abs", "Exp"), swap_rule("Neg", "Abs"), swap_rule("Relu", "Sin")});
  CHECK(report.changes == 3);
  CHECK(to_bytes(model) ==
        to_bytes(parse("g (float[2] x) => (float[2] y) { [one] a = Exp(x)  [two] y = Sin(a) }")));
}

TEST_CASE("rules enter subgraphs, unless told not to") {
  const char* before = R"(g (float[2] x, bool c) => (float[2] y) { a = Neg(x)
    y = If(c) <then_branch = t () => (float[2] p) { b = Neg(a)  p = Relu(b) },
               else_branch = e () => (float[2] q) { d = Neg(x)  q = Neg(d) }> })";
  check_unchanged(
      [](Model& model) { return rewrite(model, {double_negation()}, {.subgraphs = false}); },
      before);
  check_rewrite([](Model& model) { return rewrite(model, {double_negation()}); }, before,
                R"(g (float[2] x, bool c) => (float[2] y) {
    y = If(c) <then_branch = t () => (float[2] p) { p = Relu(x) },
               else_branch = e () => (float[2] q) { q = Identity(x) }> })");
}

TEST_CASE("what a rule did before it declined is undone") {
  Model model = parse(two_steps);
  const std::string before = to_bytes(model);
  const Rule hesitant{"hesitant", {"Relu"}, [](const Node& node, Patch& patch) {
                        node.set_input(0,
                                       patch.op("Add", {node.input(0), patch.constant(ramp(2))}));
                        return decline("second thoughts");
                      }};
  CHECK(rewrite(model, {hesitant}).notes.empty());
  const Report report = rewrite(model, {hesitant}, {.explain = true});
  CHECK(report.changes == 0);
  CHECK(mentions(report, "'two' (Relu) stays: second thoughts (hesitant)"));
  CHECK(to_bytes(model) == before);
}

TEST_CASE("a failed rewrite names its rules and leaves the model as it was") {
  Model model = parse(two_steps);
  const std::string before = to_bytes(model);
  const auto then = [&](const std::function<Outcome(const Node&, Patch&)>& apply) {
    return rewrite(model, {swap_rule("Neg", "Abs"), {"faulty", {"Relu"}, apply}});
  };
  const auto no_outputs = [](const Node& node, Patch& patch) {
    return patch.replace(node, std::vector<Value>());
  };
  CHECK_FAILS(then(no_outputs), invalid_edit, "rule faulty: node 'two'");
  CHECK_THROWS_AS(then([](const Node&, Patch&) -> Outcome { throw std::logic_error("bug"); }),
                  std::logic_error);
  const std::vector rules{swap_rule("Neg", "Abs"), swap_rule("Relu", "Exp"),
                          swap_rule("Exp", "Relu")};
  CHECK_FAILS(rewrite(model, rules), limit_exceeded, "cycle: 'Exp-to-Relu', 'Relu-to-Exp'");
  CHECK(to_bytes(model) == before);
}

TEST_CASE("patterns match by structure") {
  struct Case {
    const char* pattern;
    const char* nodes;
    bool matches;
  };
  const char* swish = "Mul(p, gate = Sigmoid(p))";
  for (const Case& each :
       std::vector<Case>{{swish, "s = Sigmoid(x)  y = Mul(x, s)", true},
                         {swish, "s = Sigmoid(x)  y = Mul(s, x)", true},
                         {swish, "s = Sigmoid(z)  y = Mul(s, x)", false},
                         {swish, "s = Sigmoid(x)  y = Mul(s, x)  other = Neg(s)", false},
                         {swish, "s = custom.Sigmoid(x)  y = Mul(s, x)", false},
                         {"Sub(p, Neg(p))", "s = Neg(x)  y = Sub(s, x)", false},
                         {"Sub(Add(q, p), p)", "s = Add(x, z)  y = Sub(s, x)", true},
                         {"Mul(p, 0.1)", "y = Mul(tenth, x)", true},
                         {"Mul(p, 0.1001)", "y = Mul(x, tenth)", false},
                         {"Mul(p, 0.1)", "y = Mul(x, deep)", false},
                         {"Clip(p)", "y = Clip(x, tenth)", false},
                         {"Clip(p, ...)", "y = Clip(x, tenth)", true},
                         {"Clip(p, low, high)", "y = Clip(x, , tenth)", false}}) {
    INFO(each.pattern << " on " << each.nodes);
    const Model model = parse(
        std::string(
            "g (float[2] x, float[2] z) => (y) <float tenth = {0.1}, float[1,1] deep = {0.1}> {") +
        each.nodes + "}");
    const auto match = Pattern(each.pattern).match(producer_of(model, "y"), Inference(model));
    CHECK(match.has_value() == each.matches);
    if (!match) continue;
    CHECK((*match)["p"].name() == "x");
    CHECK_FAILS((*match)["absent"], not_found, "'absent'");
    if (each.pattern == swish) CHECK(match->node("gate").is("Sigmoid"));
  }
  for (const char* malformed : {"", "x", "Add(x", "Add(x,)", "Add(x) y", "Add(..., x)", "a = b"}) {
    CHECK_FAILS(Pattern(malformed), invalid_argument, "expected");
  }
}

struct ProbeOptions {
  std::string label{};
  int count = 3;
  float rate = 0.5F;
  bool fail = false;
  Ints axes{};
};

Report probe(Model& model, const ProbeOptions& options) {
  model.graph().rename(options.label);
  if (options.fail) throw Error(ErrorCode::unsupported, "as asked");
  return {.notes = {std::to_string(options.count), std::to_string(options.rate),
                    to_string(options.axes)}};
}

TEST_CASE("the registry reads options, and names the one that is wrong") {
  Registry passes;
  passes.add_pass("probe", "", probe)
      .argument("label", &ProbeOptions::label, "")
      .option("count", &ProbeOptions::count, "")
      .alias("n")
      .option("rate", &ProbeOptions::rate, "")
      .option("fail", &ProbeOptions::fail, "")
      .option("axis", &ProbeOptions::axes, "");
  Model model;
  const auto run_with = [&](Settings settings) {
    settings.emplace_back("label", "probed");
    return passes.configure("probe", settings)(model).notes;
  };
  CHECK_FAILS(run_with({{"fail", ""}}), unsupported, "as asked");
  CHECK(model.graph().name() == "main");
  using Words = std::vector<std::string>;
  CHECK(run_with({}) == Words{"3", "0.500000", "[]"});
  CHECK(run_with({{"n", "+7"}, {"rate", "1e1"}, {"fail", "No"}, {"axis", "1,-2"}, {"axis", "3"}}) ==
        Words{"7", "10.000000", "[1,-2,3]"});
  CHECK(passes.pass("probe").find_option("n")->default_value == "3");

  CHECK_FAILS(run_with({{"cuont", "1"}}), invalid_argument, "did you mean '--count'");
  CHECK_FAILS(run_with({{"count", "1.5"}}), invalid_argument, "--count: '1.5' is not a whole");
  CHECK_FAILS(run_with({{"count", "3000000000"}}), invalid_argument, "out of range");
  CHECK_FAILS(run_with({{"count", "1"}, {"n", "2"}}), invalid_argument,
              "--count: it is given twice");
  CHECK_FAILS(run_with({{"rate", "0,5"}}), invalid_argument, "decimal point");
  CHECK_FAILS(run_with({{"rate", "nan"}}), invalid_argument, "--rate");
  CHECK_FAILS(run_with({{"fail", "maybe"}}), invalid_argument, "neither true nor false");
  CHECK_FAILS(run_with({{"axis", "1,"}}), invalid_argument, "--axis");
  CHECK_FAILS(passes.configure("probe", {}), invalid_argument, "probe=<label>");
  CHECK_FAILS(passes.configure("prboe", {}), invalid_argument, "did you mean 'probe'");
  CHECK_FAILS(passes.add_pass("probe", "", probe), plugin, "already");
}

TEST_CASE("cleanup works through subgraphs and functions, and keeps inputs unless asked") {
  const Model original = parse(R"(<ir_version: 8, opset_import: ["" : 17, "local" : 1]>
    g (float[2] x, bool c, float[2] spare, float[1] fallback = {0}) => (float[2] y)
      <float[2] live = {1, 2}, float[2] dead = {3, 4}> {
      a = local.used(x)  b = local.unused(spare)
      y = If(c) <then_branch = t () => (float[2] p) { p = Add(a, live)  r = Add(b, dead) },
                 else_branch = e () => (float[2] q) { q = Relu(x) }> }
    <domain: "local", opset_import: ["" : 17]> used (i) => (o) { o = Neg(i)  d = Exp(i) }
    <domain: "local", opset_import: ["" : 17]> unused (i) => (o) { o = Sin(i) })");
  Model model = original.clone();
  CHECK(mentions(cleanup(model), "'spare' is unused"));
  CHECK(op_counts(model) ==
        std::map<std::string, int>{{"Add", 1}, {"If", 1}, {"Neg", 1}, {"Relu", 1}, {"used", 1}});
  CHECK(names_of(model.graph().inputs()) == "x c spare fallback");
  CHECK_FALSE(model.graph().find_value("dead"));
  check_same_results(original, model);
  CHECK(cleanup(model).changes == 0);

  CHECK(cleanup(model, {.drop_unused_inputs = true}).changes == 2);
  CHECK(names_of(model.graph().inputs()) == "x c");
  CHECK(names_of(model.graph().initializers()) == "live");
}

TEST_CASE("toposort is stable, counts what subgraphs read, and names a cycle") {
  Model model = parse(R"(g (float[2] x, bool c) => (float[2] y) {
    first = Sin(x)
    y = If(c) <then_branch = t () => (float[2] p) { p = Abs(r)  r = Neg(late) },
               else_branch = e () => (float[2] q) { q = Relu(x) }>
    second = Cos(x)  late = Exp(x)  third = Tan(x) })");
  CHECK(toposort(model).changes == 2);
  CHECK(ops_of(model.graph()) == "Sin Cos Exp If Tan");
  CHECK(toposort(model).changes == 0);
  check(model);

  Model cyclic = parse(R"(g (float[2] x) => (float[2] y) {
    [after] y = Neg(a)  [ping] a = Add(x, b)  [pong] b = Relu(x) })");
  cyclic.graph().node("pong").set_input(0, cyclic.graph().value("a"));
  CHECK_FAILS(toposort(cyclic), invalid_model, "'ping' (Add) -> node 'pong'");
  CHECK(error_of([&] { toposort(cyclic); }).message().find("after") == std::string::npos);
}

TEST_CASE("infer-shapes fills gaps, corrects wrong shapes and keeps what it cannot judge") {
  Model model =
      parse(R"(g (float[n,3] x) => (float[1,4] y, int64[2,count] found, float[rows,?] named)
    <float[7] b> { a = Relu(x)  b = Transpose(a)  y = Neg(a)  found = NonZero(a)  named = Abs(a) })");
  CHECK(mentions(infer_shapes(model), "output 'y': float32[1,4] is now float32[n,3]"));
  const Model saved = from_bytes(to_bytes(model));
  const auto declared = [&](const char* name) {
    return to_string(saved.graph().value(name).type());
  };
  CHECK(declared("a") == "float32[n,3]");
  CHECK(declared("b") == "float32[3,n]");
  CHECK(declared("found") == "int64[2,count]");
  CHECK(declared("named") == "float32[rows,3]");
  CHECK(infer_shapes(model).changes == 0);

  Model misfit = parse("g (float[2] x, float[3] z) => (y) { a = Relu(x)  [sum] y = Add(a, z) }");
  CHECK_FAILS(infer_shapes(misfit), shape_mismatch, "node 'sum'");
  CHECK_FALSE(misfit.graph().value("a").type().is_known());
}

TEST_CASE("nothing recurses along a chain of 100,000 nodes") {
  Model built;
  Graph& graph = built.graph();
  Value value = graph.add_input("x", {DataType::float32, {"n"}});
  // Backwards, so that every node has to move.
  for (int i = 0; i < 100'000; ++i) value = Builder::at_start(graph).op("Neg", {value});
  graph.add_output(value);
  CHECK(to_string(Inference(built).type(value)) == "float32[n]");
  CHECK(toposort(built).changes == 1);

  Model model = from_bytes(to_bytes(built)).clone();
  CHECK(infer_shapes(model).changes == 99'999);
  rewrite(model, {double_negation()});
  CHECK(ops_of(model.graph()) == "Identity");
  graph.set_outputs({graph.input("x")});
  CHECK(cleanup(built).changes == 100'000);
}

}  // namespace
}  // namespace onnx_surgeon::test
