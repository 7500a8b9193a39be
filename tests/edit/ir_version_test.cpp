// The IR version that set-opset leaves.

#include "helpers.h"
#include "onnx_surgeon/check.h"
#include "onnx_surgeon/passes/merge.h"
#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/runtime.h"
#include "support/wire.h"

namespace onnx_surgeon::test {
namespace {

constexpr const char* plain_graph = "g (float[2] x) => (float[2] y) { y = Relu(x) }";

Model in_ir_14(const std::string& text, const std::string& more_imports = "") {
  return parse(R"(<ir_version: 14, opset_import: ["" : 29)" + more_imports + "]> " + text);
}

void check_held_at(Model model, int version, std::string_view reason, int opset = 9) {
  check_mentions(all_of(set_opset(model, {.version = opset}).notes), reason);
  CHECK(from_bytes(to_bytes(model)).ir_version() == version);
}

TEST_CASE("the IR version follows the opset, down and up") {
  Model model = in_ir_14(plain_graph);
  for (const auto& [opset, version] : {std::pair(27, 13), {17, 8}, {7, 3}, {23, 11}, {28, 14}}) {
    const std::string change =
        "IR version " + std::to_string(model.ir_version()) + " to " + std::to_string(version);
    check_mentions(all_of(set_opset(model, {.version = opset}).notes), change);
    CHECK(model.ir_version() == version);
    check(model);
  }
}

TEST_CASE("the IR version stays on request, and in a pass that raises the opset on its way") {
  Model model = in_ir_14(plain_graph);
  set_opset(model, {.version = 13, .keep_ir_version = true});
  CHECK(model.ir_version() == 14);
  merge(model, parse("g (float[2] y) => (float[2] z) { z = Neg(y) }", 17));
  CHECK(model.opset() == 17);
  CHECK(model.ir_version() == 14);
}

TEST_CASE("a model runs though its IR version is newer than the runtime's") {
  Model model = in_ir_14(plain_graph);
  set_opset(model, {.version = 17, .keep_ir_version = true});
  const Tensor x = Tensor::of_doubles(DataType::float32, {2}, {-1, 2});
  CHECK(run(model, {{"x", x}}).at(0).second.to_doubles() == std::vector{0.0, 2.0});
  CHECK(model.ir_version() == 14);
}

TEST_CASE("the IR version falls even if the opset is the target already") {
  Model model = parse(plain_graph, 17);
  model.require_ir_version(14);
  {
    const Transaction undone(model);
    set_opset(model, {.version = 17});
  }
  CHECK(model.ir_version() == 14);
  CHECK(set_opset(model, {.version = 17}).changes == 1);
  CHECK(model.ir_version() == 8);
  CHECK(set_opset(model, {.version = 17}).changes == 0);
}

TEST_CASE("types, weights, functions and other domains hold the IR version up") {
  check_held_at(in_ir_14("g (int4[2] x) => (int4[2] x) {}"), 10, "element type int4");
  check_held_at(in_ir_14("g (seq(float6e2m3[2]) x) => (seq(float6e2m3[2]) x) {}"), 14,
                "float6e2m3");
  check_held_at(in_ir_14("g (optional(float[2]) x) => (optional(float[2]) x) {}"), 8, "optional");
  check_held_at(in_ir_14("g (float[2] x) => (float[2] y) { y = my.Op<t = float8e5m2 {1}>(x) }",
                         R"(, "my" : 1)"),
                9, "float8e5m2");
  check_held_at(in_ir_14("g (float[1] x = {1}) => (float[1] y) { y = Relu(x) }"), 4, "a weight", 7);
  const std::string imports = R"(, "ai.onnx.ml" : 4, "ai.onnx.preview.training" : 1)";
  check_held_at(in_ir_14(plain_graph, imports), 4, "14 to 4");
  check_held_at(in_ir_14("g (float[2] x) => (float[2] y) { y = ai.onnx.ml.Binarizer(x) }", imports),
                9, "ai.onnx.ml");

  const auto with_function = [](const std::string& overload, Attributes defaults) {
    Model model = in_ir_14(plain_graph);
    model.add_function("my", "F", overload).set_attributes({}, std::move(defaults));
    return model;
  };
  check_held_at(with_function("", {}), 8, "a local function");
  check_held_at(with_function("", {{"alpha", 1}}), 9, "a default");
  check_held_at(with_function("other", {}), 10, "overloaded");
}

TEST_CASE("metadata and fields that are kept as bytes hold the IR version up") {
  using namespace wire;
  const auto with = [](const std::string& in_node, const std::string& in_model, int version = 14) {
    return from_bytes(number(1, version) +
                      field(7, field(1, node("y", "Relu", "x") + in_node) + field(2, "g") +
                                   field(11, declaration("x")) + field(12, declaration("y"))) +
                      field(8, opset("", 21)) + in_model);
  };
  check_held_at(with(field(6, "a doc string"), field(14, entry("key", "value"))), 4, "14 to 4");
  check_held_at(with(field(9, entry("key", "value")), ""), 10, "metadata on a node");
  check_held_at(with(field(10, field(1, "pair")), ""), 11, "several devices");
  check_held_at(with("", number(99, 1)), 14, "a field that this release does not know");
  check_held_at(with("", "", 15), 15, "does not know");
}

}  // namespace
}  // namespace onnx_surgeon::test
