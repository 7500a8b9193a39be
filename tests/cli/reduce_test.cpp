#include "shell.h"

namespace onnx_surgeon::test {
namespace {

// Each line gets a folder for temporary files whose name the shell would trip over, and `has OP
// FILE`, a command.
std::string reducing(const std::string& line) {
  return R"sh(export TMPDIR="$PWD/it's \$(a) {}"; mkdir -p "$TMPDIR"
    printf '#!/bin/sh\nonnx-surgeon inspect --nodes "$2" | grep "= $1("\n' > has; chmod +x has
    PATH=$PWD:$PATH; )sh" +
         line + R"sh(; status=$?; rmdir "$TMPDIR" || exit 99; exit $status)sh";
}

}  // namespace

TEST_CASE("reduce leaves the node at fault, and its inputs beside it") {
  const Shell shell;
  const std::string before = read_file(shell / "in.onnx");
  shell.expect(0,
               reducing("onnx-surgeon reduce in.onnx out.onnx --dim N=3 --check "
                        "'onnx-surgeon run {} --input {inputs} && ! has Softmax {}'"),
               {"the original fails: 5 nodes", "has 1 node and still fails", "out.inputs.npz"});
  CHECK(op_counts(load(shell / "out.onnx")) == std::map<std::string, int>{{"Softmax", 1}});
  CHECK(read_file(shell / "in.onnx") == before);
  shell.expect(0, "onnx-surgeon run out.onnx --input out.inputs.npz", {"float32[3,2]"});
}

TEST_CASE("reduce says what is wrong with a command, and writes nothing") {
  const Shell shell;
  const auto refused = [&](int status, const std::string& words, std::string_view message) {
    shell.expect(status, reducing("onnx-surgeon reduce in.onnx " + words), {message});
    CHECK_FALSE(std::filesystem::exists(shell / "out.onnx"));
  };
  refused(2, "out.onnx --check false", "no {}");
  refused(2, "./in.onnx --check 'false {}'", "overwritten");
  refused(2, "- --check 'false {}'", "must be a file");
  refused(2, "out.onnx --check 'false {}' --timeout 0", "above 0");
  refused(1, "out.onnx --check 'echo all is well {}'", "| all is well");
  refused(1, "out.onnx --check 'absent-program {}'", "cannot be found");
  refused(1, "out.onnx --check 'false {}'", "trivial model");
  refused(1, "out.onnx --check 'false {}' --expect Myelin", "without printing 'Myelin'");
}

TEST_CASE("reduce keeps to the failure that is expected") {
  const Shell shell;
  shell.expect(
      0,
      reducing(
          "onnx-surgeon reduce in.onnx out.onnx --expect Relu --check 'has Relu {} >&2; false'"));
  CHECK(op_counts(load(shell / "out.onnx")) == std::map<std::string, int>{{"Relu", 1}});
}

TEST_CASE("reduce takes a hang for the failure only if the original hangs") {
  const Shell shell;
  shell.add_model("two.onnx", "g (float[2] x) => (float[2] y) { a = Sin(x)  y = Cos(a) }");
  const std::string start = "onnx-surgeon reduce two.onnx out.onnx --timeout 3 --check ";
  shell.expect(0, reducing(start + "'has Sin {} && sleep 600; false'"), {"only a timeout counts"});
  CHECK(op_counts(load(shell / "out.onnx")) == std::map<std::string, int>{{"Sin", 1}});
  shell.expect(
      0,
      reducing(start +
               "'! has Cos {} || { has Sin {} || test -e once || { touch once; sleep 600; }; "
               "! has Sin {}; }'"),
      {"1 run timed out", "has 2 nodes"});
}

TEST_CASE("an interrupted reduce leaves the best model so far, and no process") {
  for (const auto& [signal, status] : {std::pair("INT", 130), std::pair("TERM", 143)}) {
    const Shell shell;
    // Once OUT has shrunk, the command starts a process group of its own and signals the program.
    write_file(shell / "check", std::string(R"(
      if test -e out.onnx && ! has Sin out.onnx; then
        timeout 600 sh -c 'echo $$ > pid; kill -)") +
                                    signal + R"( '$2'; exec sleep 600'
      fi
      ! has Relu "$1" || ! has Mul "$1")");
    shell.expect(status,
                 reducing("env --default-signal onnx-surgeon reduce in.onnx out.onnx --check 'sh "
                          "check {} $PPID'"),
                 {"interrupted", "still fails"});
    const auto left = op_counts(load(shell / "out.onnx"));
    CHECK((left.contains("Relu") && left.contains("Mul") && !left.contains("Sin")));
    shell.expect(0,
                 "while grep -qs sleep /proc/$(cat pid)/cmdline; do ((++n < 100)) || exit 1; sleep "
                 "0.1; done");
    shell.expect(0, "onnx-surgeon run out.onnx --input out.inputs.npz");
  }
}

TEST_CASE("reduce leaves one data file, and never touches another's") {
  const Shell shell;
  shell.add_model("two.onnx",
                  R"(g (float[300] x) => (float[300] y) <float[1] v = {0}, float[1] w = {0}> {
    a = Add(x, v)  b = Mul(a, w)  y = Neg(b) })");
  const Model model = load(shell / "two.onnx");
  model.graph().value("v").set_initializer(Tensor::of(std::vector<float>(300, 1)));
  model.graph().value("w").set_initializer(Tensor::of(std::vector<float>(300, 2)));
  // The weights of IN have the name that OUT would choose.
  save(model, shell / "out.onnx", {WeightStorage::external});
  shell.expect(0, "mv out.onnx big.onnx; cp out.onnx.data copy");
  shell.expect(0, reducing("onnx-surgeon reduce big.onnx out.onnx --check '! has Mul {}'"));
  shell.expect(0, "cmp out.onnx.data copy && test $(ls out.onnx.*data | wc -l) -le 2");
  CHECK(load(shell / "out.onnx").graph().value("w").constant() ==
        model.graph().value("w").constant());
}

}  // namespace onnx_surgeon::test
