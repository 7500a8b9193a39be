#include "onnx_surgeon/passes/infer_shapes.h"

#include <fmt/format.h>

#include <unordered_set>

#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/registry.h"

namespace onnx_surgeon {
namespace {

/// Runtimes share a buffer between inner values whose sizes have equal names. So where the inputs
/// give one name to several axes, inner values tell them apart.
Type with_distinct_names(const Value& value, const Inference& facts) {
  Type type = facts.declarable_type(value);
  if (!value.producer() || value.is_output() || !type.shape() || !facts.shape(value)) return type;
  Shape shape = *type.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Dim& certain = (*facts.shape(value))[axis];
    const bool is_declared =
        value.type().rank() == shape.size() && (*value.shape())[axis] == shape[axis];
    if (is_declared || shape[axis].symbol().empty()) continue;
    shape[axis] = certain.symbol().starts_with('?') ? Dim() : certain;
  }
  return type.with_shape(std::move(shape));
}

void declare_inferred_type(const Value& value, const Inference& facts, Report& report) {
  Type type = with_distinct_names(value, facts);
  if (type == value.type() || (type.is_tensor() && type.dtype() == DataType::undefined)) return;
  if (value.is_output() && !value.graph().owner()) {
    report.notes.push_back(fmt::format("output {}: {} is now {}", quote(value.name()),
                                       to_string(value.type()), to_string(type)));
  }
  value.set_type(std::move(type));
  ++report.changes;
}

/// A branch that is never taken need not fit the inputs, but ONNX Runtime refuses a model in which
/// it can see that. These are the values whose shapes would show it.
std::unordered_set<Value> values_before_misfits(const Model& model, const Inference& facts) {
  std::vector<Value> pending;
  for (const Graph* graph : model.graphs()) {
    if (graph->function() || !graph->owner()) continue;
    for (const Node& node : graph->nodes()) {
      if (!facts.fault(node)) continue;
      for (const Value& input : node.inputs()) pending.push_back(input);
    }
  }
  std::unordered_set<Value> found;
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    const auto node = value && found.insert(value).second ? value.producer() : std::nullopt;
    if (!node) continue;
    for (const Value& input : node->inputs()) pending.push_back(input);
    for (const Graph* body : node->subgraphs()) {
      for (const Value& output : body->outputs()) pending.push_back(output);
    }
  }
  return found;
}

}  // namespace

Report infer_shapes(Model& model, const InferShapesOptions& options) {
  Transaction transaction(model);
  Report report;
  const Inference facts(model, {.trust_dim_names = options.trust_dim_names});
  const auto left_undeclared = values_before_misfits(model, facts);
  for (const Value& input : model.graph().required_inputs()) {
    declare_inferred_type(input, facts, report);
  }
  std::size_t shapeless = 0;
  for (const Graph* graph : model.graphs()) {
    // The types in a function differ from call to call.
    if (graph->function()) continue;
    for (const Node& node : graph->sorted_nodes()) {
      if (const auto fault = graph->owner() ? std::nullopt : facts.fault(node)) {
        throw Error(ErrorCode::shape_mismatch, *fault).at(node);
      }
      for (const Value& output : node.outputs()) {
        if (!output) continue;
        if (!left_undeclared.contains(output)) declare_inferred_type(output, facts, report);
        const Type& type = output.type();
        if (!type.is_known() || (type.is_tensor() && !type.shape())) ++shapeless;
      }
    }
  }
  report.counts = {{"types", report.changes}, {"unknown ranks", shapeless}};
  report.notes.push_back(fmt::format("types declared or corrected: {}; values of unknown rank: {}",
                                     report.changes, shapeless));
  transaction.commit();
  return report;
}

void declare_infer_shapes(Registry& registry) {
  registry
      .add_pass("infer-shapes", "Declare every value's type and shape, correcting wrong ones",
                infer_shapes)
      .option("trust-dim-names", &InferShapesOptions::trust_dim_names,
              "Take axes of the inputs that have one name to have one size")
      .keeps_meaning();
}

}  // namespace onnx_surgeon
