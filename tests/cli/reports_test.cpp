// docs/reports.md against what the passes count and what --json prints.

#include <set>
#include <sstream>

#include "onnx_surgeon/passes/simplify.h"
#include "onnx_surgeon/pipeline.h"
#include "shell.h"

namespace onnx_surgeon::test {
namespace {

using Keys = std::set<std::string>;

/// The pieces of `text` that stand between two of `mark`, if `after` follows.
Keys marked(const std::string& text, char mark, std::string_view after = "") {
  Keys found;
  for (std::size_t open = text.find(mark); open != std::string::npos;) {
    const std::size_t close = text.find(mark, open + 1);
    if (close == std::string::npos) break;
    if (text.compare(close + 1, after.size(), after) == 0) {
      found.insert(text.substr(open + 1, close - open - 1));
    }
    open = text.find(mark, close + 1);
  }
  return found;
}

/// The code words in the second column of the rows whose first column names `subject`.
Keys documented(const std::string& subject) {
  std::istringstream page(read_file(SOURCE_DIR "/docs/reports.md"));
  Keys keys;
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with('|')) continue;
    const std::size_t second = line.find('|', 1);
    if (!marked(line.substr(0, second), '`').contains(subject)) continue;
    keys.merge(marked(line.substr(second, line.find('|', second + 1) - second), '`'));
  }
  return keys;
}

// Gives every general pass something to count.
constexpr auto untidy = R"(
  <ir_version: 8, opset_import: ["" : 17, "mine" : 1]>
  g (float[1,4] x, float[1] spare) => (float[1,2,2] y, float[300,300] big)
  <int64[3] shape = {1, 2, 2}, float[1] idle = {1}, int64[2] sizes = {300, 300}> {
    late = Neg(early)
    early = Abs(x)
    called = mine.Used(late)
    y = Reshape(called, shape)
    big = ConstantOfShape(sizes)
    dead = Sin(x)
  }
  <domain: "mine", opset_import: ["" : 17]> Used (a) => (b) { b = Relu(a) }
  <domain: "mine", opset_import: ["" : 17]> Unused (a) => (b) { b = Relu(a) })";

}  // namespace

TEST_CASE("the page on reports lists the keys that each pass counts") {
  const std::string other = testdata("classifier.onnxtxt");
  const Step preproc{"preproc", {{"file", testdata("preproc.yaml")}}};
  const Step inlining{"inline"};
  const Step small{"cleanup", {{"drop-unused-inputs", "true"}}};
  const std::vector<std::string> rules = simplify_rules();
  std::map<std::string, Keys> counted;
  PipelineOptions options;
  options.after_step = [&](const Step& step, const StepResult& result) {
    for (const auto& entry : result.report.counts) counted[step.pass].insert(entry.first);
  };
  for (const std::vector<Step>& steps : std::vector<std::vector<Step>>{
           {{"toposort"}, {"infer-shapes"}, small},
           {{"simplify", {{"max-growth", "0"}}}},
           {{"fold-constants", {{"max-growth", "0"}}}},
           {inlining, {"set-opset", {{"version", "18"}}}, {"fp16"}, {"fp32"}, {"bf16"}},
           {inlining, {"set-opset", {{"version", "23"}}}, {"fuse-attention"}},
           {inlining, {"extract", {{"output", "y"}}}, {"set-shapes", {{"batch", "3"}}}},
           {{"freeze-input", {{"value", "spare=1"}}}, {"rename", {{"from", "x"}, {"to", "z"}}}},
           {{"cast-io", {{"type", "float32=float64"}}}, {"strip"}},
           {{"set-metadata", {{"set", "a=b"}}}, {"set-metadata", {{"remove", "a"}}}},
           {{"merge", {{"file", other}}}, {"partition", {{"target", "bnns"}}}}}) {
    Model model = parse(untidy);
    Pipeline(steps).run(model, options);
  }
  Model detector = load(testdata("detector.onnxtxt"));
  Pipeline({preproc, {"add-nms"}, {"lower"}}).run(detector, options);
  const TempDir dir;
  write_file(dir / "paint.yaml", "postproc: {alpha: [255], control: [true, 1, false]}");
  Model painter = parse("g (float[1,3,4,4] x) => (float[1,3,4,4] y) { y = Relu(x) }");
  Model picture = painter.clone();
  Pipeline({Step{"postproc", {{"file", dir / "paint.yaml"}}}}).run(painter, options);
  Pipeline({Step{"transpose-io", {{"to", "nhwc"}, {"output", "y"}}}}).run(picture, options);
  Model halved = parse(untidy);
  Pipeline({Step{"split", {{"file", dir / "second.onnx"}, {"at", "late"}}}}).run(halved, options);
  Model pool =
      parse("g (float[1,1,2] x) => (float[1,1,2] y) { y, i = MaxPool<kernel_shape = [1]>(x) }");
  Pipeline({Step{"target", {{"target", "tensorrt"}}}}).run(pool, options);
  CHECK(counted["target"].erase("omit-outputs") == 1);

  for (const PassInfo* pass : registry().passes()) {
    INFO(pass->name);
    Keys& keys = counted[pass->name];
    for (const std::string& rule : rules) keys.erase(rule);
    CHECK_FALSE(keys.empty());
    CHECK(keys == documented(pass->name));
  }
}

