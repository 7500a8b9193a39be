#include <set>

#include "helpers.h"

namespace onnx_surgeon::test {
namespace {

constexpr const char* branching = R"(
  g (float[2] x, bool c) => (float[2] y) <float[2] w = {1, 2}> {
    [first] a = Relu(x)
    [second] b = Add(a, w)
    [choice] y = If(c) <
      then_branch = t () => (float[2] p) { p = Mul(a, a) },
      else_branch = e () => (float[2] q) { q = Neg(b) }>
  })";

TEST_CASE("uses reach into subgraphs") {
  const Model model = parse(branching);
  Graph& graph = model.graph();
  const Value a = graph.value("a");
  CHECK(a.use_count() == 3);
  for (const Use& use : a.uses()) CHECK(use.node.input(use.index) == a);
  CHECK(graph.node("choice").captures().size() == 2);
  CHECK(graph.value("b").sole_reader().value().is("Neg"));
  CHECK_FAILS(graph.node("second").erase(), invalid_edit, "Neg");

  a.replace_uses_with(graph.input("x"));
  graph.node("first").erase();
  check_same_results(parse(R"(g (float[2] x, bool c) => (float[2] y) <float[2] w = {1, 2}> {
    b = Add(x, w)  square = Mul(x, x)  minus = Neg(b)  y = Where(c, square, minus) })"),
                     model);
}

TEST_CASE("erasing a node releases what its subgraphs read, and their handles") {
  const Model model = parse(branching);
  Graph& graph = model.graph();
  const Graph& inner = graph.node("choice").subgraph("then_branch");
  const Value p = inner.value("p");
  graph.set_outputs({graph.value("b")});
  graph.node("choice").erase();
  CHECK(graph.value("a").use_count() == 1);
  CHECK(inner.is_erased());
  CHECK(p.is_erased());
  CHECK(model.graphs().size() == 1);
}

TEST_CASE("a value cannot be read where it is not visible") {
  const Model model = parse(branching);
  const Model other = parse(branching);
  const std::string before = to_bytes(model);
  Graph& graph = model.graph();
  const Value p = graph.node("choice").subgraph("then_branch").value("p");
  CHECK_FAILS(graph.node("first").set_input(0, p), invalid_edit, "not visible");
  CHECK_FAILS(graph.value("a").replace_uses_with(p), invalid_edit, "not visible");
  CHECK_FAILS(graph.add_output(other.graph().value("a")), invalid_edit, "another model");
  CHECK(to_bytes(model) == before);
}

TEST_CASE("an output keeps its name and type when it is replaced") {
  const Model model =
      parse("g (float[2] x) => (float[2] y, float[2] z) { y = Relu(x) z = Neg(x) }");
  Graph& graph = model.graph();
  const Value y = graph.output("y");
  std::string producer = "Identity";
  SECTION("by a value computed from it") {
    const Value result = Builder::at_end(graph).op(producer = "Abs", {y});
    y.replace_uses_with(result);
    CHECK(result.producer().value().input(0) == y);
  }
  SECTION("by an input") { y.replace_uses_with(graph.input("x")); }
  SECTION("by another output") { y.replace_uses_with(graph.output("z")); }
  SECTION("by a weight") { y.replace_uses_with(graph.add_initializer("w", ramp(2))); }
  CHECK(names_of(graph.inputs()) == "x");
  CHECK(names_of(graph.outputs()) == "y z");
  CHECK(producer_of(model, "y").op_type() == producer);
  CHECK(to_string(graph.output("y").type()) == "float32[2]");
  check(model);
}

TEST_CASE("erased and null handles throw") {
  const Model model = parse("g (float[2] x) => (float[2] y) { dead = Neg(x) y = Relu(x) }");
  const Node node = producer_of(model, "dead");
  const Value value = node.output();
  node.erase();
  CHECK_FALSE(model.graph().find_value("dead"));
  CHECK_FAILS(node.op_type(), invalid_edit, "erased");
  CHECK_FAILS(node.erase(), invalid_edit, "erased");
  CHECK_FAILS(value.name(), invalid_edit, "erased");
  CHECK_FAILS(producer_of(model, "y").set_input(0, value), invalid_edit, "erased");
  CHECK_FAILS(Value().name(), invalid_edit, "");
  CHECK_FAILS(Node().inputs(), invalid_edit, "");
  CHECK_FALSE(Value().producer_if("Relu"));
}

TEST_CASE("a loop over nodes skips the erased and does not see the new") {
  const Model model =
      parse("g (float[2] x) => (float[2] y) { a = Neg(x) b = Abs(x) c = Exp(x) y = Relu(x) }");
  std::string seen;
  for (const Node& node : model.graph().nodes()) {
    seen += node.op_type();
    if (!node.is("Neg")) continue;
    Builder build = Builder::after(node);
    node.erase();
    producer_of(model, "b").erase();
    build.op("Sin", {model.graph().input("x")});
  }
  CHECK(seen == "NegExpRelu");
  CHECK(ops_of(model.graph()) == "Sin Exp Relu");
}

