#pragma once

// The subcommands. Each has a file of its own, takes plain options and returns the exit status.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "onnx_surgeon/inspect.h"
#include "onnx_surgeon/pipeline.h"
#include "terminal.h"

namespace onnx_surgeon::cli {

using Words = std::vector<std::string>;

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_usage = 2;

inline Error usage_error(std::string cause) {
  return {ErrorCode::invalid_argument, std::move(cause)};
}

/// What the command line says of photos. The model says the rest.
struct PhotoFlags {
  std::vector<double> mean{};
  std::vector<double> deviation{};
  /// "rgb", "bgr", "grey", or empty to ask the model.
  std::string channels{};
};

struct VerifyFlags {
  /// The tolerances and the seed.
  VerifyOptions options{};
  /// NAME=FILE, NAME=1x3x8x8 and NAME=8.
  Words inputs{};
  Words shapes{};
  Words dims{};
  PhotoFlags photo{};
};

struct EditCommand {
  std::vector<Step> steps{};
  std::string input = "-";
  std::string output = "-";
  bool keep_external_data = false;
  bool external_data = false;
  bool embed_data = false;
  bool replace_data = false;
  bool timing = false;
  bool json = false;
  bool verify = false;
  VerifyFlags checks{};
};

struct InspectCommand {
  std::string model = "-";
  bool nodes = false;
  bool json = false;
  bool dot = false;
  NodeFilter filter{};
  /// Only its shapes and dimensions.
  VerifyFlags sizes{};
};

struct CheckCommand {
  std::string model = "-";
  std::string target{};
  bool json = false;
};

struct DiffCommand {
  std::string first{};
  std::string second{};
  bool stat = false;
  bool json = false;
};

struct RunCommand {
  std::string model = "-";
  Words inputs{};
  PhotoFlags photo{};
  std::string output_dir{};
  std::string draw{};
  std::string class_names{};
  bool optimize = false;
};

struct VerifyCommand {
  std::string reference{};
  std::string candidate{};
  bool json = false;
  VerifyFlags checks{};
};

struct ReduceCommand {
  std::string input{};
  std::string output{};
  std::string check{};
  std::string expect{};
  std::optional<double> timeout{};
  bool constants = false;
  bool no_run = false;
  /// All but its tolerances.
  VerifyFlags samples{};
};

struct PassesCommand {
  Words names{};
  bool markdown = false;
};

struct CompletionCommand {
  std::string shell{};
  /// The subcommands with their flags, and first, with no name, the program's own flags.
  std::vector<PassInfo> commands{};
};

int execute(const EditCommand& command, Terminal& terminal);
int execute(const InspectCommand& command, Terminal& terminal);
int execute(const CheckCommand& command, Terminal& terminal);
int execute(const DiffCommand& command, Terminal& terminal);
int execute(const RunCommand& command, Terminal& terminal);
int execute(const VerifyCommand& command, Terminal& terminal);
int execute(const ReduceCommand& command, Terminal& terminal);
int execute(const PassesCommand& command, Terminal& terminal);
int execute(const CompletionCommand& command, Terminal& terminal);

/// Reads the command line and does what it says.
int dispatch(const Words& words, Terminal& terminal);

}  // namespace onnx_surgeon::cli
