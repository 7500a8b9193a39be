// Random edits, sensible or not, keep the graph's books right, and can be undone.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <unordered_map>

#include "onnx_surgeon/io.h"
#include "onnx_surgeon/pipeline.h"
#include "onnx_surgeon/registry.h"
#include "sketch.h"
#include "support/support.h"

namespace onnx_surgeon::test {
namespace {

std::vector<Value> values_in(const Graph& graph) {
  std::vector<Value> values = graph.inputs();
  for (const Value& weight : graph.initializers()) {
    if (!weight.is_input()) values.push_back(weight);
  }
  for (const Node& node : graph.nodes()) {
    for (const Value& output : node.outputs()) {
      if (output) values.push_back(output);
    }
  }
  return values;
}

// Unlike the saved bytes, this exists for a graph with a cycle too.
std::string listing(const Model& model) {
  std::string text;
  const auto list = [&](const std::vector<Value>& values) {
    for (const Value& value : values) text += value ? value.name() + "," : "-,";
    text += ";";
  };
  for (const Graph* graph : model.graphs()) {
    for (const auto& values : {graph->inputs(), graph->initializers(), graph->outputs()})
      list(values);
    for (const Node& node : graph->nodes()) {
      text += "\n" + node.op_type() + " ";
      list(node.inputs());
      list(node.outputs());
    }
  }
  return text;
}

/// Works out every reader from the nodes' inputs, and compares that with what the values say.
std::string broken_invariant(const Model& model) {
  std::unordered_map<Value, std::size_t> readers;
  for (const Graph* graph : model.graphs()) {
    std::size_t count = 0;
    for (const Node& node : graph->nodes()) {
      ++count;
      if (&node.graph() != graph) return describe(node) + " is in another graph";
      for (const Value& input : node.inputs()) {
        if (!input) continue;
        if (input.is_erased() || graph->find_value(input.name()) != input) {
          return describe(node) + " reads what it cannot see";
        }
        ++readers[input];
      }
      for (const Value& output : node.outputs()) {
        if (output && output.producer() != node) return output.name() + " has another producer";
      }
    }
    if (count != graph->node_count()) return "the count of nodes is wrong";
  }
  for (const Graph* graph : model.graphs()) {
    const auto outputs = graph->outputs();
    if (std::ranges::any_of(outputs, &Value::is_erased)) return "an output is erased";
    for (const Value& value : values_in(*graph)) {
      const auto uses = value.uses();
      const bool is_right =
          graph->find_value(value.name()) == value && uses.size() == readers[value] &&
          value.use_count() >= uses.size() + std::ranges::count(outputs, value) &&
          std::ranges::all_of(uses,
                              [&](const Use& use) { return use.node.input(use.index) == value; });
      if (!is_right) return value.name() + " has the wrong name or readers";
    }
  }
  return "";
}

/// Picks its handles from every graph, and keeps them after they are erased.
class Editor {
 public:
  Editor(Model& model, std::uint64_t seed) : model_(model), random_(seed) {}

  void edit() {
    for (const Graph* graph : model_.graphs()) {
      for (const Value& value : values_in(*graph)) values_.push_back(value);
      for (const Node& node : graph->nodes()) nodes_.push_back(node);
    }
    Graph& graph = *random_.pick(model_.graphs());
    const Value a = random_.pick(values_);
    const Value b = random_.pick(values_);
    const Node node = nodes_.empty() ? Node() : random_.pick(nodes_);
    const std::string name = random_.pick<std::string>({"x0", "a", "b", "c", "const"});
    ValueMap map;
    const std::vector<std::function<void()>> edits{
        [&] { a.replace_uses_with(b); },
        [&] { a.replace_uses_with(Builder::after(node).op("Neg", {a})); },
        [&] { node.output().replace_uses_with(node.input(0)); },
        [&] { a.rename(random_.percent(50) ? name : std::string(b.name())); },
        [&] { a.set_initializer(Tensor::scalar(1, DataType::float32)); },
        [&] { node.set_input(random_.between(0, 2), a); },
        [&] { node.set_inputs({a, {}, b}); },
        [&] { node.erase(); },
        [&] { node.omit_output(random_.between(0, 1)); },
        [&] { node.remove_attribute(random_.pick({"body", "then_branch", "axis"})); },
        [&] { node.add_subgraph(name); },
        [&] { Builder::before(node).op("Add", {a, b}); },
        [&] { Builder::at_end(graph).copy(node, map); },
        [&] { graph.add_input(name, DataType::float32); },
        [&] { graph.remove_input(a); },
        [&] { graph.add_output(a); },
        [&] { graph.remove_output(a); },
        [&] { graph.set_outputs({a, b}); },
        [&] { graph.add_initializer(name, Tensor::of(Ints{1})); },
        [&] { graph.remove_initializer(a); },
        [&] { graph.sort(); }};
    last_ = random_.between(0, std::ssize(edits) - 1);
    edits[last_]();
  }