TEST_CASE("names are unique around and inside a graph") {
  const Model model = parse(branching);
  Graph& graph = model.graph();
  Graph& inner = graph.node("choice").subgraph("then_branch");
  CHECK(graph.unique_name("fresh") == "fresh");
  CHECK(graph.unique_name("p") != "p");
  CHECK(inner.unique_name("a") != "a");
  CHECK_FAILS(graph.value("a").rename("p"), invalid_edit, "taken");
  CHECK_FAILS(inner.value("p").rename("x"), invalid_edit, "taken");
  CHECK_FAILS(graph.add_input("w", DataType::float32), invalid_edit, "taken");
  CHECK_FAILS(graph.node("secnod"), not_found, "did you mean 'second'");

  std::set<std::string> values;
  std::set<std::string> nodes{"first"};
  for (int i = 0; i < 20; ++i) {
    const Node made = Builder::at_end(i % 2 == 0 ? graph : inner)
                          .node({.op_type = "Relu", .inputs = {graph.input("x")}, .name = "first"});
    values.insert(made.output().name());
    nodes.insert(made.name());
  }
  CHECK(values.size() == 20);
  CHECK(nodes.size() == 21);
  graph.value("a").rename("renamed");
  check_same_results(parse(branching), model);
}

TEST_CASE("an erased value's name is free, and an undo gives it back") {
  Model model = parse("g (float[2] x) => (float[2] y) { spare = Neg(x)  y = Relu(x) }");
  Graph& graph = model.graph();
  const Value spare = graph.value("spare");
  for (const bool is_taken_meanwhile : {false, true}) {
    {
      const Transaction undone(model);
      spare.producer().value().erase();
      CHECK_FALSE(graph.find_value("spare"));
      if (is_taken_meanwhile) {
        const Value weight = graph.add_initializer("spare", Tensor::of(Ints{1}));
        CHECK(graph.value("spare") == weight);
        weight.rename("other");
        CHECK_FALSE(graph.find_value("spare"));
      }
    }
    CHECK(graph.value("spare") == spare);
    CHECK_FALSE(graph.find_value("other"));
  }
}

