#include "onnx_surgeon/passes/toposort.h"

#include "onnx_surgeon/registry.h"

namespace onnx_surgeon {

Report toposort(Model& model, const ToposortOptions& /*options*/) {
  Transaction transaction(model);
  Report report;
  for (Graph* graph : model.graphs()) {
    if (graph->sort()) ++report.changes;
  }
  report.counts = {{"graphs", report.changes}};
  if (report.changes > 0)
    report.notes.push_back("graphs sorted: " + std::to_string(report.changes));
  transaction.commit();
  return report;
}

void declare_toposort(Registry& registry) {
  registry.add_pass("toposort", "Put every node after the nodes that it reads", toposort)
      .keeps_meaning();
}

}  // namespace onnx_surgeon
