// Edits that change the sizes that a model sees, other than its batch.

#include "helpers.h"
#include "onnx_surgeon/passes/extract.h"
#include "onnx_surgeon/passes/freeze_input.h"
#include "onnx_surgeon/passes/set_shapes.h"

namespace onnx_surgeon::test {
namespace {

/// A convolution's `f`, of the picture's size, and then `nodes`.
Model after_a_layer(const std::string& nodes) {
  return parse(R"(g (float[1,1,40,64] image) => (float[] y)
    <float[1,1,1,1] w = {2}, float width = {64}, int64[1] i3 = {3}, int64[1] i8 = {8},
     int64[1] i0 = {0}, int64[4] size = {1,1,80,128}, int64[3] rows = {1,-1,64},
     int64[3] flat = {0,0,-1}, int64[4] old = {1,1,40,64}, int64[3] cells = {1,1,2560},
     float[4] twice = {1,1,2,2}> { f = Conv(image, w) )" +
               nodes + "}");
}

Pass to_shape(const std::string& shape, bool force = false) {
  return [=](Model& model) { return set_shapes(model, {.shapes = {shape}, .force = force}); };
}

TEST_CASE("a node with the old size built in is named") {
  for (const char* nodes : {
           "r = Reshape(f, flat)  grid = ConstantOfShape(cells)  [culprit] y = Add(r, grid)",
           "[culprit] y = Reshape(f, old)",
           "[culprit] y = Reshape(f, rows)",
           R"([culprit] y = Resize(f, "", "", size))",
           "[culprit] y = Div(f, width)",
           "[culprit] y = Slice(f, i0, i8, i3)",
           "[culprit] y = AveragePool<kernel_shape = [40,64]>(f)",
       }) {
    // Swapping the sides keeps the number of elements.
    for (const char* shape : {"1x1x64x40", "1x1x80x128", "1x1xHxW"}) {
      INFO(nodes << " at " << shape);
      check_refused(after_a_layer(nodes), to_shape(shape), ErrorCode::shape_mismatch, "culprit");
    }
  }
}

TEST_CASE("a model that follows its input takes other sizes") {
  for (const char* shape : {"1x1x64x40", "1x1xHxW", "Nx1x20x32"}) {
    INFO(shape);
    Model model = after_a_layer(R"(
      up = Resize(f, "", twice)  s = Shape(f)  back = Resize(up, "", "", s)
      sum = Add(back, f)  y = Reshape(sum, flat))");
    CHECK(to_shape(shape)(model).warnings.empty());
    CHECK(model.graph().output("y").type().rank() == 3);
  }
}

TEST_CASE("--force skips the proof") {
  Model model = after_a_layer("y = Div(f, width)");
  to_shape("1x1x64x40", true)(model);
  CHECK(type_of(model, "y") == "float32[1,1,64,40]");
}

TEST_CASE("a batch that --shape changes goes through the batch's proof") {
  Model model = after_a_layer("y = Reshape(f, rows)");
  to_shape("2x1x40x64")(model);
  CHECK(type_of(model, "y") == "float32[2,40,64]");
  check_refused(after_a_layer("[culprit] y = ReduceMax<axes = [0]>(f)"), to_shape("2x1x40x64"),
                ErrorCode::unsupported, "culprit");
}

TEST_CASE("Ultralytics' metadata follows the shape") {
  Model model = after_a_layer("y = Relu(f)");
  model.set_metadata({.properties = {{"stride", "32"},
                                     {"batch", "1"},
                                     {"imgsz", "[40, 64]"},
                                     {"args", "{'batch': 1, 'half': False}"}}});
  to_shape("4x1x32x96")(model);
  CHECK(model.metadata().find("batch") == "4");
  CHECK(model.metadata().find("imgsz") == "[32, 96]");
  CHECK(model.metadata().find("args") == "{'batch': 4, 'half': False}");
}

TEST_CASE("no edit leaves a node that can no longer run") {
  const auto product = [] {
    return parse(
        R"(g (float[2,3] x, float[K] v) => (float[2] y) { n = Neg(v)  [culprit] y = MatMul(x, n) })");
  };
  const auto freezing = [](const char* value) -> Pass {
    return [=](Model& model) { return freeze_input(model, {.values = {value}}); };
  };
  check_refused(product(), freezing("v=1,2"), ErrorCode::shape_mismatch, "culprit");
  check_refused(product(), freezing("v=1"), ErrorCode::shape_mismatch, "open shape");
  check_refused(product(), to_shape("v=5"), ErrorCode::shape_mismatch, "culprit");
  check_refused(
      product(),
      [](Model& model) {
        return extract(model, {.inputs = {"x", "n"}, .types = {"n=float32[5]"}});
      },
      ErrorCode::shape_mismatch, "culprit");
}

TEST_CASE("a branch that may run must fit the new sizes too") {
  const auto choosing_by = [](const std::string& condition) {
    return parse(R"(g (float[N] x, bool c) => (float[?] y) <float[4] w = {1,2,3,4}, bool no = {0}> {
      y = If()" + condition +
                 R"() <then_branch = t () => (float[?] p) { [culprit] p = Add(x, w) },
                 else_branch = e () => (float[?] q) { q = Neg(x) }> })");
  };
  check_refused(choosing_by("c"), to_shape("x=3"), ErrorCode::shape_mismatch, "freeze-input");
  Model decided = choosing_by("no");
  CHECK(to_shape("x=3")(decided).changes == 1);
}

}  // namespace
}  // namespace onnx_surgeon::test
