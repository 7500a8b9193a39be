// The flags of the program and its subcommands. CLI11 is slow to compile, so it stays in here.

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <filesystem>
#include <variant>

#include "onnx_surgeon/version.h"
#include "passes.h"
#include "steps.h"

namespace onnx_surgeon::cli {
namespace {

/// One command's flags, and where their values go.
struct Parser {
  CLI::App app;
  std::variant<EditCommand, InspectCommand, CheckCommand, DiffCommand, RunCommand, VerifyCommand,
               ReduceCommand, PassesCommand, CompletionCommand>
      command;
  unsigned threads = 0;
  bool quiet = false;
  std::string color = "auto";
};

struct Subcommand {
  const char* name;
  const char* help;
  void (*declare)(Parser&);
};

// A repeated flag takes one word each time, so that it cannot swallow a file name.
CLI::Option* add_list(CLI::App& app, const std::string& flag, Words& into, const char* value,
                      const std::string& help) {
  return app.add_option(flag, into, help + "; repeatable")
      ->type_name(value)
      ->allow_extra_args(false);
}

// A flag that is read where its position is known, and is declared here for the help.
void add_placeholder(CLI::App& app, const char* flag, const char* value, const char* help) {
  app.add_option(flag)->description(help)->type_name(value)->take_all();
}

CLI::Option* add_text(CLI::App& app, const char* name, std::string& into, const char* value,
                      const char* help) {
  return app.add_option(name, into, help)->type_name(value);
}

std::vector<CLI::Option*> add_photo_flags(CLI::App& app, const std::string& prefix,
                                          PhotoFlags& flags) {
  const auto add_channels = [&](const char* name, std::vector<double>& into, const char* help) {
    return app.add_option(prefix + name, into, help)
        ->type_name("A,B,C")
        ->delimiter(',')
        ->allow_extra_args(false);
  };
  return {
      add_channels("mean", flags.mean, "What a float input subtracts from a photo's pixels [0]"),
      add_channels("std", flags.deviation, "What it then divides them by [255]"),
      add_text(app, (prefix + "channels").c_str(), flags.channels, "ORDER",
               "rgb, bgr or grey, if not what the model records")
          ->check(CLI::IsMember({"rgb", "bgr", "grey"}))};
}

constexpr auto optimize_help = "Run with ONNX Runtime's optimiser on";

std::vector<CLI::Option*> add_input_flags(CLI::App& app, const std::string& prefix,
                                          VerifyFlags& flags) {
  std::vector<CLI::Option*> added{
      add_list(app, prefix + "input", flags.inputs, "NAME=FILE", "Feed this, not seeded values"),
      add_list(app, prefix + "shape", flags.shapes, "NAME=1x3x8x8", "The size of a seeded input"),
      add_list(app, prefix + "dim", flags.dims, "NAME=N", "The size of a named dimension"),
      app.add_option(prefix + "seed", flags.options.seed, "Seeds the inputs")
          ->capture_default_str()};
  std::ranges::copy(add_photo_flags(app, prefix, flags.photo), std::back_inserter(added));
  return added;
}

std::vector<CLI::Option*> add_verify_flags(CLI::App& app, const std::string& prefix,
                                           VerifyFlags& flags) {
  VerifyOptions& options = flags.options;
  std::vector<CLI::Option*> added = add_input_flags(app, prefix, flags);
  added.insert(
      added.end(),
      {app.add_option(prefix + "atol", options.atol, "Absolute tolerance")->capture_default_str(),
       app.add_option(prefix + "rtol", options.rtol, "Relative tolerance")->capture_default_str(),
       app.add_option(prefix + "peak-rtol", options.peak_rtol,
                      "Tolerance relative to an output's largest magnitude [0; float16 0.01; "
                      "bfloat16 0.05]"),
       app.add_flag(prefix + "optimize", options.optimize, optimize_help)});
  return added;
}

void declare_edit(Parser& parser) {
  CLI::App& app = parser.app;
  auto& edit = parser.command.emplace<EditCommand>();
  app.usage(
      "Usage: onnx-surgeon [--pass NAME[=ARG] [its options]]... [IN [OUT]]\n"
      "       onnx-surgeon SUBCOMMAND ...");
  add_text(app, "IN", edit.input, "", "The model to read; - or nothing is standard input");
  add_text(app, "OUT", edit.output, "", "The model to write; - or nothing is standard output");
  add_placeholder(app, "--pass", "NAME[=ARG]", "Run a pass, with the options that follow it");
  add_placeholder(app, "--pipeline", "FILE", "Run the passes of a YAML recipe at this point");
  auto* keep = app.add_flag("--keep-external-data", edit.keep_external_data,
                            "Write only the graph, and refer to the existing weight files");
  auto* external = app.add_flag("--external-data", edit.external_data, "Put weights in OUT.data");
  app.add_flag("--embed-data", edit.embed_data, "Put weights inside OUT")
      ->excludes(keep)
      ->excludes(external->excludes(keep));
  app.add_flag("--replace-data", edit.replace_data,
               "Overwrite OUT.data, and remove the other weight files of OUT")
      ->excludes(keep);
  app.add_flag("--timing", edit.timing, "Print the time that each pass takes");
  app.add_flag("--json", edit.json, "Print each pass's report as JSON; OUT must be a file");
  auto* verify = app.add_flag("--verify", edit.verify,
                              "Run the model around each pass that should keep its results, and "
                              "write nothing if one does not");
  for (CLI::Option* option : add_verify_flags(app, "--verify-", edit.checks)) option->needs(verify);
}

void declare_inspect(Parser& parser) {
  CLI::App& app = parser.app;
  auto& inspect = parser.command.emplace<InspectCommand>();
  add_text(app, "MODEL", inspect.model, "", "The model; - or nothing is standard input");
  app.add_flag("--nodes", inspect.nodes, "List the nodes, with the types of their results");
  add_list(app, "--op", inspect.filter.operators, "GLOB", "Only nodes of this operator");
  add_list(app, "--name", inspect.filter.names, "GLOB",
           "Only nodes with this name, input or output");
  auto* around =
      add_list(app, "--around", inspect.filter.around, "NAME", "Only near this node or value");
  app.add_option("--depth", inspect.filter.depth, "How many steps away is near")
      ->capture_default_str()
      ->needs(around);
  add_list(app, "--shape", inspect.sizes.shapes, "NAME=1x3x8x8",
           "The size of an open input, for the cost");
  add_list(app, "--dim", inspect.sizes.dims, "NAME=N",
           "The size of a named dimension, for the cost");
  app.add_flag("--dot", inspect.dot, "Draw the chosen nodes in Graphviz's language")
      ->excludes(app.add_flag("--json", inspect.json, "Print JSON"));
}

void declare_check(Parser& parser) {
  auto& check = parser.command.emplace<CheckCommand>();
  add_text(parser.app, "MODEL", check.model, "", "The model; - or nothing is standard input");
  add_text(parser.app, "--target", check.target, "NAME|FILE",
           "List what this consumer would refuse, such as tensorrt, and the repairs")
      ->check([](const std::string& word) { return word.empty() ? "it is empty" : ""; });
  parser.app.add_flag("--json", check.json, "Print JSON");
}

void declare_diff(Parser& parser) {
  auto& diff = parser.command.emplace<DiffCommand>();
  add_text(parser.app, "A", diff.first, "", "The old model")->required();
  add_text(parser.app, "B", diff.second, "", "The new model")->required();
  parser.app.add_flag("--stat", diff.stat, "Print only the summary");
  parser.app.add_flag("--json", diff.json, "Print JSON");
}

void declare_run(Parser& parser) {
  CLI::App& app = parser.app;
  auto& run = parser.command.emplace<RunCommand>();
  add_text(app, "MODEL", run.model, "", "The model; - or nothing is standard input");
  add_list(app, "--input", run.inputs, "[NAME=]FILE", "A .npy, .npz or .pb file, a PNG or a JPEG");
  add_text(app, "--output-dir", run.output_dir, "DIR", "Write each output to DIR/NAME.npy");
  auto* draw = add_text(app, "--draw", run.draw, "OUT.png", "Draw the detections on the photo");
  add_text(app, "--names", run.class_names, "FILE",
           "Class names to draw: YAML, JSON, or one a line")
      ->needs(draw);
  add_photo_flags(app, "--", run.photo);
  app.add_flag("--optimize", run.optimize, optimize_help);
}

void declare_verify(Parser& parser) {
  auto& verify = parser.command.emplace<VerifyCommand>();
  add_text(parser.app, "A", verify.reference, "", "The reference")->required();
  add_text(parser.app, "B", verify.candidate, "", "The candidate")->required();
  add_verify_flags(parser.app, "--", verify.checks);
  parser.app.add_flag("--json", verify.json, "Print JSON");
}

void declare_reduce(Parser& parser) {
  CLI::App& app = parser.app;
  auto& reduce = parser.command.emplace<ReduceCommand>();
  add_text(app, "IN", reduce.input, "", "The model that fails")->required();
  add_text(app, "OUT", reduce.output, "", "The smallest one so far that still does")->required();
  add_text(app, "--check", reduce.check, "COMMAND",
           "A shell command that exits non-zero on the fault; {} is a model, and {inputs} an .npz "
           "of its inputs")
      ->required();
  add_text(app, "--expect", reduce.expect, "TEXT",
           "A failure counts only if the command prints this");
  app.add_option("--timeout", reduce.timeout,
                 "Limits each run; it counts as failing only if the original times out")
      ->type_name("SECONDS");
  app.add_flag("--constants", reduce.constants, "Feed cuts with constants, and add no inputs");
  app.add_flag("--no-run", reduce.no_run,
               "Make up the values at cuts, if ONNX Runtime crashes or hangs");
  add_input_flags(app, "--", reduce.samples);
}

void declare_passes(Parser& parser) {
  auto& passes = parser.command.emplace<PassesCommand>();
  parser.app.add_option("NAME", passes.names, "Show these passes' options")->type_name("");
  parser.app.add_flag("--markdown", passes.markdown, "Print the manual's page on passes");
}

void declare_completion(Parser& parser) {
  add_text(parser.app, "SHELL", parser.command.emplace<CompletionCommand>().shell, "",
           "bash, zsh or fish")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}));
}

