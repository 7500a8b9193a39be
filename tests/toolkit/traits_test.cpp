#include <catch2/catch_test_macros.hpp>
#include <set>

#include "core/helpers.h"
#include "onnx_surgeon/passes/set_shapes.h"
#include "onnx_surgeon/passes/simplify.h"
#include "onnx_surgeon/pipeline.h"
#include "onnx_surgeon/toolkit.h"
#include "onnx_surgeon/version.h"

namespace onnx_surgeon::test {

TEST_CASE("every standard operator has a row that agrees with its definition") {
  std::set<std::string> rows;
  for (const OperatorRow& row : operator_table()) {
    const std::string op_type(row.op_type);
    INFO(op_type);
    CHECK(rows.insert(op_type).second);
    CHECK(find_signature(op_type, row.since));
    CHECK_FALSE(find_signature(op_type, row.since - 1));
    const Signature& last = *find_signature(op_type, newest_opset());
    CHECK(row.until == (last.deprecated ? last.revision : 0));
    CHECK(row.traits.inputs.size() <= last.inputs.list.size());
    if (row.traits.has_any(Trait::keeps_type)) {
      CHECK(last.outputs.list[0].type_variable == last.inputs.list[0].type_variable);
    }
    if (row.traits.has_any(Trait::boolean))
      CHECK_FALSE(last.outputs.list[0].accepts(DataType::float32));
  }
  CHECK(rows == std::set(standard_operators().begin(), standard_operators().end()));
}

TEST_CASE("a moved list is the input that its operator's definition names") {
  for (const MovedList& list : moved_lists()) {
    INFO(list.op_type << " " << list.name);
    const Signature* signature = find_signature(std::string(list.op_type), std::max(list.since, 8));
    CHECK(ascii::lower(signature->inputs.list.at(list.input).name) == list.name);
    CHECK(find_operator_row(list.op_type)->traits.role(list.input) == InputRole::setting);
  }
}

TEST_CASE("Transposes cancel around every element-wise operator") {
  for (const std::string_view op_type : operators_with(Trait::elementwise)) {
    const OperatorRow& row = *find_operator_row(op_type);
    const Signature* signature = find_signature(std::string(op_type), 24);
    if (!signature || !signature->inputs.list[0].accepts(DataType::float32) ||
        !row.traits.has_any(Trait::keeps_type) || row.traits.has_any(Trait::random)) {
      continue;
    }
    INFO(op_type);
    const Model original =
        parse("g (float[2,3,4] x) => (float[2,3,4] y) { a = Transpose<perm = [2,0,1]>(x)  b = " +
                  std::string(op_type) + "(a)  y = Transpose<perm = [1,2,0]>(b) }",
              24);
    Model model = original.clone();
    simplify(model);
    CHECK(op_counts(model) == std::map<std::string, int>{{std::string(op_type), 1}});
    check_same_results(original, model);
  }
}

TEST_CASE("passes treat a plugin's operator by its traits, in a registry of its own") {
  Registry own;
  add_builtins(own);
  const auto same_type = [](const Node& node, const Inference& facts) {
    return std::vector{facts.type(node.input(0))};
  };
  own.add_operator({.op_type = "Soften", .infer = same_type, .traits = {Trait::elementwise}});
  const std::string text = R"(<ir_version: 8, opset_import: ["" : 17, "mine" : 1]>
    g (float[1,3,4] x) => (float[1,3,4] y) {
      a = Transpose<perm = [2,0,1]>(x)  b = mine.Soften(a)  y = Transpose<perm = [1,2,0]>(b) })";

  Model known = parse(text);
  Pipeline({{"simplify"}, {"set-shapes", {{"batch", "5"}}}}, own).run(known);
  CHECK(op_counts(known) == std::map<std::string, int>{{"Soften", 1}});
  CHECK(known.graph().outputs()[0].producer()->domain() == "mine");
  CHECK(to_string(known.graph().outputs()[0].type()) == "float32[5,3,4]");

  Model unknown = parse(text);
  CHECK(simplify(unknown).changes == 0);
  CHECK_FAILS(set_shapes(unknown, {.batch = "5"}), unsupported, "no rule");
}

TEST_CASE("a builder refuses what the opset lacks, and adds nothing") {
  Model model = parse("g (float[2,3] x) => (float[2,3] y) { y = Relu(x) }", 13);
  const std::string before = structure_of(model);
  Builder build = Builder::at_end(model.graph());
  const Value x = model.graph().value("x");
  CHECK_FAILS(build.op("Gelu", {x}), invalid_edit, "came with opset 20");
  CHECK_FAILS(build.op("Upsample", {x}), invalid_edit, "opset 9 was the last");
  CHECK_FAILS(build.op("Sigmiod", {x}), invalid_edit, "did you mean 'Sigmoid'");
  CHECK_FAILS(build.op("Clip", {x}, {{"min", 0.0}}), invalid_edit, "there it is an input");
  CHECK_FAILS(build.op("ReduceSum", {x}, {{"axes", {1}}, {"keep_dims", 1}}), invalid_edit,
              "it has keepdims");
  CHECK(structure_of(model) == before);
  CHECK(model.graph().initializers().empty());

  CHECK(build.op("ReduceSum", {x}, {{"axes", {1}}, {"keepdims", 1}}).producer()->input_count() ==
        2);
  CHECK(build.node({.op_type = "Gelu", .inputs = {x}, .domain = "mine"}).op_type() == "Gelu");
  CHECK(build.node({.op_type = "Gelu", .inputs = {x}, .unchecked = true}).is("Gelu"));
  CHECK(build.op("PreProc", {x}).producer()->is("PreProc"));
}

TEST_CASE("simplify goes on past an attribute that the opset lacks") {
  Model model = parse(R"(g (float[2,3] x) => (float[2,3] y) {
    a = Transpose(x)  b = Relu<consumed_inputs = [0]>(a)  y = Transpose(b) })");
  simplify(model);
  CHECK(op_counts(model) == std::map<std::string, int>{{"Relu", 1}});
}

}  // namespace onnx_surgeon::test
