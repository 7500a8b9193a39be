#include "onnx_surgeon/passes/lower.h"

#include "helpers.h"

namespace onnx_surgeon::test {
namespace {

Report lower_all(Model& model) { return lower(model); }

const NamedTensors two_boxes{{"boxes", Tensor::of<float>({1, 2, 4}, {0, 0, 4, 4, 0, 0, 4, 3})},
                             {"scores", Tensor::of<float>({1, 2, 1}, {0.6F, 0.7F})}};

TEST_CASE("lower leaves standard ONNX alone") {
  check_unchanged(lower_all, "g (float[2] x) => (float[2] y) { y = Relu(x) }");
}

TEST_CASE("lower fails on a foreign node, unless it has other work") {
  const auto with = [](const std::string& nodes) {
    return parse(R"(<ir_version: 8, opset_import: ["" : 13, "acme" : 1, "TRT" : 1]>
      g (float[1,2,4] boxes, float[1,2,1] scores) => (float[1,2,4] y, int32[1,1] n) {
        y = acme.Mystery(boxes) )" +
                 nodes + "}");
  };
  Model stuck = with("n = acme.Mystery(scores)");
  check_refused(stuck, lower_all, "'acme::Mystery'");

  Model model = with("n, b, s, c = TRT.EfficientNMS_TRT(boxes, scores)");
  CHECK_THAT(joined(lower(model).warnings), ContainsSubstring("'acme::Mystery'"));
  CHECK(model.opset("TRT") == 0);
  CHECK(model.opset("acme") == 1);
  CHECK(model.graph().outputs()[1].name() == "n");
}

TEST_CASE("lower works inside subgraphs and functions") {
  const std::string text = GENERATE(as<std::string>(),
                                    R"(<ir_version: 8, opset_import: ["" : 13, "TRT" : 1]>
      g (float[1,2,4] boxes, float[1,2,1] scores) => (float[1,2,4] y) <bool yes = {1}> {
        y = If(yes) <
          then_branch = t () => (float[1,2,4] b) {
            n, b, s, c = TRT.EfficientNMS_TRT<max_output_boxes = 2>(boxes, scores) },
          else_branch = e () => (float[1,2,4] same) { same = Identity(boxes) }> })",
                                    R"(<ir_version: 8, opset_import: ["" : 13, "local" : 1]>
      g (float[1,2,4] boxes, float[1,2,1] scores) => (float[1,2,4] y) { y = local.Pick(boxes, scores) }
      <domain: "local", opset_import: ["TRT" : 1]>
      Pick (p, q) => (b) { n, b, s, c = TRT.EfficientNMS_TRT<max_output_boxes = 2>(p, q) })");
  Model model = parse(text);
  lower(model);
  check(model);
  CHECK(!op_counts(model).contains("EfficientNMS_TRT"));
  CHECK(run(model, two_boxes)[0].second.to_doubles() == Numbers{0, 0, 4, 3, 0, 0, 0, 0});
}

TEST_CASE("lower reads PreProc as the vendor's own script writes it") {
  // No import for the domain, uint8 means, and a declared result of the ignored size.
  Model model = parse(R"(g (uint8[2,1,2,2] image) => (float[2,1,1,1] y)
    <float[1] scale = {0.5}, uint8[1] mean = {1}, int32[4] resize = {7, 7, 1, 1},
     int32[4] crop = {-1, -1, -1, -1}, int32[4] control = {0, 1, 0, 0}, float[1,3,7,7] pre> {
      pre = vendor.PreProc(image, scale, scale, scale, mean, mean, mean, resize, crop, control)
      y = Neg(pre) })");
  lower(model);
  check(model);
  const Tensor image = Tensor::of<std::uint8_t>({2, 1, 2, 2}, {0, 2, 4, 6, 9, 9, 9, 9});
  CHECK(run(model, {{"image", image}})[0].second.to_doubles() == Numbers{-1, -4});
}

}  // namespace
}  // namespace onnx_surgeon::test