TEST_CASE("the page on reports lists the keys that --json prints") {
  const Shell shell;
  const auto printed = [&](int status, const std::string& words) {
    return marked(shell.expect(status, "onnx-surgeon " + words + " --json").out, '"', ":");
  };
  shell.add_model("other.onnx", "g (float[N,2] x) => (float[N,2] y) { y = Neg(x) }");
  Keys edit = documented("--pass");
  edit.insert("graphs");
  CHECK(printed(0, "--pass toposort in.onnx out.onnx") == edit);
  CHECK(printed(0, "check in.onnx") == documented("check"));
  shell.add_model("det.onnx", "g (float[2,2] x) => (float y) { y = Det(x) }");
  CHECK(printed(1, "check --target tensorrt det.onnx") == documented("check --target"));
  CHECK(printed(1, "diff in.onnx other.onnx") == documented("diff"));
  CHECK(printed(1, "verify in.onnx other.onnx") == documented("verify"));
}

TEST_CASE("--json gives the figures, and names from a model stay text") {
  const Shell shell;
  const auto squeezed = [](const std::string& line) { return line + " --json -q | tr -d ' \n'"; };
  shell.expect(0, squeezed("onnx-surgeon --verify --pass cleanup in.onnx out.onnx"),
               {R"("pass":"cleanup","changes":1,"counts":{"deadnodes":1,)",
                R"("verification":{"agrees":true)"});
  shell.expect(1, squeezed("onnx-surgeon diff in.onnx out.onnx"),
               {R"j("kind":"removed","path":["node'd'"],"before":"Sin(x)","after":"")j"});
  shell.add_model("bad.onnx", "g (float[1] x) => (float[1] y) { y = Neg(a)  a = Abs(x) }");
  shell.expect(1, squeezed("onnx-surgeon check bad.onnx"), {R"("valid":false)", "toposort"});
  shell.expect(2, "onnx-surgeon --pass cleanup --json in.onnx", {"name an output file"});

  const Model model = load(shell / "in.onnx");
  model.graph().output("y").rename("\"\x1b[2J\xff");
  save(model, shell / "odd.onnx");
  const std::string out =
      shell
          .expect(0, "onnx-surgeon --verify --pass cleanup --json odd.onnx out.onnx",
                  {R"("\"\u001b[2J\ufffd")"})
          .out;
  CHECK(out.find_first_of("\x1b\xff") == std::string::npos);
}

TEST_CASE("a pass in the place of a subcommand points to --pass") {
  const Shell shell;
  shell.expect(2, "onnx-surgeon simplify in.onnx out.onnx", {"--pass simplify"});
  shell.expect(2, "onnx-surgeon add-nms --topk 5 in.onnx out.onnx", {"--pass add-nms"});
  shell.expect(2, "onnx-surgeon preproc=a/b.yaml in.onnx out.onnx", {"--pass preproc=a/b.yaml"});
  shell.expect(2, "onnx-surgeon simplfy in.onnx out.onnx", {"'simplify'", "--pass"});
  shell.expect(0, "cp in.onnx simplify && onnx-surgeon simplify out.onnx");
}

}  // namespace onnx_surgeon::test