TEST_CASE("nodes whose attributes are the same bytes in a file are edited apart") {
  const Model model = from_bytes(to_bytes(parse(R"(g (float[2,2] x, bool c) => (float[2,2] y) {
    [first] a = Softmax<axis = 0>(x)
    [second] y = Softmax<axis = 0>(a)
    [one] p = If(c) <then_branch = t () => (u) { u = Neg(x) }, else_branch = e () => (v) { v = Abs(x) }>
    [two] q = If(c) <then_branch = t () => (u) { u = Neg(x) }, else_branch = e () => (v) { v = Abs(x) }>
  })")));
  const Graph& graph = model.graph();
  graph.node("first").set_attribute({"axis", 1});
  CHECK(graph.node("second").int_attribute("axis", -1) == 0);
  CHECK(graph.node("two").subgraph("then_branch").owner() == graph.node("two"));
}

TEST_CASE("order survives many insertions at one place") {
  const Model model = parse("g (float[2] x) => (float[2] y) { a = Neg(x) y = Relu(a) }");
  const Node last = producer_of(model, "y");
  for (int i = 0; i < 500; ++i) Builder::before(last).op("Abs", {model.graph().input("x")});
  std::size_t ordered = 0;
  Node previous;
  for (const Node& node : model.graph().nodes()) {
    if (previous && previous.precedes(node) && !node.precedes(previous)) ++ordered;
    previous = node;
  }
  CHECK(ordered == 501);
}

Model model_with_lists(int opset) {
  Model model(opset);
  Value value = model.graph().add_input("x", {DataType::float32, {4, 6}});
  Builder build = Builder::at_end(model.graph());
  value =
      build.op("Slice", {value}, {{"starts", {1}}, {"ends", {5}}, {"axes", {1}}, {"steps", {1}}});
  value = build.op("Pad", {value}, {{"pads", {0, 1, 0, 1}}});
  value = build.op("Unsqueeze", {value}, {{"axes", {0}}});
  value = build.op("Tile", {value}, {{"repeats", {2, 1, 1}}});
  value = build.op("ReduceSum", {value}, {{"axes", {0}}});
  value = build.op("Squeeze", {value}, {{"axes", {0}}});
  value = build.node({"Split", {value}, {{"split", {1, 3}}}, 2}).output(1);
  value = build.node({"TopK", {value}, {{"k", 2}}, 2}).output();
  value = build.op("ReduceMax", {value}, {{"axes", {1}}});
  value = build.op("Reshape", {value}, {{"shape", {3}}});
  value = build.op("Expand", {value}, {{"shape", {2, 3}}});
  value.rename("y");
  model.graph().add_output(value);
  return model;
}

TEST_CASE("the builder puts integer lists where each opset wants them") {
  for (const int opset : {9, 10, 11, 13, 18}) {
    INFO(opset);
    const Model saved = from_bytes(to_bytes(model_with_lists(opset)));
    CHECK(to_string(saved.graph().output("y").type()) == "float32[2,3]");
    check_same_results(model_with_lists(17), saved);
  }
}

TEST_CASE("copy and splice bring subgraphs and weights into another model") {
  const Model source = parse(branching);
  const Model target = parse("g (float[2] x, bool c) => (float[2] a) { a = Identity(x) }");
  Graph& graph = target.graph();
  Builder build = Builder::at_end(graph);
  ValueMap values{{source.graph().input("x"), graph.value("a")}};
  CHECK_FAILS(build.splice(source.graph(), values), invalid_edit, "'c'");
  CHECK_FAILS(build.copy(source.graph().node("second"), values), invalid_edit, "another model");
  CHECK(ops_of(graph) == "Identity");

  values = {{source.graph().input("x"), graph.value("a")},
            {source.graph().input("c"), graph.input("c")}};
  graph.set_outputs(build.splice(source.graph(), values));
  CHECK(ops_of(graph) == "Identity Relu Add If");
  CHECK(names_of(graph.initializers()) == "w");
  check_same_results(source, target);

  ValueMap same_inputs;
  const Node twin = build.copy(graph.node("choice"), same_inputs);
  CHECK(twin.captures().size() == 2);
  graph.output("y").replace_uses_with(twin.output());
  check_same_results(source, target);
}

void edit_everything(Model& model) {
  Graph& graph = model.graph();
  const Value x = graph.input("x");
  graph.value("a").replace_uses_with(Builder::at_start(graph).op("Abs", {x}));
  graph.node("first").erase();
  graph.node("second").set_operator("Custom", "my.domain");
  graph.node("second").set_attribute({"alpha", 0.5});
  graph.value("w").set_initializer(ramp(2));
  x.rename("image");
  x.set_type({DataType::float16, {"n"}});
  graph.reorder_inputs({graph.input("c"), x});
  graph.set_outputs({graph.value("b")});
  graph.node("choice").erase();
  graph.remove_input(graph.input("c"));
  model.add_function("local", "f", "overload");
  model.set_opset("", 21);
  model.set_metadata({.doc_string = "edited"});
}

TEST_CASE("a clone is equal and independent, and a move keeps handles") {
  const Model original = parse(branching);
  const std::string before = to_bytes(original);
  Model copy = original.clone();
  CHECK(to_bytes(copy) == before);
  edit_everything(copy);
  CHECK(to_bytes(original) == before);
  const Value image = copy.graph().input("image");
  const Model moved = std::move(copy);
  CHECK(&image.graph().model() == &moved);
}

TEST_CASE("transactions nest") {
  Model model = parse(branching);
  const std::string before = to_bytes(model);
  const Node first = model.graph().node("first");
  SECTION("the outer one undoes a committed inner one") {
    {
      const Transaction outer(model);
      Transaction inner(model);
      edit_everything(model);
      inner.commit();
      CHECK(first.is_erased());
    }
    CHECK(first.output().use_count() == 3);
    CHECK(to_bytes(model) == before);
  }
  SECTION("the inner one undoes only its own edits") {
    Transaction outer(model);
    first.output().set_type(DataType::float32);
    const std::string typed = to_bytes(model);
    Value added;
    {
      const Transaction inner(model);
      added = model.graph().add_initializer("added", ramp(1));
      edit_everything(model);
    }
    outer.commit();
    CHECK(added.is_erased());
    CHECK(to_bytes(model) == typed);
    CHECK(typed != before);
  }
}

TEST_CASE("a weight listed as an input is a constant only before IR version 4") {
  const std::string text =
      R"(, opset_import: ["" : 8]> g (float[2] x, float[2] w = {1, 2}) => (float[2] y) { y = Add(x, w) })";
  const Model recent = parse("<ir_version: 4" + text);
  const Value overridable = recent.graph().input("w");
  CHECK_FALSE(overridable.constant());
  CHECK(names_of(recent.graph().required_inputs()) == "x");
  recent.graph().remove_input(overridable);
  CHECK(overridable.constant() == ramp(2, 1));

  Model old = parse("<ir_version: 3" + text);
  producer_of(old, "y").set_input(0, Builder::at_start(old.graph()).constant(ramp(2), "added"));
  for (const int version : {3, 4}) {
    old.require_ir_version(version);
    check(old);
    const Model saved = from_bytes(to_bytes(old));
    CHECK(saved.ir_version() == version);
    CHECK(names_of(saved.graph().inputs()) == "x");
    CHECK(saved.graph().value("w").constant() == ramp(2, 1));
    CHECK(saved.graph().value("added").constant() == ramp(2));
  }
}

}  // namespace
}  // namespace onnx_surgeon::test
