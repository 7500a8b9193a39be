// Choosing nodes, and saying where they are.

#include "inspect/selection.h"

#include <algorithm>
#include <unordered_set>

#include "onnx_surgeon/census.h"

namespace onnx_surgeon {
namespace {

bool matches_any(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return matches_glob(pattern, name); });
}

std::vector<Value> values_at(const Node& node) {
  std::vector<Value> values = node.inputs();
  for (const Value& output : node.outputs()) values.push_back(output);
  std::erase(values, Value());
  return values;
}

bool has_name(const Node& node, const std::vector<std::string>& patterns) {
  return matches_any(patterns, node.name()) ||
         std::ranges::any_of(values_at(node), [&](const Value& value) {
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
  std::vector<std::string> known;
  for (const Node& node : nodes) {
    if (!node.name().empty()) known.push_back(node.name());
    for (const Value& value : values_at(node)) known.push_back(value.name());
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
    for (const Value& value : values_at(node)) {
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

Error empty_selection(const NodeFilter& filter, const std::vector<Node>& nodes,
                      const Model& model) {
  Error error(ErrorCode::not_found, "no node passes the filters");
  if (!filter.names.empty()) return error.hint(no_such_name(filter.names[0], nodes).hint());
  if (filter.operators.empty()) return error;
  std::vector<std::string> known;
  for (const auto& entry : take_census(model).operators) known.push_back(entry.first);
  return error.hint(did_you_mean(filter.operators[0], known));
}

}  // namespace

std::vector<Node> select_nodes(const Model& model, const NodeFilter& filter) {
  std::vector<Node> nodes;
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) nodes.push_back(node);
  }
  std::unordered_set<Node> near;
  for (const std::string& name : filter.around) {
    add_neighbourhood(name, filter.depth, nodes, near);
  }
  std::vector<std::string> operators = filter.operators;
  for (std::string& pattern : operators) pattern = ascii::lower(pattern);
  std::vector<Node> chosen;
  std::ranges::copy_if(nodes, std::back_inserter(chosen), [&](const Node& node) {
    return (filter.around.empty() || near.contains(node)) &&
           (filter.names.empty() || has_name(node, filter.names)) &&
           (operators.empty() || matches_any(operators, ascii::lower(node.op_type())) ||
            matches_any(operators, ascii::lower(node.qualified_type())));
  });
  if (chosen.empty() && !nodes.empty()) throw empty_selection(filter, nodes, model);
  return chosen;
}

void require_own(const Model& model, const std::vector<Node>& nodes) {
  for (const Node& node : nodes) {
    if (&node.graph().model().graph() == &model.graph()) continue;
    throw Error(ErrorCode::invalid_argument, "it belongs to another model").at(node);
  }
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

Type best_known_type(const Value& value, const Inference& facts) {
  try {
    return facts.declarable_type(value);
  } catch (const Error&) {
    return value.type();
  }
}

}  // namespace onnx_surgeon
