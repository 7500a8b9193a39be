#include "imports.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "onnx_surgeon/operators.h"
#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::merging {
namespace {

void raise_standard_opset(Model& model, int version, std::string_view which, Report& report) {
  const int before = model.opset();
  if (before == version) return;
  set_opset(model, {.version = version, .keep_ir_version = true});
  report.notes.push_back(fmt::format("converted {} from opset {} to {}", which, before, version));
}

/// Nothing converts other domains, so each operator must be the same in both versions.
void raise_other_opset(Model& model, const std::string& domain, int version) {
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) {
      if (node.domain() != domain || model.find_function(node)) continue;
      const auto revision = operator_revision(node.op_type(), node.opset(), domain);
      if (revision && revision == operator_revision(node.op_type(), version, domain)) continue;
      throw Error(
          ErrorCode::unsupported,
          fmt::format("it is in version {} of {}, and may mean something else in version {}",
                      node.opset(), quote(domain), version))
          .at(node);
    }
  }
  model.set_opset(domain, version);
  for (Function* function : model.functions()) {
    if (function->body().opset(domain) != 0) function->set_opset(domain, version);
  }
}

bool uses_domain(const Model& model, const std::string& domain) {
  return std::ranges::any_of(model.graphs(), [&](const Graph* graph) {
    return std::ranges::any_of(graph->nodes(), [&](const Node& n) { return n.domain() == domain; });
  });
}

void copy_function(Model& model, const Function& source, const std::string& name) {
  Function& copy = model.add_function(source.domain(), name, source.overload());
  for (const Opset& opset : std::vector(copy.opsets())) copy.remove_opset(opset.domain);
  for (const Opset& opset : source.opsets()) copy.set_opset(opset.domain, opset.version);
  copy.set_attributes(source.attribute_names(), source.attribute_defaults());
  Graph& body = copy.body();
  body.set_metadata(source.body().metadata());
  ValueMap values;
  for (const Value input : source.body().inputs()) {
    values[input] = body.add_input(input.name(), input.type());
  }
  body.set_outputs(Builder::at_end(body).splice(source.body(), values));
}

}  // namespace

void align_opsets(Model& model, Model& other, Report& report) {
  if (model.opset() != 0 && other.opset() != 0 && model.opset() != other.opset()) {
    constexpr int oldest_target = 7;
    const int version = std::max({model.opset(), other.opset(), oldest_target});
    raise_standard_opset(model, version, "this model", report);
    raise_standard_opset(other, version, "the other model", report);
  }
  for (const auto& [domain, theirs] : std::vector(other.opsets())) {
    const int ours = model.opset(domain);
    if (ours == 0) {
      model.set_opset(domain, theirs);
    } else if (ours != theirs && uses_domain(other, domain)) {
      raise_other_opset(ours < theirs ? model : other, domain, std::max(ours, theirs));
    }
  }
  // Weights that IR version 3 lists as inputs must not turn into defaults.
  const int ir_version = std::max(model.ir_version(), other.ir_version());
  model.require_ir_version(ir_version);
  other.require_ir_version(ir_version);
}

void adopt_functions(Model& model, Model& other, Report& report) {
  if (other.functions().empty()) return;
  std::set<std::pair<std::string, std::string>> taken;
  for (const Function* function : model.functions())
    taken.emplace(function->domain(), function->name());
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) taken.emplace(node.domain(), node.op_type());
  }
  std::vector<const Function*> clashing;
  for (const Function* function : other.functions()) {
    if (taken.contains({function->domain(), function->name()})) clashing.push_back(function);
  }
  for (const Function* function : other.functions())
    taken.emplace(function->domain(), function->name());

  std::unordered_map<const Function*, std::string> names;
  Remarks notes;
  for (const Function* function : clashing) {
    std::string name = function->name();
    for (int suffix = 2; !taken.emplace(function->domain(), name).second; ++suffix) {
      name = fmt::format("{}_{}", function->name(), suffix);
    }
    names[function] = name;
    notes.add("function " + quote(function->name()), "renamed, as both models have that name");
  }
  notes.append_to(report.notes);
  for (const Graph* graph : other.graphs()) {
    for (const Node& call : graph->nodes()) {
      const auto renamed = names.find(other.find_function(call));
      if (renamed != names.end()) call.set_operator(renamed->second, call.domain());
    }
  }
  for (const Function* function : other.functions()) {
    copy_function(model, *function, names.contains(function) ? names[function] : function->name());
  }
}

}  // namespace onnx_surgeon::merging