  /// The second edit is two calls, of which the first may succeed.
  bool last_was_one_call() const { return last_ != 1; }
  std::int64_t last() const { return last_; }

 private:
  Model& model_;
  Random random_;
  std::vector<Value> values_;
  std::vector<Node> nodes_;
  std::int64_t last_ = 0;
};

void edit_and_check(Model& model, std::uint64_t seed) {
  Editor editor(model, seed);
  for (int step = 0; step < 25; ++step) {
    const std::string before = listing(model);
    bool refused = false;
    try {
      editor.edit();
    } catch (const Error&) {
      refused = true;
    }
    INFO("edit number " << editor.last() << " on " << before);
    if (refused && editor.last_was_one_call()) REQUIRE(listing(model) == before);
    // NOLINTNEXTLINE(readability-container-size-empty): a failure then prints the text.
    REQUIRE(broken_invariant(model) == std::string());
  }
}

Model model_for(std::uint64_t seed) {
  Random random(seed);
  return random_model(seed, random_motifs(random));
}

struct NoOptions {};

Report simplify_then_fail(Model& model, const NoOptions& /*options*/) {
  Pipeline({{"simplify", {{"freeze-initializers", "true"}}}, {"set-opset", {{"version", "23"}}}})
      .run(model);
  throw std::runtime_error("a stranger's pass fails halfway");
}

}  // namespace

TEST_CASE("random edits keep every invariant, and a transaction undoes them") {
  for (const std::uint64_t seed : seeds(100)) {
    INFO("PROPERTY_SEED=" << seed << " PROPERTY_CASES=1");
    Model model = model_for(seed);
    const std::string bytes = to_bytes(model);
    {
      const Transaction outer(model);
      Transaction inner(model);
      edit_and_check(model, seed);
      if (seed % 2 == 0) inner.commit();
    }
    // NOLINTNEXTLINE(readability-container-size-empty): a failure then prints the text.
    REQUIRE(broken_invariant(model) == std::string());
    REQUIRE((to_bytes(model) == bytes));
  }
}

TEST_CASE("a randomly edited model saves as a file that loads, unless it has a cycle") {
  for (const std::uint64_t seed : seeds(100)) {
    INFO("PROPERTY_SEED=" << seed << " PROPERTY_CASES=1");
    Model model = model_for(seed);
    edit_and_check(model, ~seed);
    INFO(listing(model));
    std::string bytes;
    try {
      bytes = to_bytes(model);
    } catch (const Error& error) {
      INFO(error.what());
      REQUIRE(error.message().find("cycle") != std::string::npos);
      continue;
    }
    REQUIRE((to_bytes(from_bytes(bytes)) == bytes));
    REQUIRE((to_bytes(model.clone()) == bytes));
  }
}

TEST_CASE("a pass that throws leaves a random model as it was") {
  Registry passes;
  passes.add_pass("fail", "Simplifies, then fails", simplify_then_fail);
  const auto failing = passes.configure("fail", {});
  for (const std::uint64_t seed : seeds(100)) {
    INFO("PROPERTY_SEED=" << seed << " PROPERTY_CASES=1");
    Model model = model_for(seed);
    const std::string bytes = to_bytes(model);
    REQUIRE_THROWS_WITH(failing(model), Catch::Matchers::ContainsSubstring("halfway"));
    // NOLINTNEXTLINE(readability-container-size-empty): a failure then prints the text.
    REQUIRE(broken_invariant(model) == std::string());
    REQUIRE((to_bytes(model) == bytes));
  }
}

}  // namespace onnx_surgeon::test
