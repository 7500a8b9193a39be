// The census, diff and the choice of nodes.

#include <catch2/catch_test_macros.hpp>

#include "onnx_surgeon/census.h"
#include "onnx_surgeon/diff.h"
#include "onnx_surgeon/inspect.h"
#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

constexpr auto small_chain = R"(
  <ir_version: 8, opset_import: ["" : 17, "mine" : 1]>
  g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> {
    sizes = Constant<value = int64[3] {1, 1, 2}>()
    ones = ConstantOfShape<value = float[1] {1}>(sizes)
    a = Mul(x, w)
    b = Softmax<axis = 0>(a)
    y = mine.Mul(b, ones)
  })";

}  // namespace

TEST_CASE("the census counts operators by domain, and Constant nodes as weights") {
  const Model model = parse(small_chain);
  const Census census = take_census(model);
  CHECK(census.nodes == 5);
  CHECK(census.operators.at("Mul") == 1);
  CHECK(census.operators.at("mine::Mul") == 1);
  CHECK(census.weights.bytes == 32);
  CHECK(weight_bytes(model) == 32);
  CHECK(census.weights_by_type.at(DataType::int64).elements == 3);
  CHECK(census.largest_weights.at(0).name == "sizes");
  CHECK(census.attribute_bytes == 4);
}

TEST_CASE("diff gives each difference as data") {
  const Model first = parse(small_chain);
  const Model second = first.clone();
  CHECK(diff(first, second).empty());
  second.graph().value("b").producer()->set_attribute({"axis", -1});
  second.graph().add_input("z", {DataType::int8, {1}});
  using enum Difference::Kind;
  CHECK(diff(first, second) ==
        std::vector<Difference>{{added, {"input 'z'"}, "", "int8[1]", "int8[1]"},
                                {changed, {"node 'b'", "attribute 'axis'"}, "0", "-1", "0 -> -1"}});
  CHECK(diff(second, first).at(0).kind == removed);
}

TEST_CASE("nodes are chosen, and written as DOT and JSON") {
  const Model model = parse(small_chain);
  CHECK(select_nodes(model).size() == 5);
  CHECK(select_nodes(model, {.operators = {"mul"}}).size() == 2);
  const std::vector<Node> chosen = select_nodes(model, {.operators = {"Soft*"}, .around = {"a"}});
  REQUIRE(chosen == std::vector{*model.graph().value("b").producer()});
  CHECK(to_dot(model, chosen).find("[label=\"Softmax\"];\n") != std::string::npos);
  CHECK(summary_json(model, chosen).find("\"op_type\": \"Softmax\"") != std::string::npos);
  CHECK(summary_json(model).find("op_type") == std::string::npos);
  CHECK(error_of([&] { select_nodes(model, {.names = {"q"}}); }).code() == ErrorCode::not_found);
  CHECK(error_of([&] { to_dot(model.clone(), chosen); }).code() == ErrorCode::invalid_argument);
}

}  // namespace onnx_surgeon::test
