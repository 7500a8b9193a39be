#include "onnx_surgeon/fault_check.h"
#include "onnx_surgeon/spelling.h"

namespace onnx_surgeon {
namespace {

/// Only a branch that is certain not to run need not fit the inputs. ONNX Runtime refuses a model
/// for a misfit in any other, even if the caller would never choose it.
void find_faulty(const Graph& graph, const Inference& facts, std::vector<Node>& found) {
  for (const Node& node : graph.sorted_nodes()) {
    if (facts.fault(node)) {
      found.push_back(node);
      continue;
    }
    const Graph* taken = facts.taken_branch(node);
    for (const Graph* body : node.subgraphs()) {
      if (!taken || body == taken) find_faulty(*body, facts, found);
    }
  }
}

}  // namespace

FaultCheck::FaultCheck(const Model& model) : model_(&model) {
  std::vector<Node> found;
  find_faulty(model.graph(), Inference(model), found);
  faulty_.insert(found.begin(), found.end());
}

Inference FaultCheck::require_no_new_fault(const std::string& hint) const {
  Inference facts(*model_);
  std::vector<Node> found;
  find_faulty(model_->graph(), facts, found);
  for (const Node& node : found) {
    if (faulty_.contains(node)) continue;
    const auto owner = node.graph().owner();
    throw Error(ErrorCode::shape_mismatch, "it cannot run on the new shapes: " + *facts.fault(node))
        .at(node)
        .hint(owner && owner->is("If") ? "if its branch is not needed, remove that first with " +
                                             spell_pass("freeze-input") + " and " +
                                             spell_pass("simplify") + "; otherwise, " + hint
                                       : hint);
  }
  return facts;
}

}  // namespace onnx_surgeon
