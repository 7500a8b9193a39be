#include <fmt/format.h>

#include "commands.h"
#include "files.h"
#include "inputs.h"
#include "json.h"

namespace onnx_surgeon::cli {
namespace {

void print_verification(const Verification& result, const VerifyOptions& options,
                        Terminal& terminal) {
  for (std::size_t i = 0; i < result.inputs.size(); ++i) {
    const auto& [name, tensor] = result.inputs[i];
    terminal.print(fmt::format("input    {}: {}, {}", printable(name), to_string(tensor.type()),
                               i < options.inputs.size() ? "given" : "seeded"));
  }
  for (const Comparison& output : result.outputs) {
    const std::string verdict = output.agrees ? terminal.styled(Style::green, "agrees ")
                                              : terminal.styled(Style::red, "DIFFERS");
    terminal.print(fmt::format("{}  {}: {}", verdict, printable(output.name), output.summary));
  }
  if (const auto& first = result.first_difference) {
    terminal.print(fmt::format("the first value that differs is {}, from {}: {}",
                               quote(first->name), result.first_node, first->summary));
  }
  for (const std::string& warning : result.warnings) terminal.warn(warning);
  terminal.print(fmt::format("the models {} atol {} and rtol {}",
                             result.agrees ? "agree within" : "differ beyond", options.atol,
                             options.rtol));
}

}  // namespace

int execute(const VerifyCommand& command, Terminal& terminal) {
  const Model& reference = open_model(command.reference, terminal);
  const Model& candidate = open_model(command.candidate, terminal);
  const VerifyOptions options = read_verify_flags(command.checks, reference, terminal);
  terminal.begin("running");
  const Verification result = verify(reference, candidate, options);

  if (command.json) {
    terminal.print(verify_json(result, options));
  } else {
    print_verification(result, options, terminal);
  }
  return result.agrees ? exit_done : exit_failed;
}

}  // namespace onnx_surgeon::cli
