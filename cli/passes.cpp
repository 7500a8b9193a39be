#include "passes.h"

#include <fmt/format.h>

#include <algorithm>

#include "commands.h"
#include "onnx_surgeon/registry.h"

namespace onnx_surgeon::cli {
namespace {

constexpr std::size_t help_width = 100;

// `text` as lines that start at column `indent`; the caller indents the first.
std::string wrapped(std::string_view text, std::size_t indent) {
  const std::size_t width = help_width - indent;
  std::string lines;
  while (text.size() > width) {
    const std::size_t space = text.rfind(' ', width);
    if (space == std::string_view::npos) break;
    lines += fmt::format("{}\n{:{}}", text.substr(0, space), "", indent);
    text.remove_prefix(space + 1);
  }
  return lines.append(text);
}

std::string_view value_word(const OptionInfo& option) {
  switch (option.kind) {
    case OptionInfo::Kind::flag:
      return "";
    case OptionInfo::Kind::integer:
      return "INT";
    case OptionInfo::Kind::number:
      return "NUMBER";
    case OptionInfo::Kind::path:
      return "FILE";
    case OptionInfo::Kind::text:
      break;
  }
  return "TEXT";
}

std::string spelling_of(const OptionInfo& option) {
  std::string text = "--" + option.name;
  for (const std::string& alias : option.aliases) text += ", --" + alias;
  if (option.kind != OptionInfo::Kind::flag) text += fmt::format(" {}", value_word(option));
  return text;
}

std::string spelling_of(const PassInfo& pass) {
  const OptionInfo* argument = pass.find_option(pass.argument);
  return argument ? fmt::format("{}={}", pass.name, value_word(*argument)) : pass.name;
}

std::string explanation_of(const OptionInfo& option, const PassInfo& pass) {
  const std::string allowed = option.allowed();
  const std::string help = allowed.empty() ? option.help : option.help + ": " + allowed;
  if (option.name == pass.argument) return help + " (required)";
  const bool unsaid = option.repeatable && option.help.find("epeat") == std::string::npos;
  return help + (unsaid ? " (repeatable)" : "");
}

// Text that Markdown shows as it is, in a table too. Code spans need only their bars escaped.
std::string markdown_text(std::string_view text) {
  std::string escaped;
  bool in_code = false;
  for (const char letter : text) {
    in_code = in_code != (letter == '`');
    if (letter == '|' || (!in_code && (letter == '*' || letter == '<'))) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string markdown_section(const PassInfo& pass) {
  std::string text = fmt::format("\n## {}\n\n`--pass {}`\n\n{}", pass.name, spelling_of(pass),
                                 wrapped(markdown_text(pass.help), 0));
  if (!pass.options.empty()) text += "\n\n| Option | Default | Meaning |\n|---|---|---|";
  for (const OptionInfo& option : pass.options) {
    text += fmt::format("\n| `{}` | {} | {} |", spelling_of(option),
                        markdown_text(option.default_value),
                        markdown_text(explanation_of(option, pass)));
  }
  return text;
}

void print_markdown(const std::vector<const PassInfo*>& passes, Terminal& terminal) {
  terminal.print(
      "# Passes\n\n"
      "This page is the output of `onnx-surgeon passes --markdown`: to change it, edit the pass's\n"
      "declaration. An option has the same name on the [command line](cli.md) and in a\n"
      "[recipe](recipes.md).\n\n"
      "| Pass | What it does | Checked by `--verify` |\n|---|---|---|");
  for (const PassInfo* pass : passes) {
    terminal.print(fmt::format("| [{0}](#{0}) | {1} | {2} |", pass->name,
                               markdown_text(summary_of(pass->help)),
                               pass->keeps_meaning ? "yes" : "no"));
  }
  for (const PassInfo* pass : passes) terminal.print(markdown_section(*pass));
}

}  // namespace

std::string_view summary_of(std::string_view help) { return help.substr(0, help.find(". ")); }

std::string help_row(std::string_view term, std::string_view text) {
  std::string row = fmt::format("  {:<{}}  ", term, help_column - 4);
  if (row.size() > help_column) row = fmt::format("  {}\n{:{}}", term, "", help_column);
  return row + wrapped(text, help_column);
}

std::string pass_list() {
  std::string text;
  for (const PassInfo* pass : registry().passes()) {
    text += (text.empty() ? "" : "\n") + help_row(spelling_of(*pass), summary_of(pass->help));
  }
  return text;
}

std::string pass_help(const std::string& name) {
  const PassInfo& pass = registry().pass(name);
  std::string text = fmt::format("--pass {}\n\n{}\n", spelling_of(pass), wrapped(pass.help, 0));
  for (const OptionInfo& option : pass.options) {
    const std::string fallback =
        option.default_value.empty() ? "" : " [" + option.default_value + "]";
    text += "\n" + help_row(spelling_of(option), explanation_of(option, pass) + fallback);
  }
  return text;
}

int execute(const PassesCommand& command, Terminal& terminal) {
  std::vector<const PassInfo*> passes;
  for (const std::string& name : command.names) passes.push_back(&registry().pass(name));
  if (command.markdown) {
    print_markdown(passes.empty() ? registry().passes() : passes, terminal);
  } else if (passes.empty()) {
    terminal.print(pass_list());
  } else {
    for (const PassInfo* pass : passes) terminal.print(pass_help(pass->name));
  }
  return exit_done;
}

}  // namespace onnx_surgeon::cli
