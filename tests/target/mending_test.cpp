#include "helpers.h"

namespace onnx_surgeon::test {
namespace {

/// The pass keeps the results, and leaves the target content.
Model check_fitted(const Model& original, const std::string& target) {
  Model model = original.clone();
  CHECK(fitting(target)(model).changes > 0);
  CHECK(causes_of(model, target).empty());
  check_same_results(original, model);
  return model;
}

TEST_CASE("a model that the target takes keeps every byte, dead nodes too") {
  Model model = parse("g (float[2] x) => (float[2] y) { dead = Neg(x) y = HardSwish(x) }");
  const std::string before = to_bytes(model);
  CHECK(fitting("tensorrt")(model).changes == 0);
  CHECK(to_bytes(model) == before);
}

TEST_CASE("only the nodes that the target objects to are repaired") {
  check_rewrite(fitting("tensorrt"), R"(
    g (float[N,3] x) => (float[N,1] y, float[1,N,3] z) <int64 one = {1}, int64[1] zero = {0}> {
      axes = Unsqueeze(one, zero)
      y = ReduceSum(x, axes)
      computed = Abs(zero)
      z = Unsqueeze(x, computed)
    })",
                R"(
    g (float[N,3] x) => (float[N,1] y, float[1,N,3] z) <int64[1] axes = {1}, int64[1] zero = {0}> {
      y = ReduceSum(x, axes)
      computed = Abs(zero)
      z = Unsqueeze(x, computed)
    })");
}

TEST_CASE("unread outputs are omitted, unless they set the mode") {
  check_rewrite(fitting("tensorrt"), R"(
    g (float[N,2] x, float[2] s) => (float[N,2] y) { y, mean, scale = LayerNormalization(x, s) })",
                "g (float[N,2] x, float[2] s) => (float[N,2] y) { y = LayerNormalization(x, s) }");
  check_refused(parse(R"(g (float[2,2] x, float[2] p) => (float[2,2] y) {
                      y, a, b, c, d = BatchNormalization(x, p, p, p, p) })",
                      13),
                fitting("tensorrt"), ErrorCode::unsupported, "training mode");
}

TEST_CASE("an If with a fixed condition is opened only if that helps") {
  const auto model = [](const std::string& second) {
    return parse(R"(g (float[N,1,2] x) => (float[N,1,2] y) <bool yes = {1}> {
      p, where = MaxPool<kernel_shape = [1]>(x)
      y, unread = If(yes) <
        then_branch = t () => (float[N,1,2] a, int64[N,1,2] b) { a = Neg(p) b = )" +
                 second + R"( },
        else_branch = e () => (float[N,1,2] c, int64[N,1,2] d) { c = Abs(p) d = Cast<to = 7>(p) }>
    })");
  };
  CHECK(!op_counts(check_fitted(model("Identity(where)"), "tensorrt")).contains("If"));
  CHECK(op_counts(check_fitted(model("Cast<to = 7>(p)"), "tensorrt")).contains("If"));
}

TEST_CASE("a refused operator on constants is folded") {
  const Model model = check_fitted(parse(R"(
    g (float[3] x) => (float[1,2] y) <bool[3] mask = {1,0,1}> { i = NonZero(mask) y = Gather(x, i) })"),
                                   "tensorrt-rtx");
  CHECK(op_counts(model) == std::map<std::string, int>{{"Gather", 1}});
}

TEST_CASE("a default that the caller may override is never stored") {
  check_refused(
      parse(R"(g (float[2,2] x, int64[1] axes) => (float[?,?] y) <int64[1] axes = {1}> {
                      same = Identity(axes) y = ReduceSum(x, same) })"),
      fitting("{extends: onnx, operators: [{op: ReduceSum, inputs: [{}, {stored: true}]}]}"),
      ErrorCode::unsupported, "does not follow from constants");
}

TEST_CASE("what a repair writes is repaired in turn") {
  const Model model =
      check_fitted(parse("g (float[N,2] x) => (float[N,2] y) { y = HardSwish(x) }", 18),
                   "{extends: onnx, without: [HardSwish, HardSigmoid, CastLike]}");
  CHECK(op_counts(model).contains("Min"));
}

TEST_CASE("a repair that leads nowhere is not offered, and the reason is given") {
  const Model model = parse("g (float[N] x) => (float[N] y) { [act] y = Mish(x) }", 18);
  const std::string target = "{extends: onnx, without: [Mish, Tanh]}";
  const TargetCheck check = check_target(model, target_of(target));
  REQUIRE(check.objections.size() == 1);
  CHECK(check.objections[0].repair.empty());
  check_mentions(check.objections[0].note, "would leave Tanh");
  check_refused(model.clone(), fitting(target), ErrorCode::unsupported, "'act' (Mish)");
}

