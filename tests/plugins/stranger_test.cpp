#include "helpers.h"

namespace onnx_surgeon::test {
namespace {

TEST_CASE("a stranger's plugin adds a pass, an option and an operator") {
  const TempDir dir;
  const Model original =
      parse("g (float[N,3] x) => (float[N,3] y) { s = Sigmoid(x)  y = Mul(s, x) }");
  save(original, dir / "in.onnx");

  const ProgramResult fused =
      run_program({"--plugin", SWISH_PLUGIN, "--pass", "fuse-swish", "--domain", "org.mine",
                   dir / "in.onnx", dir / "fused.onnx"});
  INFO(fused.err);
  REQUIRE(fused.status == 0);
  CHECK(op_counts(load(dir / "fused.onnx")).at("FastSwish") == 1);
  CHECK(load(dir / "fused.onnx").opset("org.mine") == 1);

  CHECK(run_program({"--pass", "lower", dir / "fused.onnx", dir / "out.onnx"}).status == 1);
  REQUIRE(run_program(
              {"--plugin", SWISH_PLUGIN, "--pass", "lower", dir / "fused.onnx", dir / "out.onnx"})
              .status == 0);
  check_same_results(original, load(dir / "out.onnx"));
  CHECK_THAT(run_program({"passes", "--plugin", SWISH_PLUGIN}).out,
             ContainsSubstring("fuse-swish"));
}

TEST_CASE("a plugin of another release is refused before any of it runs") {
  const ProgramResult result = run_program({"passes", "--plugin", OTHER_RELEASE_PLUGIN});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, ContainsSubstring("0.0.1"));
}

TEST_CASE("the manual shows the plugin that is tested") {
  const std::string example = read_file(SOURCE_DIR "/docs/examples/swish_plugin.cpp");
  CHECK_THAT(read_file(SOURCE_DIR "/docs/plugins.md"), ContainsSubstring(example));
}

}  // namespace
}  // namespace onnx_surgeon::test
