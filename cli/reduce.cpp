#include "onnx_surgeon/reduce.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <set>
#include <system_error>

#include "commands.h"
#include "files.h"
#include "inputs.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/npy.h"
#include "shell_command.h"

namespace onnx_surgeon::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view model_placeholder = "{}";
constexpr std::string_view inputs_placeholder = "{inputs}";

fs::path inputs_file_of(fs::path model) { return model.replace_extension(".inputs.npz"); }

void save_inputs(NamedTensors inputs, const fs::path& model) {
  std::erase_if(inputs, [](const auto& entry) { return !fits_npy(entry.second.dtype()); });
  save_npz(inputs, inputs_file_of(model));
}

class ScratchFolder {
 public:
  ScratchFolder() {
    const char* parent = std::getenv("TMPDIR");
    std::string name = fs::absolute(parent && *parent ? parent : "/tmp") / "onnx-surgeon-XXXXXX";
    if (!mkdtemp(name.data())) {
      throw Error(ErrorCode::io, std::generic_category().message(errno))
          .at(printable(name))
          .hint("the models to check are written there: set TMPDIR to a folder with room");
    }
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// The user's command, as the library's test.
class ShellCheck {
 public:
  ShellCheck(const ReduceCommand& command, Terminal& terminal)
      : command_(&command), terminal_(&terminal) {}

  bool fails(const Model& model, const NamedTensors& inputs) {
    // A new folder each time, in case the command keeps a cache beside the model.
    const ScratchFolder folder;
    const fs::path file = folder.path() / "model.onnx";
    terminal_->begin(fmt::format("run {}", runs_ + 1));
    save(model, file);
    if (command_->check.find(inputs_placeholder) != std::string::npos) save_inputs(inputs, file);
    last_ = run_shell_command(line_for(file), command_->timeout, command_->expect);
    if (++runs_ == 1) learn_from_original();
    if (last_.timed_out && !hangs_) ++timeouts_;
    return last_.found && (hangs_ ? last_.timed_out : last_.status != 0);
  }

  std::size_t runs() const { return runs_; }
  /// The runs that took too long, where that is not the failure.
  std::size_t timeouts() const { return timeouts_; }

  void tell_last_run() const {
    const std::string end =
        last_.timed_out ? "timed out" : fmt::format("exited with {}", last_.status);
    terminal_->tell(fmt::format("the command {}{}", end,
                                last_.found ? "" : " without printing " + quote(command_->expect)));
    Words lines;
    for (std::size_t at = 0; at < last_.tail.size();) {
      const std::size_t stop = std::min(last_.tail.find('\n', at), last_.tail.size());
      lines.push_back(last_.tail.substr(at, stop - at));
      at = stop + 1;
    }
    for (std::size_t i = lines.size() - std::min<std::size_t>(lines.size(), 5); i < lines.size();
         ++i) {
      terminal_->tell("  | " + printable(lines[i]));
    }
  }

 private:
  std::string line_for(const fs::path& file) const {
    std::string line;
    for (std::string_view rest = command_->check; !rest.empty();) {
      if (rest.starts_with(model_placeholder)) {
        line += shell_word(file.native());
        rest.remove_prefix(model_placeholder.size());
      } else if (rest.starts_with(inputs_placeholder)) {
        line += shell_word(inputs_file_of(file).native());
        rest.remove_prefix(inputs_placeholder.size());
      } else {
        line += rest.front();
        rest.remove_prefix(1);
      }
    }
    return line;
  }

  void learn_from_original() {
    // The shell's two statuses for a command that it cannot run.
    if (last_.status == 126 || last_.status == 127) {
      throw Error(ErrorCode::io, "the command of --check cannot be found or run");
    }
    hangs_ = last_.timed_out;
    if (hangs_) terminal_->warn("the original timed out, so only a timeout counts as failing");
  }

  const ReduceCommand* command_;
  Terminal* terminal_;
  CommandOutcome last_;
  bool hangs_ = false;
  std::size_t runs_ = 0;
  std::size_t timeouts_ = 0;
};

/// OUT and the files beside it, which are written again after each step.
class BestSoFar {
 public:
  explicit BestSoFar(fs::path file) : file_(std::move(file)) {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(fs::absolute(file_).parent_path(), ignored)) {
      others_.insert(entry.path().filename());
    }
  }

  void write(const Reduction& best) {
    DeferredSignals::hold_during([&] {
      const SavedFiles saved = save(best.model, file_);
      save_inputs(best.inputs, file_);
      for (const fs::path& old : data_files_) {
        const bool is_needed = std::ranges::count(saved.data_files, old) > 0;
        if (!is_needed && !others_.contains(old.filename())) fs::remove(old);
      }
      data_files_ = saved.data_files;
    });
    if (!nodes_) original_nodes_ = best.nodes;
    nodes_ = best.nodes;
  }

  bool exists() const { return nodes_.has_value(); }

  void report(std::size_t runs, Terminal& terminal) const {
    terminal.note(fmt::format(
        "{} has {} and still fails; the original has {}, and the command ran {}",
        quote(file_.native()), counted(*nodes_, "node"), original_nodes_, counted(runs, "time")));
    terminal.note("its inputs are in " + quote(inputs_file_of(file_).native()));
    for (const fs::path& data : data_files_) {
      terminal.note("its weights are in " + quote(fs::proximate(data).native()));
    }
  }

 private:
  fs::path file_;
  /// What the folder held at the start, which is never removed.
  std::set<fs::path> others_;
  std::vector<fs::path> data_files_;
  std::size_t original_nodes_ = 0;
  std::optional<std::size_t> nodes_;
};

void require_usable(const ReduceCommand& command) {
  if (command.check.find(model_placeholder) == std::string::npos) {
    throw usage_error("--check has no {} for the model's path")
        .hint("write --check 'trtexec --onnx={}'");
  }
  if (command.timeout && !(*command.timeout > 0)) throw usage_error("--timeout must be above 0");
  if (command.output == "-") {
    throw usage_error("OUT is written after each step, so it must be a file");
  }
  Words sources{command.input};
  for (const std::string& word : command.samples.inputs) {
    sources.insert(sources.end(), {word, word.substr(word.find('=') + 1)});
  }
  for (const std::string& source : sources) {
    for (const fs::path& written : {fs::path(command.output), inputs_file_of(command.output)}) {
      std::error_code absent;
      if (!fs::equivalent(source, written, absent)) continue;
      throw usage_error(quote(source) + " would be overwritten").hint("choose another OUT");
    }
  }
}

}  // namespace

