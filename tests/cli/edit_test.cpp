#include "onnx_surgeon/version.h"
#include "shell.h"

namespace onnx_surgeon::test {

TEST_CASE("files, filters and recipes give the same model") {
  const Shell shell;
  shell.expect(0, "onnx-surgeon --pass cleanup --drop-unused-inputs in.onnx out.onnx",
               {"cleanup:"});
  const std::string expected = read_file(shell / "out.onnx");
  CHECK(load(shell / "out.onnx").graph().node_count() == 4);
  CHECK(load(shell / "out.onnx").graph().inputs().size() == 1);

  write_file(shell / "r.yaml", "passes: [cleanup: {drop-unused-inputs: true}]");
  for (const char* line :
       {"cat in.onnx | onnx-surgeon --pass cleanup --drop-unused-inputs",
        "onnx-surgeon --pass=cleanup --threads 1 --drop-unused-inputs=true in.onnx",
        "onnx-surgeon - - --pass cleanup -q --drop-unused-inputs < in.onnx",
        "cp in.onnx ./--odd && onnx-surgeon --pipeline r.yaml -- --odd"}) {
    CHECK(shell.expect(0, line).out == expected);
  }
  CHECK(shell.expect(0, "onnx-surgeon in.onnx").out == read_file(shell / "in.onnx"));
}

TEST_CASE("an option belongs to the pass before it") {
  const Shell shell;
  shell.expect(0, "onnx-surgeon --pass cleanup --drop-unused-inputs=false in.onnx out.onnx");
  CHECK(load(shell / "out.onnx").graph().inputs().size() == 2);
  shell.expect(0, "onnx-surgeon --pass rename --from x --to -1 --from=y --to=a=b in.onnx out.onnx");
  const Model renamed = load(shell / "out.onnx");
  CHECK(renamed.graph().inputs()[0].name() == "-1");
  CHECK(renamed.graph().outputs()[0].name() == "a=b");
  shell.expect(2, "onnx-surgeon --pass cleanup --pass toposort --drop-unused-inputs in.onnx o",
               {"toposort", "after --pass cleanup"});
  shell.expect(2, "onnx-surgeon --drop-unused-inputs --pass cleanup in.onnx o",
               {"follows no pass"});
}

TEST_CASE("wrong usage exits with 2 before the model is read") {
  const Shell shell;
  const auto refused = [&](const std::string& flags, std::string_view word) {
    shell.expect(2, "onnx-surgeon absent.onnx out.onnx " + flags, {"error:", word});
  };
  refused("--pass claenup", "'cleanup'");
  refused("--pass cleanup --drop-unused-input", "'--drop-unused-inputs'");
  refused("--pass cleanup=3", "no argument");
  refused("--pass cleanup --drop-unused-inputs=maybe", "maybe");
  refused("--pass", "needs a value");
  refused("--pass set-opset", "version");
  refused("--cleanup", "--pass cleanup");
  refused("--embed-data --external-data", "--embed-data");
  refused("--verify-atol 1", "--verify");
  refused("--threads many", "--threads");
  refused("third.onnx", "third.onnx");
  shell.expect(2, "onnx-surgeon absent.onnx out.engine", {"out.engine", "TensorRT"});
  shell.expect(2, "onnx-surgeon inspcet in.onnx", {"'inspect'"});
  shell.expect(2, "onnx-surgeon inspect --jsno in.onnx", {"'--json'"});
  shell.expect(2, "onnx-surgeon --external-data in.onnx", {"standard output"});
}

TEST_CASE("a failure exits with 1, names the file and the pass, and writes nothing") {
  const Shell shell;
  shell.expect(1, "onnx-surgeon absent.onnx out.onnx", {"absent.onnx"});
  shell.expect(1, "onnx-surgeon --pass rename --from spair --to z in.onnx out.onnx",
               {"error: in.onnx: rename: ", "\n  hint: ", "spare"});
  shell.expect(1, "onnx-surgeon --plugin ./absent.so in.onnx out.onnx", {"absent.so"});
  CHECK_FALSE(std::filesystem::exists(shell / "out.onnx"));
}

TEST_CASE("weights go where the flags say, and a failed write is an error, not a signal") {
  const Shell shell;
  Model model = parse("g (int64[1] i) => (float[1] y) <float[1] w = {0}> { y = Gather(w, i) }");
  model.graph().value("w").set_initializer(Tensor::of(std::vector<float>(500'000, 1)));
  save(model, shell / "big.onnx");
  shell.expect(0, "onnx-surgeon --external-data big.onnx a.onnx && test -s a.onnx.data");
  shell.expect(0, "onnx-surgeon --keep-external-data a.onnx b.onnx && test ! -e b.onnx.data");
  CHECK(std::filesystem::file_size(shell / "b.onnx") < 1000);
  shell.expect(0, "onnx-surgeon --embed-data b.onnx c.onnx && onnx-surgeon diff big.onnx c.onnx");
  CHECK(std::filesystem::file_size(shell / "c.onnx") > 2'000'000);

  shell.expect(1, "onnx-surgeon big.onnx | true", {"error:"});
  shell.expect(1, "ulimit -f 100; onnx-surgeon big.onnx d.onnx", {"error:", "d.onnx"});
  shell.expect(1, "onnx-surgeon inspect big.onnx > /dev/full", {"standard output"});
}

TEST_CASE("--verify passes a true pass and stops at one that changes the results") {
  const Shell shell;
  shell.expect(0,
               "onnx-surgeon --verify --verify-shape x=3x2 --verify-seed 1 --pass cleanup "
               "--pass rename --from y --to z in.onnx out.onnx",
               {"cleanup: verified", "rename: not verified"});
  const std::string lie =
      "onnx-surgeon --pass cleanup --pass liar --to Neg --verify --plugin '" LIAR_PLUGIN "' ";
  shell.expect(0, lie + "--verify-atol 1 --verify-rtol 0 in.onnx out.onnx", {"liar: verified"});
  shell.expect(1, lie + "in.onnx no.onnx", {"in.onnx: liar: the pass changed the results", "'b'"});
  CHECK_FALSE(std::filesystem::exists(shell / "no.onnx"));
  shell.expect(1, "onnx-surgeon --verify --verify-input x=no.npy in.onnx no.onnx", {"no.npy"});
}

TEST_CASE("--verify feeds a photo at the scale that it is given") {
  const Shell shell;
  shell.add_model("net.onnx", "g (float[1,3,8,8] x) => (float[1,3,8,8] y) { y = Relu(x) }");
  const std::string line =
      "onnx-surgeon --pass cleanup net.onnx out.onnx --verify --verify-input $DATA/scene.png ";
  shell.expect(0, line + "--verify-mean 1,2,3 --verify-std 4 --verify-channels bgr",
               {"fed in BGR, as (pixel - 1,2,3) / 4", "cleanup: verified"});
  shell.expect(2, line + "--mean 1", {"write --verify-mean"});
}

TEST_CASE("reports can be timed, silenced and coloured") {
  const Shell shell;
  CHECK(shell.expect(0, "onnx-surgeon --quiet --pass cleanup in.onnx out.onnx").err.empty());
  shell.expect(0, "onnx-surgeon -q --timing --pass cleanup in.onnx out.onnx",
               {"s  load", "s  cleanup", "s  save", "s  total"});
  shell.expect(1, "onnx-surgeon --color always absent.onnx out.onnx", {"\x1b[31merror:"});
  CHECK(shell.expect(1, "onnx-surgeon absent.onnx out.onnx").err.starts_with("error:"));
}

TEST_CASE("a terminal gets colour unless NO_COLOR is set") {
  if (run_command({"bash", "-c", "command -v script"}).status != 0) SKIP("it needs script(1)");
  const Shell shell;
  const auto on_terminal = [&](const std::string& setting) {
    return shell
        .expect(1, "TERM=xterm " + setting +
                       " script -qec 'onnx-surgeon absent.onnx out.onnx' /dev/null </dev/null")
        .out;
  };
  CHECK(on_terminal("NO_COLOR=").find("\x1b[31merror:") != std::string::npos);
  CHECK(on_terminal("NO_COLOR=1").find('\x1b') == std::string::npos);
}

TEST_CASE("help and completion come from the declarations") {
  const Shell shell;
  shell.expect(0, "onnx-surgeon --version", {version()});
  shell.expect(0, "onnx-surgeon --help", {"--pipeline", "inspect", "toposort"});
  shell.expect(0, "onnx-surgeon run --help", {"--draw"});
  shell.expect(0, "onnx-surgeon --pass cleanup --help", {"--drop-unused-inputs"});
  shell.expect(0, "onnx-surgeon passes", {"cleanup", "preproc=FILE"});
  shell.expect(0, "onnx-surgeon passes add-nms", {"--topk, --topk-all INT", "[trt.plugins]"});
  shell.expect(0, "onnx-surgeon passes --markdown cleanup", {"| `--drop-unused-inputs` |"});
  shell.expect(2, "onnx-surgeon passes claenup", {"'cleanup'"});

  const auto offered = [&](const std::string& words) {
    return shell
        .expect(0, "source <(onnx-surgeon completion bash); COMP_WORDS=(onnx-surgeon " + words +
                       "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _onnx_surgeon; "
                       "echo -n ${COMPREPLY[@]}")
        .out;
  };
  CHECK(offered("ins") == "inspect");
  CHECK(offered("--pass topo") == "toposort");
  CHECK(offered("--pass cleanup --dr") == "--drop-unused-inputs");
  CHECK(offered("run model.onnx --dr") == "--draw");
  shell.expect(0, "onnx-surgeon completion zsh", {"compdef", "--drop-unused-inputs"});
  shell.expect(0, "onnx-surgeon completion fish", {"complete -c", "--drop-unused-inputs"});
}

}  // namespace onnx_surgeon::test
