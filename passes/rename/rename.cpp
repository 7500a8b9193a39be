#include "onnx_surgeon/passes/rename.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "globs.h"
#include "onnx_surgeon/interface.h"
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

/// The names of the values that fit a glob, or else those of the nodes, sorted.
std::vector<std::string> names_fitting(const std::string& glob, const NameIndex& index) {
  std::vector<std::string> values;
  std::vector<std::string> nodes;
  std::vector<std::string> others;
  for (const auto& [name, bearers] : index) {
    (!matches_glob(glob, name) ? others : bearers.values.empty() ? nodes : values).push_back(name);
  }
  std::vector<std::string>& found = values.empty() ? nodes : values;
  std::ranges::sort(found.empty() ? others : found);
  if (!found.empty()) return found;
  throw unknown_name(is_glob(glob) ? "no value or node fits" : "no value or node is named", glob,
                     others);
}

using Renamings = std::vector<std::pair<std::string, std::string>>;

/// For each pair of options, the old and new names that it stands for.
std::vector<Renamings> read_renamings(const RenameOptions& options, const NameIndex& index) {
  const std::unordered_set<std::string> exact(options.from.begin(), options.from.end());
  std::unordered_set<std::string> globbed;
  std::vector<Renamings> all;
  for (std::size_t pair = 0; pair < options.from.size(); ++pair) {
    const std::string& from = options.from[pair];
    const std::string& to = options.to[pair];
    Renamings& renamings = all.emplace_back();
    if (index.contains(from)) {
      renamings.emplace_back(from, to);
      continue;
    }
    std::unordered_map<std::string, std::string> sources;
    for (const std::string& name : names_fitting(from, index)) {
      if (exact.contains(name)) continue;
      if (!globbed.insert(name).second)
        throw Error(ErrorCode::invalid_argument, "two globs fit " + quote(name));
      const std::string result = renaming::fill_stars(from, to, name);
      if (result.empty())
        throw Error(ErrorCode::invalid_argument, quote(name) + " would be left without a name");
      if (const auto [other, is_new] = sources.emplace(result, name); !is_new) {
        throw Error(ErrorCode::invalid_argument,
                    fmt::format("both {} and {} would be named {}", quote(other->second),
                                quote(name), quote(result)))
            .hint("a * in " + spell_option("to") + " stands for what that * of the glob fits");
      }
      renamings.emplace_back(name, result);
    }
  }
  return all;
}

/// Gives the values passing names that none is to have, so that all can change at once.
void vacate_names(const std::vector<Renamings>& all, const NameIndex& index) {
  std::unordered_set<std::string_view> wanted;
  for (const Renamings& renamings : all) {
    for (const auto& entry : renamings) wanted.insert(entry.second);
  }
  for (const Renamings& renamings : all) {
    for (const auto& entry : renamings) {
      for (const Value value : index.at(entry.first).values) {
        std::string name = value.graph().unique_name(entry.first);
        while (wanted.contains(name)) name = value.graph().unique_name(name += "_");
        value.rename(name);
      }
    }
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
  const std::vector<Renamings> all = read_renamings(options, index);

  Transaction transaction(model);
  // A value must not inherit the record of one that had its new name and has gone.
  prune_records(model);
  vacate_names(all, index);
  Report report;
  Renamings renamed_values;
  for (const Renamings& renamings : all) {
    for (const auto& [from, to] : renamings) {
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
    }
    if (renamings.empty()) continue;
    const auto& [from, to] = renamings.front();
    report.notes.push_back(fmt::format(
        "{} {} is now {}{}", index.at(from).values.empty() ? "node" : "value", quote(from),
        quote(to),
        renamings.size() == 1 ? "" : fmt::format(", and {} more likewise", renamings.size() - 1)));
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
      .option("from", &RenameOptions::from,
              "The present name, or a glob; repeat it, with `to`, for more")
      .option("to", &RenameOptions::to,
              "The new name, in which each * is what that * of the glob fits");
}

}  // namespace onnx_surgeon
