#include "reduce/trials.h"

#include <algorithm>

#include "onnx_surgeon/check.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::reduction {
namespace {

bool passes_checker(const Model& model) {
  try {
    check(model);
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Tells apart the models that edits can make of one original.
std::size_t fingerprint(const Model& model) {
  std::string text;
  const auto add = [&](const std::vector<Value>& values) {
    for (const Value& value : values) (text += value ? value.name() : "") += '\0';
    text += '\n';
  };
  for (const Opset& opset : model.opsets()) text += opset.domain + '\0';
  for (const Value& input : model.graph().inputs()) text += to_string(input.type());
  for (const Graph* graph : model.graphs()) {
    add(graph->inputs());
    add(graph->outputs());
    text += std::to_string(graph->initializers().size());
    for (const Node& node : graph->nodes()) {
      text += node.op_type();
      add(node.inputs());
      add(node.outputs());
    }
  }
  return std::hash<std::string>()(text);
}

Model trivial_model(const std::string& op_type) {
  Model model(13);
  Graph& graph = model.graph();
  const Type type(DataType::float32, {1, 4});
  const Value result = Builder::at_end(graph).op(op_type, {graph.add_input("x", type)});
  result.set_type(type);
  graph.add_output(result);
  return model;
}

}  // namespace

std::size_t count_nodes(const Model& model) {
  std::size_t count = 0;
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) count += node.is("Constant") ? 0 : 1;
  }
  return count;
}

Trials::Trials(const Model& model, const FailureTest& fails, const ReduceOptions& options)
    : fails_(&fails),
      options_(&options),
      best_(first_case(model, options.samples, options.run)),
      is_valid_(passes_checker(model)),
      tried_{fingerprint(best_.model)} {
  if (!test(model, best_.inputs)) {
    throw Error(ErrorCode::unsupported, "the check does not fail on this model")
        .hint("there is nothing to keep while it shrinks");
  }
  if (fails_on_anything()) {
    throw Error(ErrorCode::unsupported, "the check fails even on a trivial model")
        .hint("it must pass where the fault is absent, whatever the model's inputs are");
  }
  if (options.progress) options.progress(result(), "the original fails");
}

bool Trials::test(const Model& model, const NamedTensors& inputs) {
  ++runs_;
  return (*fails_)(model, inputs);
}

// One of the two operators may be the very one that fails.
bool Trials::fails_on_anything() {
  return std::ranges::all_of(std::array{"Identity", "Relu"}, [&](const char* op_type) {
    const Model model = trivial_model(op_type);
    return test(model, sample_inputs(model));
  });
}

bool Trials::make_candidate(const Edit& edit) {
  try {
    if (!edit.apply(best_)) return false;
  } catch (const Error& error) {
    // A broken model may well be what fails, and other edits may still work on it.
    if (obstacle_.empty()) obstacle_ = error.message();
    return false;
  }
  const bool must_run = edit.changes_values && *is_runnable_;
  best_.inputs = needed_inputs(best_);
  prune_records(best_.model);
  return tried_.insert(fingerprint(best_.model)).second &&
         (!is_valid_ || passes_checker(best_.model)) && (!must_run || runs(best_));
}

bool Trials::attempt(const Edit& edit) {
  if (edit.changes_values && !is_runnable_) is_runnable_ = options_->run && runs(best_);
  NamedTensors inputs = best_.inputs;
  std::string made_up = best_.made_up;
  Transaction transaction(best_.model);
  if (!make_candidate(edit) || !test(best_.model, best_.inputs)) {
    best_.inputs = std::move(inputs);
    best_.made_up = std::move(made_up);
    return false;
  }
  transaction.commit();
  ++kept_;
  is_runnable_.reset();
  is_valid_ = is_valid_ || passes_checker(best_.model);
  if (options_->progress) options_->progress(result(), edit.step);
  return true;
}

Reduction Trials::result() const {
  Reduction result{best_.model.clone(), best_.inputs, count_nodes(best_.model), runs_};
  if (!best_.made_up.empty()) {
    result.warnings.push_back("values at the cuts are made up: " + best_.made_up);
  }
  if (!obstacle_.empty()) result.warnings.push_back("some steps could not be tried: " + obstacle_);
  if (!is_valid_) result.warnings.emplace_back("like the original, it fails ONNX's checker");
  return result;
}

}  // namespace onnx_surgeon::reduction
