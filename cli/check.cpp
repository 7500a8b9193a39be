#include "onnx_surgeon/check.h"

#include <fmt/format.h>

#include <algorithm>

#include "commands.h"
#include "files.h"
#include "json.h"
#include "onnx_surgeon/spelling.h"

namespace onnx_surgeon::cli {
namespace {

void print_check(const TargetCheck& check, const CheckCommand& command, Terminal& terminal) {
  const std::vector<Objection>& objections = check.objections;
  const std::string verdict =
      objections.empty() ? terminal.styled(Style::green, "no objection")
                         : terminal.styled(Style::red, counted(objections.size(), "objection"));
  terminal.print(fmt::format("{}: {} from {}{}", model_label(command.model), verdict, check.target,
                             check.release.empty() ? "" : " (" + check.release + ")"));
  for (const Objection& objection : objections) {
    terminal.print("\n" + terminal.styled(Style::bold, objection.cause));
    for (const std::string& line : details_of(objection)) terminal.print("  " + line);
  }
  if (!objections.empty()) {
    const auto stay = std::ranges::count(objections, "", &Objection::repair);
    std::string mend = spell_pass("target", printable(command.target));
    if (std::ranges::any_of(objections, &Objection::needs_dequantize))
      mend += " " + spell_flag("dequantize");
    terminal.print(stay == 0 ? fmt::format("\n{} applies the repairs", mend)
                             : fmt::format("\nno repair is known for {} of them", stay));
  }
  for (const std::string& doubt : check.doubts) terminal.warn(doubt);
}

int check_against_target(const CheckCommand& command, Terminal& terminal) {
  const Target target = load_target(command.target);
  const Model& model = open_model(command.model, terminal);
  terminal.begin("checking");
  const TargetCheck check = about_model(command.model, [&] { return check_target(model, target); });
  if (command.json) {
    terminal.print(check_json(check));
  } else {
    print_check(check, command, terminal);
  }
  return check.objections.empty() ? exit_done : exit_failed;
}

}  // namespace

int execute(const CheckCommand& command, Terminal& terminal) {
  if (!command.target.empty()) return check_against_target(command, terminal);
  try {
    const Model& model = open_model(command.model, terminal);
    terminal.begin("checking");
    about_model(command.model, [&] { check(model); });
  } catch (const Error& error) {
    if (!command.json || error.code() != ErrorCode::invalid_model) throw;
    terminal.print(check_json(&error));
    return exit_failed;
  }
  terminal.print(command.json
                     ? check_json(nullptr)
                     : model_label(command.model) + ": " + terminal.styled(Style::green, "valid"));
  return exit_done;
}

}  // namespace onnx_surgeon::cli
