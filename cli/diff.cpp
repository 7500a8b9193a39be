#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands.h"
#include "files.h"
#include "json.h"

namespace onnx_surgeon::cli {
namespace {

void print_difference(const Difference& difference, Terminal& terminal) {
  const auto [sign, style] =
      difference.kind == Difference::Kind::removed ? std::pair('-', Style::red)
      : difference.kind == Difference::Kind::added ? std::pair('+', Style::green)
                                                   : std::pair('~', Style::yellow);
  Words parts = difference.path;
  parts.push_back(difference.summary);
  terminal.print(terminal.styled(style, fmt::format("{} {}", sign, fmt::join(parts, ": "))));
}

/// Nothing for a kind of thing that is the same in both.
void print_counts(std::string_view kind, const DiffCounts& counts, Terminal& terminal) {
  Words parts;
  if (counts.removed > 0) parts.push_back(fmt::format("{} removed", counts.removed));
  if (counts.added > 0) parts.push_back(fmt::format("{} added", counts.added));
  if (counts.changed > 0) parts.push_back(fmt::format("{} changed", counts.changed));
  if (!parts.empty()) terminal.print(fmt::format("{:<11}{}", kind, fmt::join(parts, ", ")));
}

void print_diff_summary(const DiffSummary& summary, Terminal& terminal) {
  print_counts("inputs", summary.inputs, terminal);
  print_counts("outputs", summary.outputs, terminal);
  print_counts("weights", summary.weights, terminal);
  print_counts("nodes", summary.nodes, terminal);
  print_counts("functions", summary.functions, terminal);
  print_counts("other", summary.other, terminal);
  std::string_view label = "operators";
  for (const auto& [op_type, counts] : summary.operators) {
    terminal.print(fmt::format("{:<11}{} {} -> {}", std::exchange(label, ""), printable(op_type),
                               counts.first, counts.second));
  }
  terminal.print(fmt::format("{:<11}{} -> {}, {} -> {} of weights", "in all",
                             summary.node_count.first, counted(summary.node_count.second, "node"),
                             byte_count(summary.weight_bytes.first),
                             byte_count(summary.weight_bytes.second)));
}

}  // namespace

int execute(const DiffCommand& command, Terminal& terminal) {
  // As in diff(1), 1 means that the models differ, so trouble is 2.
  try {
    const Model& first = open_model(command.first, terminal);
    const Model& second = open_model(command.second, terminal);
    terminal.begin("comparing");
    const std::vector<Difference> differences = diff(first, second);
    const DiffSummary summary = summarize_diff(first, second, differences);
    if (command.json) {
      terminal.print(diff_json(differences, summary, command.stat));
    } else if (command.stat) {
      print_diff_summary(summary, terminal);
    } else if (!differences.empty()) {
      for (const Difference& each : differences) print_difference(each, terminal);
      terminal.print("");
      print_diff_summary(summary, terminal);
    }
    return differences.empty() ? exit_done : exit_failed;
  } catch (const Error& error) {
    terminal.report(error);
    return exit_usage;
  }
}

}  // namespace onnx_surgeon::cli
