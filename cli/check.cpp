#include "onnx_surgeon/check.h"

#include "commands.h"
#include "files.h"

namespace onnx_surgeon::cli {

int execute(const CheckCommand& command, Terminal& terminal) {
  const Model& model = open_model(command.model, terminal);
  terminal.begin("checking");
  about_model(command.model, [&] { check(model); });
  terminal.print(model_label(command.model) + ": " + terminal.styled(Style::green, "valid"));
  return exit_done;
}

}  // namespace onnx_surgeon::cli
