#include "onnx_surgeon/check.h"

#include "commands.h"
#include "files.h"
#include "json.h"

namespace onnx_surgeon::cli {

int execute(const CheckCommand& command, Terminal& terminal) {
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
