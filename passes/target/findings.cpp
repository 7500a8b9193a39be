#include "findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "onnx_surgeon/passes/inline.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::mending {
namespace {

using Kind = Finding::Kind;

bool calls_unlisted_function(const Node& node, const TargetJudge& judge) {
  return node.graph().model().find_function(node) != nullptr && !judge.lists(node);
}

void find_versions(const Model& model, const Target& target, Findings& found) {
  for (const Opset& import : model.opsets()) {
    const std::string domain = import.domain == "ai.onnx" ? "" : import.domain;
    const auto range = target.opsets.find(domain);
    if (range == target.opsets.end() || range->second.contains(import.version)) continue;
    found.all.push_back({.kind = domain.empty() ? Kind::opset : Kind::other_opset,
                         .cause = fmt::format("opset {}{} is outside {} to {}", import.version,
                                              domain.empty() ? "" : " of " + quote(domain),
                                              range->second.oldest, range->second.newest),
                         .domain = domain});
  }
  if (target.ir_version && model.ir_version() > *target.ir_version) {
    found.all.push_back({.kind = Kind::ir_version,
                         .cause = fmt::format("IR version {} is newer than {}", model.ir_version(),
                                              *target.ir_version)});
  }
}

void find_disorder(const Model& model, Findings& found) {
  const auto is_sorted = [](const Graph* graph) {
    return std::ranges::equal(graph->sorted_nodes(), graph->nodes());
  };
  if (!std::ranges::all_of(model.graphs(), is_sorted))
    found.all.push_back({.kind = Kind::order, .cause = "the nodes are not in order"});
}

void find_in_interface(const Graph& graph, const TargetJudge& judge, Findings& found) {
  const auto visit = [&](const std::string& side, const std::vector<Value>& values) {
    for (const Value value : values) {
      const std::string subject = side + " " + quote(value.name());
      for (const Violation& violation : judge.interface_violations(value)) {
        if (violation.is_doubt) continue;
        found.all.push_back({.kind = Kind::interface,
                             .cause = fmt::format("the model's {}: {}", side, violation.reason),
                             .subject = subject,
                             .note = violation.note});
      }
    }
  };
  visit("input", graph.required_inputs());
  visit("output", graph.outputs());
}

/// ONNX's library, whose messages start with their kind in brackets, is stricter than runtimes.
Violation violation_of(const std::string& fault) {
  if (fault.starts_with('['))
    return {.reason = "it breaks ONNX's rules: " + fault, .is_doubt = true};
  return {.reason = "it cannot run: " + fault};
}

void find_in_nodes(const Model& model, const Target& target, const Inference& facts,
                   const TargetJudge& judge, Findings& found) {
  const std::unordered_set<Node> exempt = exempt_nodes(model, target, judge);
  for (const Node& node : nodes_under(model.graph())) {
    Violations violations = exempt.contains(node) ? Violations() : judge.violations(node);
    // A branch that cannot run may never be taken.
    if (const auto fault = node.graph().owner() ? std::nullopt : facts.fault(node))
      violations.push_back(violation_of(*fault));
    for (const Violation& violation : violations) {
      if (violation.is_doubt) {
        found.doubts.add(describe(node), "taken on trust, though " + violation.reason);
        continue;
      }
      const bool is_named = !node.name().empty() || !node.output();
      found.all.push_back({.cause = printable(node.qualified_type()) + ": " + violation.reason,
                           .subject = describe(node),
                           .note = violation.note,
                           .node = node,
                           .node_name = is_named ? node.name() : node.output().name(),
                           .violation = violation});
    }
  }
}

/// Whether the target objects to a node that only opening the functions brings to light.
bool objects_to_bodies(const Model& model, const Target& target) {
  Model opened = model.clone();
  const std::vector<Node> before = nodes_under(opened.graph());
  const std::unordered_set<Node> outside(before.begin(), before.end());
  open_functions(opened, target);
  return std::ranges::any_of(find_objections(opened, target).all, [&](const Finding& finding) {
    return finding.node && !outside.contains(finding.node);
  });
}

void find_functions(const Model& model, const Target& target, const TargetJudge& judge,
                    Findings& found) {
  if (model.functions().empty()) return;
  std::set<std::string> called;
  for (const Node& node : nodes_under(model.graph())) {
    if (calls_unlisted_function(node, judge)) called.insert(node.qualified_type());
  }
  if (called.empty() || (target.functions && !objects_to_bodies(model, target))) return;
  for (const std::string& name : called) {
    found.all.push_back({.kind = Kind::functions,
                         .cause = "the model has local functions",
                         .subject = "function " + quote(name)});
  }
}

}  // namespace

bool Findings::has(Finding::Kind kind) const {
  return std::ranges::find(all, kind, &Finding::kind) != all.end();
}

Findings find_objections(const Model& model, const Target& target) {
  const Inference facts(model);
  const TargetJudge judge(target, facts);
  Findings found;
  find_functions(model, target, judge, found);
  find_versions(model, target, found);
  if (target.sorted_nodes) find_disorder(model, found);
  find_in_interface(model.graph(), judge, found);
  find_in_nodes(model, target, facts, judge, found);
  return found;
}

std::unordered_set<Node> exempt_nodes(const Model& model, const Target& target,
                                      const TargetJudge& judge) {
  std::unordered_set<Node> exempt;
  for (const Graph* graph : graphs_under(model.graph())) {
    for (const Node& node : graph->nodes()) {
      if (calls_unlisted_function(node, judge)) exempt.insert(node);
    }
    if (target.patterns.empty()) continue;
    for (const Region& region : judge.find_matches(graph->sorted_nodes()).found) {
      if (region.nodes.size() > 1 || !judge.lists(region.nodes.front()))
        exempt.insert(region.nodes.begin(), region.nodes.end());
    }
  }
  return exempt;
}

Report open_functions(Model& model, const Target& target) {
  InlineOptions options;
  const Inference facts(model);
  const TargetJudge judge(target, facts);
  std::set<std::string> listed;
  for (const Node& node : nodes_under(model.graph())) {
    if (model.find_function(node) && judge.lists(node)) listed.insert(node.op_type());
  }
  options.keep.assign(listed.begin(), listed.end());
  return inline_functions(model, options);
}

}  // namespace onnx_surgeon::mending
