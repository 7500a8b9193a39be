#include <algorithm>

#include "shell.h"

namespace onnx_surgeon::test {

TEST_CASE("inspect sums a model up") {
  const Shell shell;
  shell.expect(0, "onnx-surgeon inspect in.onnx",
               {"ai.onnx 17", "x      float32[N,2]", "5 nodes", "Softmax  1", "8 B, 1 tensor"});
  shell.expect(
      0, "onnx-surgeon inspect --json < in.onnx | tr -d ' \n'",
      {R"({"dtype":"float32","name":"x","shape":["N",2],)", R"("Softmax":1)", R"("node_count":5)"});
}

TEST_CASE("inspect gives the cost of a run, and the values of small constants") {
  const Shell shell;
  shell.add_model("dense.onnx", R"(
    g (float[N,L,100] x, float[100,50] w) => (float[N,L,50] y) { y = MatMul(x, w) })");
  shell.expect(0, "onnx-surgeon inspect dense.onnx",
               {"float32[1,L,100]", "1 node not counted: open sizes", "--dim"});
  shell.expect(0, "onnx-surgeon inspect dense.onnx --dim L=3", {"multiply-adds     15 k"});
  shell.expect(0, "onnx-surgeon inspect dense.onnx --shape x=2x3x100 --json",
               {R"("multiply_adds": 30000)", R"("peak_activation_bytes": 23600)"});
  shell.expect(1, "onnx-surgeon inspect dense.onnx --dim M=3", {"'M'"});
  shell.expect(2, "onnx-surgeon inspect dense.onnx --dim L=3 --nodes");
  shell.expect(0, "onnx-surgeon inspect in.onnx --nodes", {"Mul(x, w {1,2})"});
  shell.expect(0, "onnx-surgeon inspect in.onnx --nodes --json | tr -d ' \n'",
               {R"("constants":{"w":[1.0,2.0]})"});
}

TEST_CASE("inspect chooses nodes by operator, name and neighbourhood") {
  const Shell shell;
  const auto chosen = [&](const std::string& filters) {
    return shell.expect(0, "onnx-surgeon inspect in.onnx " + filters + " | sed 's/.*# //' | xargs")
        .out;
  };
  CHECK(chosen("--nodes") == "first second third fourth dead\n");
  CHECK(chosen("--op relu --op 'S*'") == "second third dead\n");
  CHECK(chosen("--name 'f*' --op Neg") == "fourth\n");
  CHECK(chosen("--name b") == "second third\n");
  CHECK(chosen("--around b --depth 1") == "second third\n");
  CHECK(chosen("--around first") == "first second third\n");
  shell.expect(0, "onnx-surgeon inspect in.onnx --op Softmax",
               {"c: float32[N,2] = Softmax(b, axis=1)"});
  shell.expect(0, "onnx-surgeon inspect in.onnx --op Softmax --json", {R"("axis": 1)"});
  const std::string dot =
      shell.expect(0, "onnx-surgeon inspect in.onnx --name b --dot", {"digraph"}).out;
  CHECK(std::ranges::count(dot, '>') == 3);
  shell.expect(1, "onnx-surgeon inspect in.onnx --around secnod", {"'second'"});
  shell.expect(1, "onnx-surgeon inspect in.onnx --op Softmx", {"'Softmax'"});
}

TEST_CASE("names from a model stay text") {
  const Shell shell;
  const Model model = load(shell / "in.onnx");
  model.graph().input("x").rename("\"&lt;\\\n\x1b[2J\xff");
  save(model, shell / "odd.onnx");
  for (const std::string command :
       {"inspect", "inspect --nodes", "inspect --json", "inspect --dot"}) {
    const std::string out = shell.expect(0, "onnx-surgeon " + command + " odd.onnx").out;
    CHECK(out.find_first_of("\x1b\xff") == std::string::npos);
  }
  shell.expect(0, "onnx-surgeon inspect --json odd.onnx", {R"("\"&lt;\\\n\u001b[2J\ufffd")"});
  shell.expect(0, "onnx-surgeon inspect --dot odd.onnx", {R"(label="\"&amp;lt;\\)"});
  CHECK(shell.expect(1, "onnx-surgeon diff in.onnx odd.onnx").out.find('\x1b') ==
        std::string::npos);
}

TEST_CASE("check passes a valid model, and names the cure for an unsorted one") {
  const Shell shell;
  shell.expect(0, "onnx-surgeon check in.onnx", {"valid"});
  shell.add_model("bad.onnx", "g (float[1] x) => (float[1] y) { y = Neg(a)  a = Abs(x) }");
  shell.expect(1, "onnx-surgeon check bad.onnx", {"bad.onnx", "toposort"});
}

TEST_CASE("diff lists what changed, and exits as diff does") {
  const Shell shell;
  CHECK(shell.expect(0, "onnx-surgeon diff in.onnx in.onnx").out.empty());
  shell.expect(2, "onnx-surgeon diff in.onnx absent.onnx", {"absent.onnx"});
  shell.add_model("new.onnx", R"(
    g (float[1,2] x) => (float[N,2] y) <float[2] w = {1, 2.5}> {
      [first] a = Mul(x, w)
      [second] b = Abs(a)
      [third] c = Softmax<axis = 0>(b)
      [fourth] y = Neg(c)
      e = Cos(x)
    })");
  const std::string summary =
      "inputs     1 removed, 1 changed\n"
      "weights    1 changed\n"
      "nodes      1 removed, 1 added, 2 changed\n"
      "operators  Abs 0 -> 1\n"
      "           Cos 0 -> 1\n"
      "           Relu 1 -> 0\n"
      "           Sin 1 -> 0\n"
      "in all     5 -> 5 nodes, 8 B -> 8 B of weights\n";
  CHECK(shell.expect(1, "onnx-surgeon diff --stat in.onnx new.onnx").out == summary);
  CHECK(shell.expect(1, "onnx-surgeon diff in.onnx new.onnx").out ==
        "~ input 'x': float32[N,2] -> float32[1,2]\n"
        "- input 'spare': float32[1]\n"
        "~ weight 'w': 1 of 2 elements changed, by at most 0.5\n"
        "~ node 'b': Relu(a) -> Abs(a)\n"
        "~ node 'c': attribute 'axis': 1 -> 0\n"
        "- node 'd': Sin(x)\n"
        "+ node 'e': Cos(x)\n\n" +
            summary);
  shell.expect(1,
               "onnx-surgeon verify in.onnx new.onnx --shape x=1x2 --seed 3 --atol 0.01 --rtol 0",
               {"DIFFERS  y", "the first value that differs is 'a'"});
  shell.expect(0, "onnx-surgeon verify in.onnx in.onnx", {"y: identical"});
}

TEST_CASE("verify sets dimensions by name, and says little of many outputs") {
  const Shell shell;
  shell.expect(0, "onnx-surgeon verify in.onnx in.onnx --optimize", {"[1,2]", "also at  [2,2]"});
  shell.expect(0, "onnx-surgeon verify in.onnx in.onnx --dim N=7", {"x: float32[7,2]"});
  shell.expect(1, "onnx-surgeon verify in.onnx in.onnx --dim n=7", {"no input has a dimension"});
  shell.expect(2, "onnx-surgeon verify in.onnx in.onnx --dim N=", {"write batch=4"});
  const auto many = [](const std::string& last) {
    return "g (float[4] x) => (float[4] a, float[4] b, float[4] c, float[4] d, float[4] e, "
           "float[4] f) { a = Neg(x) b = Neg(x) c = Neg(x) d = Neg(x) e = Neg(x) f = " +
           last + "(x) }";
  };
  shell.add_model("a.onnx", many("Identity"));
  shell.add_model("b.onnx", many("Neg"));
  shell.expect(1, "onnx-surgeon verify a.onnx b.onnx",
               {"DIFFERS  f", "cosine -1.000000, top-1 0%", "agrees   and 2 more"});
}

TEST_CASE("run and verify name the value that overflows") {
  const Shell shell;
  const auto squared = [](const std::string& type) {
    return "g () => (float y) <float x = {300}> { h = Cast<to = " + type +
           ">(x)  square = Mul(h, h)  y = Cast<to = 1>(square) }";
  };
  shell.add_model("single.onnx", squared("1"));
  shell.add_model("half.onnx", squared("10"));
  const auto words = "value 'square' overflows float16: it reaches 9e+04";
  shell.expect(0, "onnx-surgeon run half.onnx", {"warning", words});
  shell.expect(1, "onnx-surgeon verify single.onnx half.onnx", {words, "peak-rtol 0.01"});
}

TEST_CASE("diff looks inside subgraphs") {
  const Shell shell;
  const auto branching = [](const std::string& op_type) {
    return "g (bool c, float[1] x) => (float[1] y) { y = If(c) <"
           "then_branch = t () => (float[1] p) { p = " +
           op_type +
           "(x) }, "
           "else_branch = e () => (float[1] q) { q = Neg(x) }> }";
  };
  shell.add_model("a.onnx", branching("Abs"));
  shell.add_model("b.onnx", branching("Exp"));
  shell.expect(0, "onnx-surgeon diff a.onnx a.onnx");
  shell.expect(1, "onnx-surgeon diff a.onnx b.onnx", {"'then_branch': node 'p': Abs(x) -> Exp(x)"});
  shell.expect(0, "onnx-surgeon inspect a.onnx --op Abs", {"then_branch:\n  p"});
}

}  // namespace onnx_surgeon::test
