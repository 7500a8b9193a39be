#include "onnx_surgeon/passes/simplify.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "folding/declaration.h"
#include "onnx_surgeon/census.h"
#include "onnx_surgeon/registry.h"
#include "rules.h"

namespace onnx_surgeon {
namespace rules {
namespace {

Outcome inline_function(const Node& node, Patch& patch) {
  if (!node.graph().model().find_function(node)) return no_match;
  const auto results = expand(node, patch, node.inputs(), {});
  if (!results) return decline("its function needs another opset");
  return patch.replace(node, *results);
}

/// Rules assume a node that can run, and the broadcasting that came with opset 7.
void guard(Rule& rule) {
  rule.apply = [apply = std::move(rule.apply)](const Node& node, Patch& patch) {
    const bool is_sound =
        patch.opset() >= 7 && node.input(0) && node.output() && !patch.facts().fault(node);
    return is_sound ? apply(node, patch) : no_match;
  };
}

Rules all_rules(folding::Folder& folder, folding::WeightPool& pool,
                const std::shared_ptr<StepFinder>& steps,
                const std::shared_ptr<Lookahead>& lookahead) {
  Rules rules = folder.rules();
  rules.insert(rules.begin(), {"inline-function", {}, inline_function});
  const std::size_t first_guarded = rules.size();
  add_no_ops(rules);
  add_duplicates(rules, pool);
  add_shape_arithmetic(rules);
  add_layout_chains(rules);
  add_transpose_moves(rules, lookahead);
  add_shuffles(rules);
  add_control_flow(rules, lookahead);
  add_slicing(rules);
  add_batched_transpose(rules);
  add_composites(rules, steps);
  add_layer_fusions(rules);
  add_neighbours(rules);
  add_scale_folding(rules, steps);
  std::for_each(rules.begin() + static_cast<std::ptrdiff_t>(first_guarded), rules.end(), guard);
  return rules;
}

void declare_options(PassDeclaration<SimplifyOptions> pass) {
  folding::declare_options(pass);
  pass.option("skip", &SimplifyOptions::skip, "A rule to switch off").choices(simplify_rules());
}

void add_census_table(const Census& before, const Census& after, std::vector<std::string>& lines) {
  const auto add = [&](const std::string& name, const auto& first, const auto& second) {
    lines.push_back(fmt::format("{:<24} {:>12} {:>12}", name, first, second));
  };
  std::map<std::string, std::pair<std::size_t, std::size_t>> rows;
  for (const auto& [name, count] : before.operators) rows[name].first = count;
  for (const auto& [name, count] : after.operators) rows[name].second = count;
  add("operator", "before", "after");
  for (const auto& [name, row] : rows) add(printable(name), row.first, row.second);
  add("all nodes", before.nodes, after.nodes);
  add("bytes of weights", before.weights.bytes, after.weights.bytes);
}

}  // namespace
}  // namespace rules

std::vector<std::string> simplify_rules() {
  folding::Budget budget("0", Model());
  folding::WeightPool pool;
  folding::Folder folder(budget, false, &pool);
  std::vector<std::string> names;
  for (const Rule& rule : rules::all_rules(folder, pool, nullptr, nullptr))
    names.push_back(rule.name);
  return names;
}

Report simplify(Model& model, const SimplifyOptions& options) {
  check_options(options, rules::declare_options);
  const auto is_skipped = [&](const std::string& rule) {
    return std::ranges::any_of(options.skip,
                               [&](const std::string& name) { return ascii::lower(name) == rule; });
  };
  FoldConstantsOptions folding_options{options.freeze_initializers, options.max_growth,
                                       options.use_runtime, options.explain,
                                       options.trust_dim_names};
  const bool merges_weights = !is_skipped("merge-equal-weights");
  std::shared_ptr<rules::StepFinder> steps;
  std::shared_ptr<rules::Lookahead> lookahead;
  const auto make_rules = [&](folding::Folder& folder, folding::WeightPool& pool) {
    steps = std::make_shared<rules::StepFinder>();
    lookahead = std::make_shared<rules::Lookahead>();
    rules::Rules chosen = rules::all_rules(folder, pool, steps, lookahead);
    std::erase_if(chosen, [&](const Rule& rule) { return is_skipped(rule.name); });
    chosen.insert(chosen.end(), options.extra_rules.begin(), options.extra_rules.end());
    return chosen;
  };

  const Census before = take_census(model);
  Transaction transaction(model);
  Report report = folding::run_rules(model, folding_options, merges_weights, make_rules);
  // A run that changes nothing ends this, and few models need a second.
  constexpr int most_runs = 4;
  std::size_t changes = report.changes;
  for (int run = 1; run < most_runs && changes > 0 &&
                    (steps->is_outdated() || lookahead->asks_for_another_run());
       ++run) {
    // Only the last run knows which nodes stay.
    std::erase_if(report.notes, [](const std::string& note) {
      return note.find(" stays: ") != std::string::npos;
    });
    Report more = folding::run_rules(model, folding_options, merges_weights, make_rules);
    changes = more.changes;
    more.warnings.clear();
    report.counts.erase("left unfolded");
    report.append(more);
  }
  transaction.commit();
  rules::add_census_table(before, take_census(model), report.notes);
  return report;
}

void declare_simplify(Registry& registry) {
  folding::declare_pass(registry);
  rules::declare_options(registry.add_pass(
      "simplify", "Fold constants, remove no-ops and duplicates, and fuse layers", simplify));
}

}  // namespace onnx_surgeon