constexpr Subcommand editing{"", "Edits ONNX models. Passes run in the order given.", declare_edit};
constexpr std::array<Subcommand, 8> subcommands{{
    {"inspect", "Show a model's interface, operators, weights, cost or nodes", declare_inspect},
    {"check", "Run ONNX's full checker, or list what a target would refuse", declare_check},
    {"diff", "List what differs between two models", declare_diff},
    {"run", "Run a model in ONNX Runtime", declare_run},
    {"verify", "Compare two models' results in ONNX Runtime", declare_verify},
    {"reduce", "Shrink a model for as long as a command fails on it", declare_reduce},
    {"passes", "List the passes, or show their options", declare_passes},
    {"completion", "Print a shell's completion script", declare_completion},
}};

std::string program_name(const Subcommand& subcommand) {
  return std::string("onnx-surgeon") + (*subcommand.name ? " " : "") + subcommand.name;
}

std::unique_ptr<Parser> make_parser(const Subcommand& subcommand) {
  auto parser = std::make_unique<Parser>();
  CLI::App& app = parser->app;
  app.name(program_name(subcommand))->description(subcommand.help);
  subcommand.declare(*parser);
  add_placeholder(app, "--plugin", "FILE", "Load more passes and operators from a shared library");
  app.add_option("--threads", parser->threads, "Threads for work on weights; 0 is one a core")
      ->capture_default_str();
  app.add_flag("-q,--quiet", parser->quiet, "Report only warnings and errors");
  add_text(app, "--color", parser->color, "WHEN", "always, never, or auto, which respects NO_COLOR")
      ->check(CLI::IsMember({"auto", "always", "never"}));
  app.set_version_flag("--version", "onnx-surgeon " + std::string(version()), "Print the release");
  return parser;
}

