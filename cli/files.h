#pragma once

#include <string>

#include "onnx_surgeon/model.h"
#include "terminal.h"

namespace onnx_surgeon::cli {

/// Reads a model from a file, or for "-" from standard input. It lives until the program ends:
/// the system frees a large graph far faster than its destructor does.
Model& open_model(const std::string& name, Terminal& terminal);

/// What messages call the model that `open_model(name)` reads.
std::string model_label(const std::string& name);

/// Runs `action`, adding the model's file to what it throws.
template <class Action>
auto about_model(const std::string& name, const Action& action) {
  try {
    return action();
  } catch (Error& error) {
    if (error.code() != ErrorCode::runtime_unavailable) error.at(model_label(name));
    throw;
  }
}

/// The error for a model that would come from, or go to, a terminal.
Error terminal_is_no_file(std::string cause);

/// The file's extension in lower case, with its dot.
std::string extension_of(const std::string& file);

}  // namespace onnx_surgeon::cli
