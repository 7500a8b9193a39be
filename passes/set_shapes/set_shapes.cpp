#include "onnx_surgeon/passes/set_shapes.h"

#include "editing/annotations.h"
#include "editing/words.h"
#include "onnx_surgeon/registry.h"
#include "set_shapes/reshape_inputs.h"

namespace onnx_surgeon {
namespace batching {
namespace {

std::pair<Value, Shape> read_shape(const Graph& graph, const std::string& word) {
  const std::vector<Value> required = graph.required_inputs();
  const auto [name, text] =
      required.size() == 1 && word.find('=') == std::string::npos
          ? editing::Assignment{required[0].name(), word}
          : editing::split_assignment(word, graph, "--shape NAME=1x3x640x640");
  const Value input = graph.input(name);
  const Shape shape = parse_shape(text);
  const Type& type = input.type();
  const auto fallback = input.initializer();
  if (!type.is_tensor() || type.rank().value_or(shape.size()) != shape.size() ||
      (fallback && !editing::are_compatible(fallback->type(), type.with_shape(shape)))) {
    throw Error(ErrorCode::shape_mismatch,
                fmt::format("it is {}{}, and cannot take the shape {}", to_string(type),
                            fallback ? " with a default" : "", to_string(shape)))
        .at(input);
  }
  return {input, shape};
}

InputShapes read_shapes(const Graph& graph, const std::vector<std::string>& words) {
  InputShapes shapes;
  std::unordered_set<Value> seen;
  for (const std::string& word : words) {
    const Value input = shapes.emplace_back(read_shape(graph, word)).first;
    if (seen.insert(input).second) continue;
    throw Error(ErrorCode::invalid_argument, "--shape names " + quote(input.name()) + " twice");
  }
  return shapes;
}

Dim read_batch(const std::string& word) {
  if (word.find_first_not_of("+-.,0123456789 ?") != std::string::npos) return word;
  if (word == "-1" || word == "?") return "batch";
  std::int64_t size = 0;
  if (word.size() < 10 && word.find_first_not_of("0123456789") == std::string::npos)
    size = std::stoll(word);
  if (size > 0) return size;
  throw Error(ErrorCode::invalid_argument,
              "--batch needs a positive number or a name, not " + quote(word));
}

/// A branch that cannot run on these shapes may never be taken, so only the main graph is judged.
void require_runnable(const Graph& graph, const Inference& facts) {
  for (const Node& node : graph.sorted_nodes()) {
    const auto fault = facts.fault(node);
    if (!fault) continue;
    throw Error(ErrorCode::shape_mismatch, "it cannot run on the new shapes: " + *fault)
        .at(node)
        .hint("the model may have sizes written into it; --batch reaches those of the batch");
  }
}

}  // namespace
}  // namespace batching

Report set_shapes(Model& model, const SetShapesOptions& options) {
  if (options.shapes.empty() && options.batch.empty()) {
    throw Error(ErrorCode::invalid_argument, "give --shape NAME=1x3x640x640, or --batch");
  }
  const Graph& graph = model.graph();
  std::vector<std::pair<Value, Type>> before;
  for (const Value input : graph.inputs()) before.emplace_back(input, input.type());

  Transaction transaction(model);
  Report report;
  const batching::InputShapes shapes = batching::read_shapes(graph, options.shapes);
  if (!shapes.empty()) batching::reshape_inputs(model, shapes);
  if (!options.batch.empty())
    batching::set_batch(model, batching::read_batch(options.batch), report);
  const Inference facts(model);
  batching::require_runnable(graph, facts);
  editing::declare_outputs(model, facts);

  for (const auto& [input, type] : before) {
    if (input.is_erased() || input.type() == type) continue;
    ++report.changes;
    report.notes.push_back(
        fmt::format("{} is now {}", quote(input.name()), to_string(input.type())));
  }
  if (report.changes == 0) return {.notes = {"the inputs have these shapes already"}};
  transaction.commit();
  return report;
}

void declare_set_shapes(Registry& registry) {
  registry.add_pass("set-shapes", "Change the shapes of inputs, or the batch size", set_shapes)
      .option("shape", &SetShapesOptions::shapes,
              "NAME=1x3x640x640, where words are symbols; a model's only input needs no NAME=")
      .option("batch", &SetShapesOptions::batch,
              "A number or a symbol; also rewrites the constants that hold the old batch size");
}

}  // namespace onnx_surgeon