int execute(const ReduceCommand& command, Terminal& terminal) {
  require_usable(command);
  const Model& model = open_model(command.input, terminal);
  const VerifyOptions given = read_verify_flags(command.samples, model, terminal);

  const DeferredSignals signals;
  set_interrupt_check(DeferredSignals::throw_if_pending);
  ShellCheck check(command, terminal);
  BestSoFar best(command.output);
  bool has_begun = false;
  Words warnings;
  const ReduceOptions options{.samples = {.inputs = given.inputs,
                                          .shapes = given.shapes,
                                          .seed = given.seed,
                                          .dims = given.dims},
                              .constants = command.constants,
                              .run = !command.no_run,
                              .progress = [&](const Reduction& smaller, std::string_view step) {
                                has_begun = true;
                                warnings = smaller.warnings;
                                best.write(smaller);
                                terminal.note(fmt::format("run {}: {}: {}", smaller.runs, step,
                                                          counted(smaller.nodes, "node")));
                              }};
  try {
    warnings = reduce(model, std::bind_front(&ShellCheck::fails, &check), options).warnings;
  } catch (const std::exception&) {
    if (!DeferredSignals::is_pending()) {
      if (!has_begun && check.runs() > 0) check.tell_last_run();
      throw;
    }
    terminal.tell(best.exists() ? "interrupted" : "interrupted before anything was written");
  }
  for (const std::string& warning : warnings) terminal.warn(warning);
  if (check.timeouts() > 0) {
    terminal.warn(counted(check.timeouts(), "run") + " timed out, and counted as not failing");
  }
  if (best.exists()) best.report(check.runs(), terminal);
  return exit_done;
}

}  // namespace onnx_surgeon::cli
