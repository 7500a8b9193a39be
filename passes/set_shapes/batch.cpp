#include <fmt/format.h>

#include <algorithm>

#include "onnx_surgeon/toolkit.h"
#include "proof.h"
#include "reshape_inputs.h"

namespace onnx_surgeon::resizing {
namespace {

bool has_axes(Value input) { return input.type().rank() > 0; }

/// The first input that is more than a list of settings.
Value batch_leader(const Graph& graph) {
  const std::vector<Value> inputs = graph.required_inputs();
  const auto rank = [](Value input) { return input.type().rank().value_or(0); };
  auto leader = std::ranges::find_if(inputs, [&](Value input) { return rank(input) > 1; });
  if (leader == inputs.end()) leader = std::ranges::find_if(inputs, has_axes);
  if (leader == inputs.end()) {
    throw Error(ErrorCode::unsupported, "no input has an axis for the batch")
        .hint("give the input a shape first, with " + spell_option(OptionName("shape", "shapes")));
  }
  if (leader->shape()->front().size() == 0) {
    throw Error(ErrorCode::unsupported, "its batch size is 0")
        .at(*leader)
        .hint("set one with " + spell_option(OptionName("shape", "shapes")) + " and " +
              spell_flag("force"));
  }
  return *leader;
}

/// Some exports list every weight as an input. Nothing can be proved of sizes and scales that the
/// caller may override, so those become constants.
void freeze_settings(Graph& graph, Report& report) {
  constexpr std::size_t max_setting_size = 64;
  Remarks notes;
  for (const Value input : graph.inputs()) {
    const auto fallback = input.initializer();
    if (!fallback || fallback->size() > max_setting_size) continue;
    const bool is_setting = std::ranges::any_of(input.uses(), [&](const Use& use) {
      return fallback->dtype() == DataType::int64 ||
             (input_role(use.node, use.index) == InputRole::setting &&
              !has_trait(use.node, Trait::keeps_type));
    });
    if (!is_setting) continue;
    graph.remove_input(input);
    notes.add("input " + quote(input.name()), "its default sets a shape, and is now a constant");
  }
  notes.append_to(report.notes);
}

InputShapes shapes_with(const std::vector<BatchedInput>& inputs, const Dim& size) {
  InputShapes shapes;
  for (const auto& [input, axis] : inputs) {
    shapes.emplace_back(input, *input.shape());
    shapes.back().second[axis] = size;
  }
  return shapes;
}

/// An output is what it was, with the new size on its batch axis.
Type batched_type(const Proof& proof, Value output) {
  Type type = proof.facts.declarable_type(output);
  const auto layout = proof.layout(output);
  if (!layout || type.rank() <= layout->axis) return type;
  Shape shape = *type.shape();
  const Batch& batch = proof.batch;
  const auto old =
      proof.facts.shape(output) ? (*proof.facts.shape(output))[layout->axis].size() : std::nullopt;
  shape[layout->axis] = old == batch.old_size      ? batch.size
                        : old && batch.size.size() ? Dim(*old / batch.old_size * *batch.size.size())
                                                   : Dim();
  return type.with_shape(shape);
}

void describe_output(const Proof& proof, Value output, Remarks& remarks) {
  const auto layout = proof.layout(output);
  if (proof.growth(output))
    return remarks.add("output " + quote(output.name()), "follows the batch size");
  if (proof.is_lost(output) || (layout && *layout == BatchAxis{})) return;
  remarks.add("output " + quote(output.name()),
              layout ? fmt::format("has the batch on axis {}{}", layout->axis,
                                   layout->outer == Dim(1) ? "" : ", interleaved with another")
                     : "has no batch axis");
}

/// For a model whose batch was open already, and whose inputs now have the batch of the proof:
/// whether the outputs that the proof did not reach grow with it. Where inference cannot tell, the
/// model is believed if it declares so, with the symbol `name`.
bool lost_outputs_follow(const Model& model, const Proof& proof,
                         const std::vector<BatchedInput>& inputs, const std::string& name) {
  constexpr std::int64_t factor = 3;
  std::vector<std::pair<Value, std::optional<Shape>>> lost;
  for (const Value output : model.graph().outputs()) {
    if (proof.is_lost(output)) lost.emplace_back(output, proof.facts.shape(output));
  }
  if (lost.empty()) return true;
  const Model larger = model.clone();
  for (const auto& [input, shape] : shapes_with(inputs, proof.batch.old_size * factor))
    larger.graph().input(input.name()).set_type(input.type().with_shape(shape));
  const Inference facts(larger);
  return std::ranges::all_of(lost, [&](const auto& entry) {
    const auto& [output, before] = entry;
    const auto& after = facts.shape(larger.graph().value(output.name()));
    const auto size_in = [](const std::optional<Shape>& shape, std::size_t axis) {
      return shape && axis < shape->size() ? (*shape)[axis].size() : std::nullopt;
    };
    const Shape declared = output.shape().value_or(Shape(before ? before->size() : 0));
    for (std::size_t axis = 0; axis < declared.size(); ++axis) {
      const auto one = size_in(before, axis);
      const auto more = size_in(after, axis);
      if (one && more ? *one > 0 && *more / factor == *one
                      : !name.empty() && declared[axis].symbol() == name)
        return true;
    }
    return false;
  });
}

}  // namespace

std::vector<BatchedInput> batched_inputs(const Graph& graph, Report& report) {
  const Value leader = batch_leader(graph);
  const Dim old = leader.shape()->front();
  const auto is_other_axis = [&](const Dim& dim) {
    return !dim.symbol().empty() && std::ranges::count(*leader.shape(), dim) > 0;
  };
  std::vector<BatchedInput> batched{{leader, 0}};
  for (const Value input : graph.required_inputs()) {
    if (input == leader || !has_axes(input)) continue;
    const Shape& shape = *input.shape();
    const auto named = old.symbol().empty() ? shape.end() : std::ranges::find(shape, old);
    if (named != shape.end()) {
      batched.push_back({input, static_cast<std::size_t>(named - shape.begin())});
    } else if (!is_other_axis(shape[0]) && (!shape[0].size() || shape[0].size() == old.size())) {
      batched.push_back({input, 0});
    } else {
      // Where the batch is open, the model itself says that this input has none.
      (old.size() ? report.warnings : report.notes)
          .push_back(fmt::format("input {} does not start with the batch axis, and stays {}",
                                 quote(input.name()), to_string(shape)));
    }
  }
  return batched;
}

void set_batch(Model& model, const std::vector<BatchedInput>& inputs, const Dim& size, bool force,
               Report& report) {
  Graph& graph = model.graph();
  const Dim old = (*inputs.front().value.shape())[inputs.front().axis];
  const InputShapes shapes = shapes_with(inputs, size);
  const Batch batch{.old_size = old.size().value_or(1),
                    .size = size,
                    .was_dynamic = !old.size(),
                    .is_forced = force};
  if (size.size() == batch.old_size) return reshape_inputs(model, shapes);

  freeze_settings(graph, report);
  // The proof looks at the model as its constants would have it, and then puts the inputs back.
  const InputShapes reference = shapes_with(inputs, batch.old_size);
  InputShapes declared;
  for (const auto& [input, shape] : reference) {
    declared.emplace_back(input, *input.shape());
    input.set_type(input.type().with_shape(shape));
  }
  const Inference facts(model);
  Proof proof(facts, batch);
  for (const auto& [input, axis] : inputs) proof.set(input, {axis, 1});
  proof.follow(graph);

  std::vector<std::pair<Value, Type>> outputs;
  Remarks notes;
  for (const Value output : graph.outputs()) {
    describe_output(proof, output, notes);
    if (!proof.is_lost(output) && !output.is_input())
      outputs.emplace_back(output, batched_type(proof, output));
  }
  const bool is_sound =
      batch.was_dynamic && !force && lost_outputs_follow(model, proof, inputs, old.symbol());
  for (const auto& [input, shape] : declared) input.set_type(input.type().with_shape(shape));
  reshape_inputs(model, shapes);
  for (const auto& [output, type] : outputs) output.set_type(type);
  const std::size_t edits = proof.apply_edits();

  report.changes += edits;
  report.counts["constants"] += edits;
  report.notes.push_back(fmt::format("batch {} is now {}, after {} to constants", to_string(old),
                                     to_string(size), counted(edits, "edit")));
  notes.append_to(report.notes);
  if (!is_sound) proof.warnings.append_to(report.warnings);
}

}  // namespace onnx_surgeon::resizing
