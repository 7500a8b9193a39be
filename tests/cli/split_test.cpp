// A run that writes two models.

#include "shell.h"

namespace onnx_surgeon::test {

TEST_CASE("split writes neither part unless the whole run succeeds") {
  const Shell shell;
  const std::string cut = "onnx-surgeon --pass split=head.onnx --at b ";
  shell.expect(0, "echo old > head.onnx; cp in.onnx kept.onnx");
  shell.expect(1, cut + "--pass extract --output absent in.onnx body.onnx");
  shell.expect(1, cut + "in.onnx absent/body.onnx", {"absent/body.onnx"});
  shell.expect(1, cut + "in.onnx > /dev/full");
  shell.expect(2, cut + "in.onnx ./head.onnx", {"two models"});
  shell.expect(1, "onnx-surgeon --pass split=absent/head.onnx --at b in.onnx in.onnx",
               {"error: absent/head.onnx"});
  CHECK(shell.expect(0, "cmp in.onnx kept.onnx; cat head.onnx; ls -A").out ==
        "old\nhead.onnx\nin.onnx\nkept.onnx\n");

  shell.expect(0, cut + "in.onnx | onnx-surgeon --pass cleanup - body.onnx");
  shell.expect(0, "onnx-surgeon --pass merge=head.onnx body.onnx | onnx-surgeon verify in.onnx -");
}

TEST_CASE("each part of a split gets a data file of its own") {
  const Shell shell;
  const Model model = parse(R"(g (float[N,32] x) => (float[N,32] y) <float v = {0}, float w = {0}> {
                                 a = MatMul(x, v)  y = MatMul(a, w) })");
  for (float fill = 1; const Value weight : model.graph().initializers())
    weight.set_initializer(Tensor::of<float>({32, 32}, std::vector(1024, fill++)));
  save(model, shell / "big.onnx", {.weights = WeightStorage::external});
  save(model, shell / "whole.onnx");
  shell.expect(0, "onnx-surgeon --pass split=head.onnx --at a --replace-data big.onnx big.onnx");
  CHECK(std::filesystem::file_size(shell / "big.onnx.data") == 4096);
  CHECK(std::filesystem::file_size(shell / "head.onnx.data") == 4096);
  shell.expect(0, "onnx-surgeon --pass merge=head.onnx big.onnx again.onnx");
  shell.expect(0, "onnx-surgeon verify whole.onnx again.onnx");
}

TEST_CASE("a recipe's second part lies beside it, and its metadata stays text") {
  const Shell shell;
  write_file(shell / "job/cut.yaml", R"(
passes:
  - set-shapes: {dim: {N: 4}}
  - set-metadata: {set: {source: model.pb}}
  - split: {file: head.onnx, at: [b]}
  - cast-io: {type: {float32: float16}}
)");
  shell.expect(0, "onnx-surgeon --pipeline job/cut.yaml in.onnx body.onnx");
  CHECK(load(shell / "job/head.onnx").metadata().find("source") == "model.pb");
  CHECK(to_string(load(shell / "body.onnx").graph().output("b").type()) == "float16[4,2]");
  shell.expect(2, "onnx-surgeon --verify --dim N=2 in.onnx out.onnx",
               {"set-shapes", "--verify-dim"});
}

}  // namespace onnx_surgeon::test
