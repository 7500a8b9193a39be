// The programs of docs/examples, and the page that quotes them.

#include <onnx_surgeon/onnx_surgeon.h>

#include <catch2/catch_test_macros.hpp>

#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

Model example_result(const std::string& name, const std::vector<std::string>& inputs) {
  const TempDir dir;
  std::vector<std::string> command{program().parent_path() / ("example_" + name)};
  for (const std::string& input : inputs) command.push_back(testdata(input));
  command.push_back(dir / "out.onnx");
  REQUIRE(run_command(command).status == 0);
  Model model = from_bytes(read_file(command.back()));
  check(model);
  return model;
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

}  // namespace

TEST_CASE("the example of the main job adds both vendor nodes") {
  auto counts = op_counts(example_result("deploy", {"detector.onnxtxt", "preproc.yaml"}));
  CHECK(counts["EfficientNMS_TRT"] == 1);
  CHECK(counts["PreProc"] == 1);
}

TEST_CASE("the example inserts a node") {
  const Model model = example_result("insert_node", {"classifier.onnxtxt"});
  const auto clip = model.graph().node("softmax").input(0).producer_if("Clip");
  REQUIRE(clip);
  CHECK(clip->input(0).name() == "logits");
}

TEST_CASE("the example replaces a pattern") {
  const Model model = example_result("replace_pattern", {"classifier.onnxtxt"});
  CHECK(model.graph().value("logits").producer_if("Gemm"));
  CHECK_FALSE(op_counts(model).contains("MatMul"));
  check_same_results(load(testdata("classifier.onnxtxt")), model);
}

TEST_CASE("the example cuts a subgraph") {
  const Model model = example_result("cut_subgraph", {"classifier.onnxtxt"});
  CHECK(to_string(model.graph().input("features").type()) == "float32[batch,3,32,32]");
  CHECK(model.graph().outputs() == std::vector{model.graph().value("embedding")});
}

TEST_CASE("the page on C++ quotes the examples") {
  const std::string page = without_spaces(read_file(SOURCE_DIR "/docs/cpp.md"));
  const std::string fence = "```cpp\n";
  std::size_t start = 0;
  for (const std::string name : {"deploy", "insert_node", "replace_pattern", "cut_subgraph"}) {
    start = page.find(fence, start) + fence.size();
    const std::string quoted = page.substr(start, page.find("```", start) - start);
    INFO(quoted);
    CHECK(without_spaces(read_file(SOURCE_DIR "/docs/examples/" + name + ".cpp")).find(quoted) !=
          std::string::npos);
  }
}

TEST_CASE("a replacement that returns a null value leaves nothing behind") {
  const auto hesitate = [](const Match& match, Builder& build) {
    build.op("Neg", {match["x"]});
    return Value();
  };
  check_unchanged([&](Model& model) { return replace_pattern(model, "Relu(x)", hesitate); },
                  "g (float[2] x) => (float[2] y) { y = Relu(x) }");
}

}  // namespace onnx_surgeon::test
