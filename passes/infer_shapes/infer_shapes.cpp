#include "onnx_surgeon/passes/infer_shapes.h"

#include <fmt/format.h>

#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/registry.h"

namespace onnx_surgeon {
namespace {

void declare_inferred_type(const Value& value, const Inference& facts, Report& report) {
  Type type = facts.declarable_type(value);
  if (type == value.type() || (type.is_tensor() && type.dtype() == DataType::undefined)) return;
  if (value.is_output() && !value.graph().owner()) {
    report.notes.push_back(fmt::format("output {}: {} is now {}", quote(value.name()),
                                       to_string(value.type()), to_string(type)));
  }
  value.set_type(std::move(type));
  ++report.changes;
}

}  // namespace

Report infer_shapes(Model& model, const InferShapesOptions& /*options*/) {
  Transaction transaction(model);
  Report report;
  const Inference facts(model);
  std::size_t shapeless = 0;
  for (const Graph* graph : model.graphs()) {
    // The types in a function differ from call to call.
    if (graph->function()) continue;
    for (const Node& node : graph->sorted_nodes()) {
      // A branch that is never taken with these inputs need not fit them.
      if (const auto fault = graph->owner() ? std::nullopt : facts.fault(node)) {
        throw Error(ErrorCode::shape_mismatch, *fault).at(node);
      }
      for (const Value& output : node.outputs()) {
        if (!output) continue;
        declare_inferred_type(output, facts, report);
        const Type& type = output.type();
        if (!type.is_known() || (type.is_tensor() && !type.shape())) ++shapeless;
      }
    }
  }
  report.notes.push_back(fmt::format("types declared or corrected: {}; values of unknown rank: {}",
                                     report.changes, shapeless));
  transaction.commit();
  return report;
}

void declare_infer_shapes(Registry& registry) {
  registry
      .add_pass("infer-shapes", "Declare every value's type and shape, correcting wrong ones",
                infer_shapes)
      .keeps_meaning();
}

}  // namespace onnx_surgeon