PassInfo flags_of(const Subcommand& subcommand, const CLI::App& app) {
  PassInfo info{.name = subcommand.name, .help = subcommand.help};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_lnames().empty()) continue;
    const bool bare = option->get_items_expected_max() == 0;
    info.options.push_back({.name = option->get_lnames().front(),
                            .help = option->get_description(),
                            .kind = bare ? OptionInfo::Kind::flag : OptionInfo::Kind::text});
  }
  return info;
}

std::vector<PassInfo> all_commands() {
  std::vector<PassInfo> commands{flags_of(editing, make_parser(editing)->app)};
  for (const Subcommand& each : subcommands) {
    commands.push_back(flags_of(each, make_parser(each)->app));
  }
  return commands;
}

std::string help_for(Parser& parser, const std::vector<Step>& steps) {
  if (!steps.empty()) return pass_help(steps.back().pass);
  // CLI11 would also list what each flag needs and excludes, which buries the names.
  for (CLI::Option* option : parser.app.get_options()) {
    const std::string type = option->get_type_name();
    const std::string fallback = option->get_default_str();
    option->option_text(type.substr(0, type.find(':')) +
                        (fallback.empty() ? " " : " [" + fallback + "]"));
  }
  parser.app.get_formatter()->column_width(help_column);
  std::string text = parser.app.help();
  if (!std::holds_alternative<EditCommand>(parser.command)) return text;
  text += "\nSUBCOMMANDS:\n";
  for (const Subcommand& each : subcommands) text += help_row(each.name, each.help) + "\n";
  return text + "\nPASSES:\n" + pass_list() +
         "\n\n`onnx-surgeon passes NAME` and `onnx-surgeon SUBCOMMAND --help` show their options.";
}

