#include "onnx_surgeon/passes/partition.h"

#include <fmt/ranges.h>

#include <map>

#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/toolkit.h"
#include "regions.h"

namespace onnx_surgeon {
namespace partitioning {
namespace {

/// ONNX's checker refuses a model with more.
constexpr std::size_t max_functions = 10'000;

/// Every graph's matches, found before the first edit.
Matches match_model(const Model& model, const Target& target) {
  const Inference facts(model);
  const TargetJudge judge(target, facts);
  Matches all;
  for (const Graph* graph : graphs_under(model.graph())) {
    const std::vector<Node> nodes = graph->sorted_nodes();
    Matches own = judge.find_matches(nodes);
    if (target.merge) own.found = merge_matches(nodes, own.found);
    std::ranges::move(own.found, std::back_inserter(all.found));
    std::ranges::move(own.left_out, std::back_inserter(all.left_out));
  }
  std::erase_if(all.left_out,
                [&](const auto& entry) { return entry.first.domain() == target.domain; });
  return all;
}

Report describe_coverage(const Matches& matches, const Target& target, bool explain) {
  std::size_t covered = 0;
  std::map<std::string, std::size_t> kinds;
  for (const Region& match : matches.found) {
    covered += match.nodes.size();
    ++kinds[printable(match.name)];
  }
  const std::size_t total = covered + matches.left_out.size();
  Report report{
      .changes = matches.found.size(),
      .counts = {
          {"nodes", total}, {"covered nodes", covered}, {"partitions", matches.found.size()}}};
  report.notes.push_back(fmt::format(
      "{} takes {} of {} ({}%), in {}", printable(target.name), covered, counted(total, "node"),
      total ? covered * 100 / total : 0, counted(matches.found.size(), "partition")));
  for (const auto& [name, count] : kinds)
    report.notes.push_back(fmt::format("{} x {}", count, name));

  std::map<std::string, Remarks> by_operator;
  for (const auto& [node, reason] : matches.left_out) {
    const std::string remark = "left out: " + reason;
    if (explain) report.notes.push_back(describe(node) + ": " + remark);
    if (!explain) by_operator[node.op_type()].add(describe(node), remark);
  }
  for (const auto& entry : by_operator) entry.second.append_to(report.notes);
  if (covered == 0) report.warnings.emplace_back("the target supports none of the nodes");
  return report;
}

void outline_all(Model& model, const std::vector<Region>& matches, const Target& target) {
  if (matches.size() + model.functions().size() > max_functions) {
    throw Error(ErrorCode::limit_exceeded,
                fmt::format("{} partitions need more than the {} functions that ONNX allows",
                            matches.size(), max_functions))
        .hint("set 'merge: true' in the target, or extract a part of the model");
  }
  std::unordered_set<std::string> taken;
  for (const Function* function : model.functions()) taken.insert(function->name());
  for (const Node& node : nodes_under(model.graph())) taken.insert(node.op_type());
  if (model.opset(target.domain) == 0) model.set_opset(target.domain, 1);

  std::size_t serial = 0;
  for (const Region& match : matches) {
    std::string name;
    while (name.empty() || taken.contains(name)) name = fmt::format("{}_{}", match.name, serial++);
    outline(match.nodes, model.add_function(target.domain, name));
  }
  for (Graph* graph : graphs_under(model.graph())) graph->sort();
}

}  // namespace
}  // namespace partitioning

Report partition(Model& model, const PartitionOptions& options) {
  const Target target = load_target(options.target);
  if (target.domain.empty()) {
    throw Error(ErrorCode::invalid_file, "the target has no 'domain' for its functions")
        .at(printable(options.target.string()))
        .hint("give it one, such as com.example.npu, in its file or in one that extends it");
  }
  const Matches matches = partitioning::match_model(model, target);
  Report report = partitioning::describe_coverage(matches, target, options.explain);
  Transaction transaction(model);
  if (!matches.found.empty()) partitioning::outline_all(model, matches.found, target);
  transaction.commit();
  return report;
}

void declare_partition(Registry& registry) {
  registry
      .add_pass<PartitionOptions>(
          "partition", "Group what an accelerator supports into local functions", partition)
      .argument("target", &PartitionOptions::target, "A built-in target, or a YAML file")
      .option("explain", &PartitionOptions::explain,
              "List every node that stays out, with the reason")
      .keeps_meaning();
}

}  // namespace onnx_surgeon
