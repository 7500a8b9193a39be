#include <unordered_set>

#include "onnx_surgeon/census.h"
#include "onnx_surgeon/diff.h"

namespace onnx_surgeon {
namespace {

/// `label` is the first of a difference's path.
DiffCounts& counts_for(DiffSummary& summary, std::string_view label) {
  const std::string_view kind = label.substr(0, label.find(' '));
  if (kind == "input") return summary.inputs;
  if (kind == "output") return summary.outputs;
  if (kind == "weight") return summary.weights;
  if (kind == "node") return summary.nodes;
  return kind == "function" ? summary.functions : summary.other;
}

}  // namespace

DiffSummary summarize_diff(const Model& first, const Model& second,
                           const std::vector<Difference>& differences) {
  DiffSummary summary;
  std::unordered_set<std::string_view> changed;
  for (const Difference& each : differences) {
    const std::string_view label = each.path.empty() ? each.summary : each.path.front();
    DiffCounts& counts = counts_for(summary, label);
    if (each.kind != Difference::Kind::changed && each.path.size() == 1) {
      ++(each.kind == Difference::Kind::added ? counts.added : counts.removed);
    } else if (changed.insert(label).second) {
      ++counts.changed;
    }
  }
  const Census before = take_census(first);
  const Census after = take_census(second);
  summary.node_count = {before.nodes, after.nodes};
  summary.weight_bytes = {before.weights.bytes, after.weights.bytes};
  for (const auto& [op_type, count] : before.operators) summary.operators[op_type].first = count;
  for (const auto& [op_type, count] : after.operators) summary.operators[op_type].second = count;
  std::erase_if(summary.operators,
                [](const auto& entry) { return entry.second.first == entry.second.second; });
  return summary;
}

}  // namespace onnx_surgeon