Error parse_failure(const CLI::ParseError& failure, const Subcommand& subcommand,
                    const CLI::App& app) {
  std::string hint;
  for (const std::string& word : app.remaining()) {
    if (!hint.empty() || !word.starts_with('-')) continue;
    hint = did_you_mean(word.substr(0, word.find('=')), flag_names(flags_of(subcommand, app)));
  }
  if (hint.empty()) hint = "see `" + program_name(subcommand) + " --help`";
  return usage_error(printable(failure.what())).hint(hint);
}

// A bare word that names no file is more likely a pass, or a misspelt subcommand, than a model.
void refuse_unknown_subcommand(const std::string& word) {
  std::error_code ignored;
  if (word.find_first_of("./") < word.find('=') || word.starts_with('-') ||
      std::filesystem::exists(word, ignored)) {
    return;
  }
  Words names;
  for (const PassInfo* pass : registry().passes()) {
    if (pass->name == word.substr(0, word.find('='))) {
      throw usage_error(quote(pass->name) + " is a pass, and not a subcommand")
          .hint("write onnx-surgeon --pass " + printable(word) + " IN OUT");
    }
    names.push_back(pass->name);
  }
  if (word.find_first_of("./-") != std::string::npos) return;
  const std::string near_pass = did_you_mean(word, names);
  names.clear();
  for (const Subcommand& each : subcommands) names.emplace_back(each.name);
  std::string hint = did_you_mean(word, names);
  if (hint.empty() && !near_pass.empty()) hint = near_pass + " A pass goes after --pass";
  throw usage_error(quote(word) + " is neither a file nor a subcommand").hint(hint);
}

}  // namespace

int dispatch(const Words& words, Terminal& terminal) {
  const Subcommand* subcommand = &editing;
  std::unique_ptr<Parser> parser = make_parser(editing);
  const PassInfo globals = flags_of(editing, parser->app);
  load_plugins(words);

  SplitLine line{.rest = words};
  const std::size_t operand = first_operand(words, globals);
  for (const Subcommand& each : subcommands) {
    if (operand < words.size() && words[operand] == each.name) subcommand = &each;
  }
  if (subcommand == &editing) {
    if (operand == 0 && !words.empty()) refuse_unknown_subcommand(words[0]);
    line = split_steps(words, globals);
  } else {
    parser = make_parser(*subcommand);
    line.rest.erase(line.rest.begin() + static_cast<std::ptrdiff_t>(operand));
  }

  try {
    parser->app.parse(Words(line.rest.rbegin(), line.rest.rend()));
  } catch (const CLI::CallForHelp&) {
    terminal.print(help_for(*parser, line.steps));
    return exit_done;
  } catch (const CLI::CallForVersion& release) {
    terminal.print(release.what());
    return exit_done;
  } catch (const CLI::ParseError& failure) {
    throw parse_failure(failure, *subcommand, parser->app);
  }
  if (words.empty() && (isatty(STDIN_FILENO) != 0 || isatty(STDOUT_FILENO) != 0)) {
    terminal.tell(help_for(*parser, {}));
    return exit_usage;
  }

  terminal.configure(parser->quiet, parser->color);
  set_thread_count(parser->threads);
  if (auto* edit = std::get_if<EditCommand>(&parser->command)) edit->steps = line.steps;
  if (auto* completion = std::get_if<CompletionCommand>(&parser->command)) {
    completion->commands = all_commands();
  }
  return std::visit([&](const auto& command) { return execute(command, terminal); },
                    parser->command);
}

}  // namespace onnx_surgeon::cli
