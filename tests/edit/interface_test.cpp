// extract, rename and freeze-input.

#include "helpers.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/npy.h"
#include "onnx_surgeon/passes/extract.h"
#include "onnx_surgeon/passes/freeze_input.h"
#include "onnx_surgeon/passes/rename.h"

namespace onnx_surgeon::test {
namespace {

Model branching_model() {
  return parse(R"(
    g (float[N,2] image, float[2] gain, bool flag) => (float[N,2] result) <float[2] bias = {1,2}> {
      [first] layer1 = Add(image, bias)
      layer2 = Mul(layer1, gain)
      result = If(flag) <then_branch = t () => (float[N,2] inner) { inner = Neg(layer2) },
                         else_branch = e () => (float[N,2] inner) { inner = Abs(layer2) }>
    })");
}

TEST_CASE("extract keeps what the outputs need, with inferred types") {
  Model model = branching_model();
  extract(model, {.outputs = {"layer1"}});
  CHECK(type_of(model, "layer1") == "float32[N,2]");
  check_same_results(parse(R"(g (float[N,2] image) => (float[N,2] layer1) <float[2] b = {1,2}> {
                                layer1 = Add(image, b) })"),
                     model);
  CHECK(names_of(model.graph().inputs()) == Names{"image"});
}

TEST_CASE("extract feeds subgraphs from the new inputs, in the order given") {
  Model model = branching_model();
  extract(model, {.inputs = {"flag", "layer2"}});
  CHECK(names_of(model.graph().inputs()) == Names{"flag", "layer2"});
  CHECK(model.graph().node_count() == 1);
  CHECK(model.graph().initializers().empty());
  check(model);
}

TEST_CASE("extract can make a weight an input") {
  Model model = branching_model();
  extract(model, {.inputs = {"image", "bias"}, .outputs = {"layer1"}});
  CHECK(names_of(model.graph().required_inputs()) == Names{"image", "bias"});
  check(model);
}

TEST_CASE("add-output exposes each match once, and removes nothing") {
  Model model = branching_model();
  extract(model, {.add_outputs = {"layer*", "layer2", "result"}});
  CHECK(names_of(model.graph().outputs()) == Names{"result", "layer1", "layer2"});
  CHECK(model.graph().inputs().size() == 3);
  check(model);
}

TEST_CASE("a cut that cannot be made says why") {
  const auto refuses = [](const ExtractOptions& options, ErrorCode code, std::string_view words) {
    check_refused(branching_model(), [&](Model& m) { return extract(m, options); }, code, words);
  };
  refuses({.inputs = {"layer1", "flag"}}, ErrorCode::unsupported, "'gain'");
  refuses({.outputs = {"layr1"}}, ErrorCode::not_found, "'layer1'");
  refuses({.outputs = {"first"}}, ErrorCode::not_found, "'layer1'");
  refuses({.outputs = {"inner"}}, ErrorCode::unsupported, "If");
  refuses({.add_outputs = {"conv*"}}, ErrorCode::not_found, "conv*");
  refuses({.outputs = {"layer1"}, .types = {"layer1=int64[N,2]"}}, ErrorCode::shape_mismatch,
          "float32");
}

TEST_CASE("a type that cannot be inferred is asked for") {
  Model model = parse(R"(<ir_version: 8, opset_import: ["" : 17, "acme" : 1]>
    g (float[2] x) => (float[2] y) { t = acme.Magic(x) y = Relu(t) })");
  check_mentions(error_of([&] { extract(model, {.inputs = {"t"}}); }).hint(), "--type");
  extract(model, {.inputs = {"t"}, .types = {"t=float32[2]"}});
  CHECK(type_of(model, "t") == "float32[2]");
  check(model);
}

TEST_CASE("rename swaps names, and reaches subgraphs and nodes") {
  Model model = branching_model();
  rename(model,
         {.from = {"image", "result", "inner", "first"}, .to = {"result", "image", "deep", "add"}});
  CHECK(model.graph().inputs()[0].name() == "result");
  CHECK(model.graph().outputs()[0].name() == "image");
  CHECK(model.graph().node("add").is("Add"));
  for (const Graph* branch : model.graph().outputs()[0].producer()->subgraphs()) {
    CHECK(branch->outputs()[0].name() == "deep");
  }
  check(model);
}

TEST_CASE("rename refuses a name that is unknown or taken") {
  const auto refuses = [](const RenameOptions& options, ErrorCode code, std::string_view words) {
    check_refused(branching_model(), [&](Model& m) { return rename(m, options); }, code, words);
  };
  refuses({.from = {"imge"}, .to = {"x"}}, ErrorCode::not_found, "'image'");
  refuses({.from = {"image"}, .to = {"gain"}}, ErrorCode::invalid_edit, "'image'");
  refuses({.from = {"image"}, .to = {"inner"}}, ErrorCode::invalid_edit, "'inner'");
  refuses({.from = {"image"}}, ErrorCode::invalid_argument, "--to");
}

TEST_CASE("freeze-input reads lists, fills and files") {
  const TempDir folder;
  save_npy(Tensor::of<float>({1, 2}, {5, 6}), folder / "image.npy");
  Model model = branching_model();
  freeze_input(model,
               {.values = {"gain=0.5", "flag=true", "image=" + (folder / "image.npy").string()}});
  CHECK(model.graph().inputs().empty());
  CHECK(run(model, {}).at(0).second == Tensor::of<float>({1, 2}, {-3, -4}));
  check(model);

  Model exact = parse("g (int64[N,2] x) => (int64[N,2] y) { y = Identity(x) }");
  freeze_input(exact, {.values = {"x=[[9007199254740993, 2], [3, -4]]"}});
  CHECK(exact.graph().value("x").constant() ==
        Tensor::of<std::int64_t>({2, 2}, {9007199254740993, 2, 3, -4}));
}

TEST_CASE("freeze-input casts nothing") {
  const auto refuses = [](const FreezeInputOptions& options, ErrorCode code,
                          std::string_view words) {
    check_refused(
        parse("g (uint8[2] pixels) => (uint8[2] y) { y = Identity(pixels) }"),
        [&](Model& m) { return freeze_input(m, options); }, code, words);
  };
  refuses({.values = {"pixels=1,300"}}, ErrorCode::invalid_argument, "300");
  refuses({.values = {"pixels=1.5"}}, ErrorCode::invalid_argument, "1.5");
  refuses({.values = {"pixels=1,2,3"}}, ErrorCode::shape_mismatch, "[2]");
  refuses({.values = {"pixel=1"}}, ErrorCode::not_found, "'pixels'");
  refuses({.tensors = {{"pixels", Tensor::of<float>({1, 2})}}}, ErrorCode::shape_mismatch,
          "float32");
}

}  // namespace
}  // namespace onnx_surgeon::test
