#include "onnx_surgeon/passes/rename.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon {
namespace {

/// Sibling subgraphs may each have a value of one name, and node names need not be unique.
struct Bearers {
  std::vector<Value> values;
  std::vector<Node> nodes;
};

using NameIndex = std::unordered_map<std::string, Bearers>;

NameIndex index_names(const Model& model) {
  NameIndex index;
  for (const Graph* graph : graphs_under(model.graph())) {
    for (const Value value : values_of(*graph)) index[value.name()].values.push_back(value);
    for (const Node& node : graph->nodes()) {
      if (!node.name().empty()) index[node.name()].nodes.push_back(node);
    }
  }
  return index;
}

void check_pairs(const RenameOptions& options) {
  if (options.from.empty() || options.from.size() != options.to.size()) {
    throw Error(ErrorCode::invalid_argument, "give " + spell_option("from") + " and " +
                                                 spell_option("to") + ", once for each name");
  }
  std::unordered_set<std::string> seen;
  for (std::size_t pair = 0; pair < options.from.size(); ++pair) {
    const std::string& name = options.from[pair];
    if (options.to[pair].empty())
      throw Error(ErrorCode::invalid_argument, spell_option("to") + " is empty");
    if (!seen.insert(name).second) {
      throw Error(ErrorCode::invalid_argument,
                  spell_option("from") + " names " + quote(name) + " twice");
    }
  }
}

void require_names(const std::vector<std::string>& wanted, const NameIndex& index) {
  for (const std::string& name : wanted) {
    if (index.contains(name)) continue;
    std::vector<std::string> names;
    for (const auto& entry : index) names.push_back(entry.first);
    std::ranges::sort(names);
    throw unknown_name("no value or node is named", name, names);
  }
}

/// The value bears a passing name by now, which an error must not show.
void give_name(Value value, const std::string& from, const std::string& to) {
  try {
    value.rename(to);
  } catch (const Error& error) {
    throw Error(error.code(),
                fmt::format("cannot rename {}: another value is named {}", quote(from), quote(to)))
        .hint("rename that one too, with another " + spell_option("from") + " and " +
              spell_option("to"));
  }
}

}  // namespace

Report rename(Model& model, const RenameOptions& options) {
  check_pairs(options);
  const NameIndex index = index_names(model);
  require_names(options.from, index);

  Transaction transaction(model);
  // A value must not inherit the record of one that had its new name and has gone.
  prune_records(model);
  for (const std::string& name : options.from) {
    for (const Value value : index.at(name).values) value.rename(value.graph().unique_name(name));
  }
  Report report;
  std::vector<std::pair<std::string, std::string>> renamed_values;
  for (std::size_t pair = 0; pair < options.from.size(); ++pair) {
    const std::string& from = options.from[pair];
    const std::string& to = options.to[pair];
    const auto& [values, nodes] = index.at(from);
    for (const Value value : values) give_name(value, from, to);
    if (!values.empty()) renamed_values.emplace_back(from, to);
    for (const Node& node : values.empty() ? nodes : std::vector<Node>{}) {
      node.rename(to);
      if (node.name() == to) continue;
      report.warnings.push_back(fmt::format("another node has had the name {}, so this is {}",
                                            quote(to), describe(node)));
    }
    report.changes += from == to ? 0 : 1;
    report.notes.push_back(
        fmt::format("{} {} is now {}", values.empty() ? "node" : "value", quote(from), quote(to)));
  }
  rename_records(model, renamed_values);
  report.counts = {{"renamed", report.changes}};
  transaction.commit();
  return report;
}

void declare_rename(Registry& registry) {
  registry
      .add_pass<RenameOptions>("rename", "Rename inputs, outputs, inner values or nodes", rename)
      .validate(check_pairs)
      .option("from", &RenameOptions::from, "The present name; repeat it, with `to`, for more")
      .option("to", &RenameOptions::to, "The new name");
}

}  // namespace onnx_surgeon
