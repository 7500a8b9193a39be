#pragma once

// The part of the command line where position matters: an option belongs to the pass before it.

#include "commands.h"

namespace onnx_surgeon::cli {

struct SplitLine {
  std::vector<Step> steps{};
  /// The program's own flags, and the file names.
  Words rest{};
};

/// The index of the first word that is neither one of `globals` nor the value of one.
std::size_t first_operand(const Words& words, const PassInfo& globals);

/// Loads what `--plugin` names, wherever it stands, as it decides which options exist.
void load_plugins(const Words& words);

/// Takes `--pass`, `--pipeline` and the passes' options out of `words`.
SplitLine split_steps(const Words& words, const PassInfo& globals);

/// "--topk" and the like, with aliases.
Words flag_names(const PassInfo& command);

}  // namespace onnx_surgeon::cli
