// The main job: read a model, run the passes, and write it.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "commands.h"
#include "files.h"
#include "inputs.h"
#include "json.h"
#include "onnx_surgeon/side_files.h"

namespace onnx_surgeon::cli {
namespace {

WeightStorage storage_for(const EditCommand& command) {
  if (command.keep_external_data) return WeightStorage::keep_external;
  if (command.external_data) return WeightStorage::external;
  return command.embed_data ? WeightStorage::embedded : WeightStorage::automatic;
}

void require_usable_output(const EditCommand& command) {
  if (command.output != "-") {
    return about_model(command.output, [&] { require_model_name(command.output); });
  }
  if (command.json) {
    throw usage_error("--json prints to standard output, so the model cannot go there")
        .hint("name an output file");
  }
  if (isatty(STDOUT_FILENO) != 0) {
    throw terminal_is_no_file("no output was named, and standard output is a terminal");
  }
  if (command.external_data || command.keep_external_data || command.replace_data) {
    throw usage_error("standard output has no folder to hold external data")
        .hint("name an output file");
  }
}

void report_verification(const Step& step, const StepResult& result, Terminal& terminal) {
  if (!result.verification) {
    terminal.note(step.pass + ": not verified, as it does not claim to keep the results");
    return;
  }
  double largest = 0;
  for (const Comparison& output : result.verification->outputs) {
    largest = std::max(largest, output.largest_error);
  }
  terminal.note(fmt::format("{}: verified, largest error {:.3g}", step.pass, largest));
  for (const std::string& line : result.verification->warnings) {
    terminal.warn(step.pass + ": " + line);
  }
}

void report_step(const Step& step, const Report& report, Terminal& terminal) {
  if (report.notes.empty()) {
    terminal.note(step.pass + ": " +
                  (report.changes == 0 ? "nothing to do" : counted(report.changes, "change")));
  }
  for (const std::string& line : report.notes) terminal.note(step.pass + ": " + line);
  for (const std::string& line : report.warnings) terminal.warn(step.pass + ": " + line);
}

std::string listed(const std::vector<std::filesystem::path>& files) {
  const std::string first = quote(std::filesystem::proximate(files.front()).string());
  return files.size() == 1 ? first : fmt::format("{} and {} more", first, files.size() - 1);
}

void report_files(const SavedFiles& saved, Terminal& terminal) {
  if (!saved.data_files.empty()) terminal.note("the weights are in " + listed(saved.data_files));
  if (saved.old_data_files.empty()) return;
  terminal.note("the replaced model's weights are still in " + listed(saved.old_data_files) +
                "; remove them if no other model needs them, or save with --replace-data");
}

SavedFiles write_model(const Model& model, SideFiles& side_files, const EditCommand& command,
                       Terminal& terminal) {
  terminal.begin("writing");
  const SaveOptions options{
      .weights = storage_for(command),
      .progress = [&](std::uint64_t done, std::uint64_t total) { terminal.advance(done, total); },
      .replace_data = command.replace_data};
  if (command.output == "-") return side_files.save_with_descriptor(model, STDOUT_FILENO, options);
  return side_files.save_with(model, command.output, options);
}

}  // namespace

int execute(const EditCommand& command, Terminal& terminal) {
  const Pipeline pipeline(command.steps);
  require_usable_output(command);

  using Clock = std::chrono::steady_clock;
  const auto since = [](Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  const auto report_time = [&](std::string_view what, double seconds) {
    if (command.timing) terminal.tell(fmt::format("time: {:9.3f} s  {}", seconds, what));
  };

  const auto start = Clock::now();
  Model& model = open_model(command.input, terminal);
  report_time("load", since(start));

  PipelineOptions options;
  StepResults results;
  if (command.verify) options.verify = read_verify_flags(command.checks, model, terminal);
  options.before_step = [&](const Step& step) { terminal.begin(step.pass); };
  options.after_step = [&](const Step& step, const StepResult& result) {
    report_step(step, result.report, terminal);
    if (command.verify) report_verification(step, result, terminal);
    report_time(step.pass, result.seconds);
    if (command.json) results.emplace_back(step.pass, result);
  };
  SideFiles side_files;
  about_model(command.input, [&] { pipeline.run(model, options); });

  const auto edited = Clock::now();
  const SavedFiles saved = write_model(model, side_files, command, terminal);
  report_files(saved, terminal);
  report_time("save", since(edited));
  report_time("total", since(start));
  if (command.json) terminal.print(edit_json(results, saved));
  return exit_done;
}

}  // namespace onnx_surgeon::cli
