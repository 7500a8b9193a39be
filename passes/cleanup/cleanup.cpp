#include "onnx_surgeon/passes/cleanup.h"

#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/rewrite.h"
#include "onnx_surgeon/spelling.h"

namespace onnx_surgeon {

Report cleanup(Model& model, const CleanupOptions& options) {
  Transaction transaction(model);
  // With no rules, the driver only removes what is dead.
  Report report = rewrite(model, {});
  Graph& graph = model.graph();
  for (const Value& input : graph.inputs()) {
    if (input.use_count() > 0) continue;
    if (!options.drop_unused_inputs) {
      if (!input.initializer()) {
        report.notes.push_back("input " + quote(input.name()) + " is unused; " +
                               spell_flag("drop-unused-inputs") + " removes it");
      }
      continue;
    }
    report.notes.push_back("removed unused input " + quote(input.name()));
    ++report.changes;
    ++report.counts["unused inputs"];
    graph.remove_input(input);
    if (!input.is_erased()) graph.remove_initializer(input);
  }
  transaction.commit();
  return report;
}

void declare_cleanup(Registry& registry) {
  registry
      .add_pass("cleanup", "Remove the nodes, weights and functions that no output needs", cleanup)
      .keeps_meaning()
      .option("drop-unused-inputs", &CleanupOptions::drop_unused_inputs,
              "Also remove the model's inputs that nothing reads");
}

}  // namespace onnx_surgeon