TEST_CASE("the opset and the IR version are brought within the target's") {
  Model original = parse(R"(<ir_version: 10, opset_import: ["" : 20, "ai.onnx.ml" : 5]>
    g (float[N,2] x) => (float[N,2] y) { n = Neg(x) y = Gelu(n) })");
  original.graph().sorted_nodes().front().set_metadata({.properties = {{"source", "line 3"}}});
  const Model model = check_fitted(
      original, "{extends: onnx, opsets: {ai.onnx: [7, 17], ai.onnx.ml: [1, 3]}, ir_version: 8}");
  CHECK(model.opset() == 17);
  CHECK(model.opset("ai.onnx.ml") == 3);
  CHECK(model.ir_version() == 8);
  CHECK(model.graph().value("n").producer()->metadata().properties.size() == 1);
}

TEST_CASE("an IR version that an element type needs stays, and is named") {
  check_refused(parse(R"(<ir_version: 10, opset_import: ["" : 21]>
                      g (int4[2] x) => (float[2] y) { y = Cast<to = 1>(x) })"),
                fitting("{extends: onnx, ir_version: 9}"), ErrorCode::unsupported, "needed for");
}

TEST_CASE("the opset changes if the target takes a node only in another") {
  const Model model = check_fitted(parse("g (float[N] x) => (float[N] y) { y = Erf(x) }", 11),
                                   "{extends: onnx, operators: [{op: Erf, since: 13}]}");
  CHECK(model.opset() == 13);
}

TEST_CASE("functions are opened only if the target cannot read them, or objects to a body") {
  const Model original = parse(R"(<ir_version: 8, opset_import: ["" : 17, "local" : 1]>
    g (float[N] x) => (float[N] y) { y = local.Act(x) }
    <domain: "local", opset_import: ["" : 17]>
    Act (a) => (b) { b = HardSwish(a) })");
  CHECK(causes_of(original, "onnx").empty());
  CHECK(causes_of(original, "operators: ['local::Act']").empty());
  CHECK(causes_of(original, "tensorrt") == Names{"the model has local functions"});
  CHECK(check_fitted(original, "tensorrt").functions().empty());
  CHECK(!op_counts(check_fitted(original, "{extends: onnx, without: [HardSwish]}"))
             .contains("HardSwish"));
}

TEST_CASE("EfficientNMS_TRT takes the form that the target has") {
  const Model original = parse(R"(<ir_version: 8, opset_import: ["" : 13, "trt" : 1]>
    g (float[N,12,4] boxes, float[N,12,2] scores)
        => (int32[N,1] count, float[N,5,4] kept, float[N,5] best, int32[N,5] classes) {
      count, kept, best, classes = trt.EfficientNMS_TRT<score_threshold = 0.25, iou_threshold = 0.5,
        max_output_boxes = 5, background_class = -1, score_activation = 0, box_coding = 0,
        plugin_version = "1">(boxes, scores)
    })");
  CHECK(causes_of(original, "tensorrt").empty());
  CHECK(op_counts(check_fitted(original, "onnx")).contains("NonMaxSuppression"));
  const Model fixed = check_fitted(original, "tensorrt-rtx");
  CHECK(!op_counts(fixed).contains("NonMaxSuppression"));
  CHECK(fixed.opset("trt") == 0);
  Model again = original.clone();
  check_mentions(all_of(fitting("tensorrt-rtx")(again).warnings), "only the best");
}

TEST_CASE("an Attention for which TensorRT-RTX has no kernel is written out") {
  const auto attention = [](const std::string& type, int head, const std::string& attributes) {
    const std::string tensor = type + "[N,2,3," + std::to_string(head) + "]";
    return parse(
        "g (" + tensor + " x) => (" + tensor + " y) { y = Attention" + attributes + "(x, x, x) }",
        23);
  };
  const std::string causal = "<is_causal = 1>";
  CHECK(causes_of(attention("float16", 16, causal), "tensorrt-rtx").empty());
  CHECK(causes_of(attention("float", 16, ""), "tensorrt-rtx").empty());
  CHECK(causes_of(attention("float16", 8, ""), "tensorrt-rtx") ==
        Names{"Attention: input 0 has a size on axis 3 that is below 9"});
  CHECK(!op_counts(check_fitted(attention("float", 16, causal), "tensorrt-rtx"))
             .contains("Attention"));
}

TEST_CASE("a failure undoes the repairs that did work") {
  check_refused(parse(R"(g (float[1,1,2,2] x) => (float[1,1] y) {
                      p, unread = MaxPool<kernel_shape = [1,1]>(x) y = Det(p) })"),
                fitting("tensorrt"), ErrorCode::unsupported, "leave 1 objection from tensorrt");
}

}  // namespace
}  // namespace onnx_surgeon::test
