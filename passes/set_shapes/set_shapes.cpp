#include "onnx_surgeon/passes/set_shapes.h"

#include <fmt/format.h>

#include <algorithm>

#include "named_dims.h"
#include "onnx_surgeon/fault_check.h"
#include "onnx_surgeon/interface.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/toolkit.h"
#include "reshape_inputs.h"

namespace onnx_surgeon {
namespace resizing {
namespace {

void require_shape_fits(Value input, const Shape& shape) {
  const Type& type = input.type();
  if (!type.is_tensor() || type.rank().value_or(shape.size()) != shape.size()) {
    throw Error(ErrorCode::shape_mismatch, fmt::format("it is {}, and cannot take the shape {}",
                                                       to_string(type), to_string(shape)))
        .at(input);
  }
  require_default_fits(input, shape);
}

InputShapes read_shapes(const Graph& graph, const std::vector<std::string>& words) {
  const std::vector<Value> required = graph.required_inputs();
  std::vector<Assignment> assignments;
  std::unordered_set<std::string> names;
  for (const std::string& word : words) {
    const bool is_bare = required.size() == 1 && word.find('=') == std::string::npos;
    assignments.push_back(is_bare ? Assignment{required[0].name(), word}
                                  : split_assignment(word, graph));
    names.insert(assignments.back().name);
  }
  InputShapes shapes;
  std::unordered_set<Value> seen;
  for (const auto& [name, text] : assignments) {
    const bool is_pattern = is_glob(name) && !graph.find_value(name);
    const Shape shape = parse_shape(text);
    for (const Value input :
         is_pattern ? values_matching(name, required, "input") : std::vector{graph.input(name)}) {
      if (is_pattern && names.contains(input.name())) continue;
      if (!seen.insert(input).second) {
        throw Error(ErrorCode::invalid_argument, spell_option(OptionName("shape", "shapes")) +
                                                     " names " + quote(input.name()) + " twice");
      }
      require_shape_fits(input, shape);
      shapes.emplace_back(input, shape);
    }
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
              "it must be a positive number or a name, not " + quote(word));
}

/// Takes out of `shapes` the change of a fixed batch, which is a first axis and whichever axis of
/// each other input changes alike. Returns those axes and their new size.
std::pair<std::vector<BatchedInput>, Dim> take_batch(InputShapes& shapes) {
  const auto leader = std::ranges::find_if(shapes, [](const auto& entry) {
    const auto& [input, shape] = entry;
    return input.type().rank() >= 2U && !input.initializer() && input.shape()->front().size() > 0 &&
           shape.front().size() != 0 && shape.front() != input.shape()->front();
  });
  if (leader == shapes.end()) return {};
  const Dim old = leader->first.shape()->front();
  const Dim size = leader->second.front();
  std::vector<BatchedInput> batched;
  for (auto& [input, shape] : shapes) {
    for (std::size_t axis = 0; input.shape() && axis < shape.size(); ++axis) {
      if ((*input.shape())[axis] != old || shape[axis] != size) continue;
      batched.push_back({input, axis});
      shape[axis] = old;
      break;
    }
  }
  return {batched, size};
}

/// The other axes change first, since a new batch may write their sizes into a Reshape.
void reshape_with_proof(Model& model, InputShapes shapes, bool was_sound, Report& report) {
  const auto [batched, size] = take_batch(shapes);
  // Sizes at which the model cannot run are not built into it.
  if (was_sound) require_no_built_in_size(model, shapes, report);
  reshape_inputs(model, shapes);
  if (!batched.empty()) set_batch(model, batched, size, false, report);
}

void require_a_size(const SetShapesOptions& options) {
  if (options.shapes.empty() && options.dims.empty() && options.batch.empty()) {
    throw Error(ErrorCode::invalid_argument, "give " + spell_option(OptionName("shape", "shapes")) +
                                                 " as NAME=1x3x640x640, " +
                                                 spell_option(OptionName("dim", "dims")) +
                                                 " as NAME=N, or " + spell_option("batch"));
  }
}

/// One line for each new type, as a decoder has scores of caches.
void describe_changes(const std::vector<Value>& changed, Report& report) {
  std::unordered_map<std::string, std::size_t> counts;
  for (const Value value : changed) ++counts[to_string(value.type())];
  for (const Value value : changed) {
    const std::string type = to_string(value.type());
    const std::size_t count = std::exchange(counts[type], 0);
    if (count == 0) continue;
    report.notes.push_back(
        fmt::format("{} {} now {}", quote(value.name()),
                    count == 1 ? "is" : fmt::format("and {} more are", count - 1), type));
  }
}

void declare_options(PassDeclaration<SetShapesOptions> pass) {
  pass.validate(require_a_size)
      .option("shape", &SetShapesOptions::shapes,
              "NAME=1x3x640x640, where words are symbols and NAME may be a glob; a model's only "
              "input needs no NAME=")
      .field_name("shapes")
      .syntax([](const std::string& word) { parse_shape(word.substr(word.rfind('=') + 1)); })
      .option("dim", &SetShapesOptions::dims,
              "NAME=N gives a named dimension a size in every input, and NAME=OTHER renames it")
      .field_name("dims")
      .assignment("NAME=N")
      .syntax(read_new_dim)
      .option("batch", &SetShapesOptions::batch,
              "A number or a symbol; also rewrites the constants that hold the old batch size")
      .syntax(read_batch)
      .option("force", &SetShapesOptions::force,
              "Go on without proof that the model can take the new sizes");
}

}  // namespace
}  // namespace resizing

Report set_shapes(Model& model, const SetShapesOptions& options) {
  check_options(options, resizing::declare_options);
  const Graph& graph = model.graph();
  std::vector<std::pair<Value, Type>> before;
  for (const Value input : graph.inputs()) before.emplace_back(input, input.type());

  // Only a symbol's new name changes an output by itself.
  for (const Value output : options.dims.empty() ? std::vector<Value>() : graph.outputs()) {
    if (!output.is_input()) before.emplace_back(output, output.type());
  }

  const FaultCheck faults(model);
  Transaction transaction(model);
  Report report;
  const bool gives_size = !options.dims.empty() && resizing::set_named_dims(model, options.dims);
  const resizing::InputShapes shapes = resizing::read_shapes(graph, options.shapes);
  resizing::require_same_frames(shapes);
  if (!shapes.empty() && options.force) resizing::reshape_inputs(model, shapes);
  if (!shapes.empty() && !options.force)
    resizing::reshape_with_proof(model, shapes, faults.was_sound(), report);
  if (!options.batch.empty()) {
    const Dim size = resizing::read_batch(options.batch);
    resizing::set_batch(model, resizing::batched_inputs(graph, report), size, options.force,
                        report);
  }
  const Inference facts = faults.require_no_new_fault(
      gives_size ? "the sizes must suit each other, and any that the model has built in"
                 : "the model has other sizes built in; export it again at this size");
  if (gives_size || !shapes.empty() || !options.batch.empty()) declare_outputs(model, facts);

  std::vector<Value> changed;
  for (const auto& [value, type] : before) {
    if (value.is_erased() || value.type() == type) continue;
    changed.push_back(value);
    if (!value.is_input() && value.is_output()) continue;
    ++report.counts["inputs"];
    resizing::update_export_metadata(model, type, value.type());
  }
  report.changes += changed.size();
  resizing::describe_changes(changed, report);
  if (report.changes == 0) return {.notes = {"the inputs have these shapes already"}};
  transaction.commit();
  return report;
}

void declare_set_shapes(Registry& registry) {
  resizing::declare_options(registry.add_pass(
      "set-shapes", "Change the shapes of inputs, or the batch size", set_shapes));
}

}  // namespace onnx_surgeon
