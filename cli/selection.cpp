// Which nodes `inspect` lists.

#include <fnmatch.h>

#include <algorithm>
#include <unordered_set>

#include "inspect.h"

namespace onnx_surgeon::cli {
namespace {

bool matches_any(const Words& patterns, const std::string& name, int flags = 0) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return pattern == name || fnmatch(pattern.c_str(), name.c_str(), flags) == 0;
  });
}

std::vector<Value> values_of(const Node& node) {
  std::vector<Value> values = node.inputs();
  for (const Value& output : node.outputs()) values.push_back(output);
  std::erase(values, Value());
  return values;
}

bool has_name(const Node& node, const Words& patterns) {
  return matches_any(patterns, node.name()) ||
         std::ranges::any_of(values_of(node), [&](const Value& value) {
           return matches_any(patterns, value.name());
         });
}

// Walks one way only, so that a shared weight does not bring in all its other readers.
void add_reachable(std::vector<Value> front, unsigned depth, bool upstream,
                   std::unordered_set<Node>& near) {
  std::unordered_set<Node> seen;
  for (; depth > 0 && !front.empty(); --depth) {
    std::vector<Value> next;
    const auto visit = [&](const Node& node) {
      if (!seen.insert(node).second) return;
      std::ranges::copy(upstream ? node.inputs() : node.outputs(), std::back_inserter(next));
      if (upstream) std::ranges::copy(node.captures(), std::back_inserter(next));
    };
    for (const Value& value : front) {
      if (!value) continue;
      if (!upstream) {
        for (const Use& use : value.uses()) visit(use.node);
      } else if (const auto producer = value.producer()) {
        visit(*producer);
      }
    }
    front = std::move(next);
  }
  near.merge(seen);
}

Error no_such_name(const std::string& name, const std::vector<Node>& nodes) {
  Words known;
  for (const Node& node : nodes) {
    if (!node.name().empty()) known.push_back(node.name());
    for (const Value& value : values_of(node)) known.push_back(value.name());
  }
  std::ranges::sort(known);
  known.erase(std::ranges::unique(known).begin(), known.end());
  return Error(ErrorCode::not_found, "there is no node or value " + quote(name))
      .hint(did_you_mean(name, known));
}

void add_neighbourhood(const std::string& name, unsigned depth, const std::vector<Node>& nodes,
                       std::unordered_set<Node>& near) {
  std::vector<Value> before;
  std::vector<Value> after;
  std::unordered_set<Value> centres;
  bool found = false;
  for (const Node& node : nodes) {
    for (const Value& value : values_of(node)) {
      if (value.name() == name) centres.insert(value);
    }
    if (node.name() != name) continue;
    found = true;
    near.insert(node);
    std::ranges::copy(node.inputs(), std::back_inserter(before));
    std::ranges::copy(node.outputs(), std::back_inserter(after));
  }
  if (!found && centres.empty()) throw no_such_name(name, nodes);
  before.insert(before.end(), centres.begin(), centres.end());
  after.insert(after.end(), centres.begin(), centres.end());
  add_reachable(before, depth, true, near);
  add_reachable(after, depth, false, near);
}

Error empty_selection(const InspectCommand& command, const std::vector<Node>& nodes,
                      const Model& model) {
  Error error(ErrorCode::not_found, "no node passes the filters");
  if (!command.names.empty()) return error.hint(no_such_name(command.names[0], nodes).hint());
  if (command.operators.empty()) return error;
  Words known;
  for (const auto& entry : take_census(model).operators) known.push_back(entry.first);
  return error.hint(did_you_mean(command.operators[0], known));
}

}  // namespace

std::vector<Node> select_nodes(const Model& model, const InspectCommand& command) {
  std::vector<Node> nodes;
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) nodes.push_back(node);
  }
  std::unordered_set<Node> near;
  for (const std::string& name : command.around) {
    add_neighbourhood(name, command.depth, nodes, near);
  }
  std::vector<Node> chosen;
  std::ranges::copy_if(nodes, std::back_inserter(chosen), [&](const Node& node) {
    return (command.around.empty() || near.contains(node)) &&
           (command.names.empty() || has_name(node, command.names)) &&
           (command.operators.empty() ||
            matches_any(command.operators, node.op_type(), FNM_CASEFOLD) ||
            matches_any(command.operators, operator_name(node), FNM_CASEFOLD));
  });
  if (chosen.empty() && !nodes.empty()) throw empty_selection(command, nodes, model);
  return chosen;
}

std::string graph_place(const Graph& graph) {
  const auto owner = graph.owner();
  if (!owner) {
    const Function* function = graph.function();
    return function ? "function " + quote(function->domain() + "::" + function->name()) : "";
  }
  for (const Attribute& attribute : owner->attributes()) {
    const auto* held = attribute.get_if<Graph*>();
    if (held && *held == &graph) return describe(*owner) + " " + printable(attribute.name());
  }
  return describe(*owner);
}

Type shown_type(const Value& value, const Inference& facts) {
  try {
    return facts.declarable_type(value);
  } catch (const Error&) {
    return value.type();
  }
}

}  // namespace onnx_surgeon::cli
