#include "files.h"

#include <unistd.h>

#include <forward_list>

#include "commands.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/text.h"

namespace onnx_surgeon::cli {

Model& open_model(const std::string& name, Terminal& terminal) {
  if (name == "-" && isatty(STDIN_FILENO) != 0) {
    throw terminal_is_no_file("no model was named, and standard input is a terminal");
  }
  terminal.begin("reading");
  static auto& models = *new std::forward_list<Model>();
  return models.emplace_front(name == "-" ? load_descriptor(STDIN_FILENO) : load(name));
}

std::string model_label(const std::string& name) {
  return name == "-" ? "standard input" : printable(name);
}

Error terminal_is_no_file(std::string cause) {
  return usage_error(std::move(cause))
      .hint(
          "usage: onnx-surgeon [--pass NAME[=ARG] [its options]]... IN OUT, or onnx-surgeon "
          "SUBCOMMAND MODEL; see --help");
}

std::string extension_of(const std::string& file) {
  return ascii::lower(std::filesystem::path(file).extension().native());
}

}  // namespace onnx_surgeon::cli
