#include "old_ending.h"

#include <algorithm>

#include "onnx_surgeon/passes/cleanup.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::nms {

void remove_old_ending(Model& model, Report& report) {
  Graph& graph = model.graph();
  const std::set<std::string> domains_before = domains_in_use(model);
  std::vector<std::pair<Value, std::string>> inputs;
  for (const Value& input : graph.required_inputs()) inputs.emplace_back(input, input.name());

  report.changes += cleanup(model, {.drop_unused_inputs = true}).changes;
  std::size_t& removed = report.counts["removed inputs"];
  for (const auto& [input, name] : inputs) {
    if (!input.is_erased()) continue;
    ++removed;
    report.notes.push_back("removed input " + quote(name));
  }
  const std::set<std::string> domains = domains_in_use(model);
  for (const std::string& domain : domains_before) {
    if (!domain.empty() && !domains.contains(domain)) model.remove_opset(domain);
  }
}

void mend_declared_types(const Model& model) {
  const Inference facts(model);
  for (const Value& input : model.graph().required_inputs())
    input.set_type(facts.declarable_type(input));
  for (const Node& node : model.graph().nodes()) {
    for (const Value& value : node.outputs()) {
      if (value && !value.is_output() && value.type().is_known()) {
        value.set_type(facts.declarable_type(value));
      }
    }
  }
}

}  // namespace onnx_surgeon::nms
