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

}  // namespace

int execute(const DiffCommand& command, Terminal& terminal) {
  // As in diff(1), 1 means that the models differ, so trouble is 2.
  try {
    const Model& first = open_model(command.first, terminal);
    const Model& second = open_model(command.second, terminal);
    terminal.begin("comparing");
    const std::vector<Difference> differences = diff(first, second);
    if (command.json) {
      terminal.print(diff_json(differences));
    } else {
      for (const Difference& each : differences) print_difference(each, terminal);
    }
    return differences.empty() ? exit_done : exit_failed;
  } catch (const Error& error) {
    terminal.report(error);
    return exit_usage;
  }
}

}  // namespace onnx_surgeon::cli
