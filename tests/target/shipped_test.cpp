// What the shipped targets say, on cases that the real consumers have been seen to agree with.

#include "helpers.h"

namespace onnx_surgeon::test {
namespace {

Model model_of_release_era(const std::string& graph, int opset) {
  return parse("<ir_version: 8, opset_import: [\"\" : " + std::to_string(opset) + "]>" + graph);
}

TEST_CASE("each release of ONNX Runtime has its own opsets and kernels") {
  const Model floor = model_of_release_era("g (double[2] x) => (double[2] y) { y = Floor(x) }", 13);
  CHECK(causes_of(floor, "onnxruntime-1.13") == Names{"Floor: input 0 is float64"});
  CHECK(causes_of(floor, "onnxruntime-1.14").empty());
  CHECK(causes_of(floor, "onnxruntime-1.32").empty());

  const Model newer = model_of_release_era("g (float[2] x) => (float[2] y) { y = Abs(x) }", 18);
  CHECK(causes_of(newer, "onnxruntime-1.13") == Names{"opset 18 is outside 1 to 17"});
  CHECK(causes_of(newer, "onnxruntime-1.14").empty());
}

TEST_CASE("ONNX Runtime needs no kernel for float16, or for a function") {
  const Model model = model_of_release_era(
      "g (float16[2] x, float[2] f) => (float16[2] y, float[2] z) { y = Erf(x) z = HardSwish(f) }",
      14);
  CHECK(causes_of(model, "onnxruntime-1.12").empty());
}

TEST_CASE("OpenVINO takes fed axes where the rank does not depend on them") {
  const auto reducing = [](const std::string& count, const std::string& keep) {
    return causes_of(parse("g (float[2,2,2] x, int64[" + count + "] a) => (float[] y) {" +
                           " y = ReduceSum<keepdims = " + keep + ">(x, a) }"),
                     "openvino");
  };
  CHECK(reducing("1", "0").empty());
  CHECK(reducing("2", "1").empty());
  CHECK(reducing("2", "0").size() == 1);
}

TEST_CASE("OpenVINO gathers elements only with indices as wide as the data") {
  const auto gathering = [](const std::string& shape) {
    return causes_of(parse("g (float[5,4] x, int64" + shape + " i) => (float" + shape +
                           " y) { y = GatherElements<axis = -2>(x, i) }"),
                     "openvino");
  };
  CHECK(gathering("[3,4]").empty());
  CHECK(gathering("[5,2]") == Names{"GatherElements: input 1 has another shape than input 0"});
}

TEST_CASE("TVM objects to gathering a list of sizes, not one size or other integers") {
  const Model model = parse(R"(
    g (float[N,M] x, int64[4] ids) => (int64[2] sizes, int64 size, int64[2] some)
      <int64[2] list = {1, 0}, int64 one = {1}> {
      s = Shape(x) sizes = Gather(s, list) size = Gather(s, one) some = Gather(ids, list) })");
  const TargetCheck check = check_target(model, load_target("tvm"));
  REQUIRE(check.objections.size() == 1);
  CHECK(check.objections[0].cause == "Gather: its result is a list of sizes");
  CHECK(check.objections[0].nodes == Names{"sizes"});
}

}  // namespace
}  // namespace onnx_surgeon::test
