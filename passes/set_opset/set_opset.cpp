#include "onnx_surgeon/passes/set_opset.h"

#include <fmt/format.h>

#include "conversion.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/toolkit.h"
#include "onnx_surgeon/version.h"
#include "write_out.h"

namespace onnx_surgeon {
namespace opset {
namespace {

constexpr int oldest_target = 7;

/// The main graph and the function bodies that import another standard opset than `target`.
std::vector<Graph*> scopes_to_convert(const Model& model, int target) {
  std::vector<Graph*> scopes{&model.graph()};
  for (const Function* function : model.functions()) scopes.push_back(&function->body());
  std::erase_if(scopes, [&](Graph* scope) { return scope->opset() == target || !scope->opset(); });
  for (const Graph* scope : scopes) {
    if (scope->opset() <= newest_known_opset) continue;
    throw Error(ErrorCode::unsupported,
                fmt::format("opset {} is newer than this build, which knows {}", scope->opset(),
                            newest_known_opset));
  }
  return scopes;
}

void find_omitted_attributes(const Model& model, Context& context) {
  if (model.functions().empty()) return;
  for (const Graph* graph : model.graphs()) {
    for (const Node& call : graph->nodes()) {
      const Function* function = model.find_function(call);
      if (!function) continue;
      for (const std::string& name : function->attribute_names()) {
        const Attribute* given = call.attribute(name);
        if (given && !given->get_if<AttributeReference>()) continue;
        context.omitted_attributes.emplace(function, name);
      }
    }
  }
}

/// ONNX Runtime needs a shape for each result of a Scan's body, and ONNX may not find it in the
/// longer spelling of an older opset.
void declare_scan_results(Graph& scope, const Inference& facts) {
  for (const Graph* body : graphs_under(scope)) {
    if (!body->owner() || !body->owner()->is("Scan") || body->function()) continue;
    for (const Value result : body->outputs()) {
      const Type type = facts.declarable_type(result);
      if (!result.shape() && type.shape() && type.dtype() != DataType::undefined)
        result.set_type(type);
    }
  }
}

struct Pending {
  Node node;
  int source = 0;
};

/// Also asks `facts` about every value, while the nodes and their opsets still agree.
std::vector<Pending> nodes_to_convert(const std::vector<Graph*>& scopes, const Inference& facts) {
  std::vector<Pending> pending;
  for (Graph* scope : scopes) {
    for (const Node& node : nodes_under(*scope)) {
      for (const Value output : node.outputs()) facts.type(output);
      if (is_defined(node)) pending.push_back({node, scope->opset()});
    }
  }
  return pending;
}

/// ONNX's inference of Slice in opset 10 takes a dynamic size to stay as it is. ONNX Runtime then
/// shares a buffer between tensors that turn out to differ, and stops.
void refuse_dynamic_slice(const Conversion& c) {
  if (c.target() != 10 || !c.node.is("Slice")) return;
  const Shape whole = c.facts().shape(c.node.input(0)).value_or(Shape());
  const Shape part = c.facts().shape(c.node.output()).value_or(Shape());
  for (std::size_t axis = 0; axis < std::min(whole.size(), part.size()); ++axis) {
    if (whole[axis].number() || whole[axis] == part[axis]) continue;
    c.refuse("ONNX Runtime may fail on a Slice of a dynamic axis there; choose opset 9 or 11");
  }
}

/// Returns whether the node changed.
bool convert(Conversion conversion, const std::string& origin) {
  const std::string op_type = conversion.node.op_type();
  try {
    refuse_dynamic_slice(conversion);
    adapt(conversion);
    if (!conversion.node.is_erased()) conform(conversion, op_type);
  } catch (Error& error) {
    if (!origin.empty()) error.at(origin + ", written out");
    throw;
  }
  return conversion.is_changed();
}

/// Older runtimes refuse a newer IR version, whatever the opset. Returns whether it changed.
bool settle_ir_version(Model& model, int before, const SetOpsetOptions& options, Report& report) {
  const std::string obstacle = options.keep_ir_version ? "" : lower_ir_version(model);
  const int after = model.ir_version();
  if (after != before) report.notes.push_back(fmt::format("IR version {} to {}", before, after));
  if (!obstacle.empty()) {
    report.notes.push_back(fmt::format(
        "the IR version is {} and not {}, which is that of opset {}, because of {}", after,
        ir_version_for_opset(model.opset()).value_or(after), model.opset(), obstacle));
  }
  return after != before;
}

void declare_options(PassDeclaration<SetOpsetOptions> pass) {
  pass.keeps_meaning()
      .argument("version", &SetOpsetOptions::version, "The version of ONNX's own operator set")
      .range({.min = oldest_target, .max = newest_known_opset})
      .option("keep-ir-version", &SetOpsetOptions::keep_ir_version,
              "Do not lower the IR version to that of the opset");
}

}  // namespace
}  // namespace opset

Report set_opset(Model& model, const SetOpsetOptions& options) {
  check_options(options, opset::declare_options);
  const int target = options.version;
  const int source = model.opset();
  const int ir_version = model.ir_version();
  const std::vector<Graph*> scopes = opset::scopes_to_convert(model, target);
  if (scopes.empty() && source == target) {
    Report report{.notes = {fmt::format("the model is in opset {} already", target)}};
    report.changes = opset::settle_ir_version(model, ir_version, options, report) ? 1 : 0;
    return report;
  }

  Transaction transaction(model);
  std::size_t rewritten = 0;
  opset::Origins origins(model);
  for (Graph* scope : scopes) rewritten += opset::write_out_missing(model, *scope, target, origins);

  const Inference facts(model);
  opset::Context context{.facts = facts, .target = target};
  opset::find_omitted_attributes(model, context);
  const std::vector<opset::Pending> pending = opset::nodes_to_convert(scopes, facts);
  if (target < source) opset::declare_scan_results(model.graph(), facts);
  model.set_opset("", target);
  for (const Graph* scope : scopes) {
    if (Function* function = scope->function()) function->set_opset("", target);
  }
  for (const auto& [node, from] : pending) {
    rewritten += opset::convert({node, from, context}, origins.of(node)) ? 1 : 0;
  }
  erase_unused(context.released);
  Report report{.changes = rewritten + 1,
                .notes = {fmt::format("opset {} to {}, rewriting {}", source, target,
                                      counted(rewritten, "node"))},
                .counts = {{"nodes", rewritten}}};
  opset::settle_ir_version(model, ir_version, options, report);
  transaction.commit();
  return report;
}

void declare_set_opset(Registry& registry) {
  opset::declare_options(
      registry.add_pass("set-opset", "Convert the model to another opset, up or down", set_opset));
}

}  // namespace onnx_surgeon
