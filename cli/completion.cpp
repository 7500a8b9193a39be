// Completion scripts. Each finds the subcommand or the last pass on the line and offers its flags.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands.h"
#include "onnx_surgeon/registry.h"
#include "steps.h"

namespace onnx_surgeon::cli {
namespace {

// A plugin's names end up in a script, so only plain ones are offered.
bool is_plain_word(std::string_view word) {
  return word.find_first_not_of(
             "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.=") ==
         std::string_view::npos;
}

std::string word_list(Words words) {
  std::erase_if(words, [](const std::string& word) { return !is_plain_word(word); });
  return fmt::format("{}", fmt::join(words, " "));
}

struct Vocabulary {
  std::string globals;
  std::string subcommands;
  std::string passes;
  /// "run" or "pass:cleanup", with the flags that apply there.
  std::vector<std::pair<std::string, std::string>> contexts;
};

Vocabulary vocabulary_of(const std::vector<PassInfo>& commands) {
  Vocabulary result;
  Words names;
  Words passes;
  for (const PassInfo& command : commands) {
    if (command.name.empty()) {
      result.globals = word_list(flag_names(command));
      continue;
    }
    names.push_back(command.name);
    result.contexts.emplace_back(command.name, word_list(flag_names(command)));
  }
  for (const PassInfo* pass : registry().passes()) {
    if (!is_plain_word(pass->name)) continue;
    passes.push_back(pass->name);
    result.contexts.emplace_back("pass:" + pass->name,
                                 word_list(flag_names(*pass)) + " " + result.globals);
  }
  result.subcommands = word_list(names);
  result.passes = word_list(passes);
  return result;
}

// Bash and zsh share this function. Given the words before the cursor and the one under it, it
// prints the candidates; with none, the shell completes file names.
constexpr std::string_view shell_candidates = R"sh(_onnx_surgeon_words() {{
  local current=$1 context= previous= word
  shift
  for word in "$@"; do
    if [[ $previous == --pass ]]; then
      context=pass:${{word%%=*}}
    elif [[ -z $context && " {subcommands} " == *" $word "* ]]; then
      context=$word
    fi
    previous=$word
  done
  case $previous in
    --pass | passes) echo '{passes}'; return ;;
    completion) echo 'bash zsh fish'; return ;;
    --color) echo 'auto always never'; return ;;
  esac
  if [[ $current != -* ]]; then
    [[ $# == 0 ]] && echo '{subcommands}'
    return
  fi
  case $context in
{cases}    *) echo '{globals}' ;;
  esac
}}
)sh";

constexpr std::string_view bash_ending = R"sh(_onnx_surgeon() {
  local current=${COMP_WORDS[COMP_CWORD]}
  local offered=$(_onnx_surgeon_words "$current" "${COMP_WORDS[@]:1:COMP_CWORD-1}")
  COMPREPLY=($(compgen -W "$offered" -- "$current"))
}
complete -o default -F _onnx_surgeon onnx-surgeon)sh";

constexpr std::string_view zsh_ending = R"sh(_onnx_surgeon() {
  local offered=$(_onnx_surgeon_words "${words[CURRENT]}" "${(@)words[2,CURRENT-1]}")
  compadd -- ${=offered} && return
  compset -P '*='
  _files
}
compdef _onnx_surgeon onnx-surgeon)sh";

constexpr std::string_view fish_start = R"fish(function __onnx_surgeon_in
    set -l context edit
    set -l previous ''
    for word in (commandline -opc)
        if test "$previous" = --pass
            set context pass:(string split -- = $word)[1]
        else if test $context = edit; and contains -- $word {subcommands}
            set context $word
        end
        set previous $word
    end
    test $context = $argv[1]
end
complete -c onnx-surgeon -n 'test (count (commandline -opc)) = 1' -a '{subcommands}'
complete -c onnx-surgeon -l pass -x -a '{passes}'
complete -c onnx-surgeon -l pass -r -F -n 'string match -q -- "*=*" (commandline -ct)'
complete -c onnx-surgeon -l color -x -a 'auto always never'
complete -c onnx-surgeon -n '__onnx_surgeon_in passes' -f -a '{passes}'
complete -c onnx-surgeon -n '__onnx_surgeon_in completion' -f -a 'bash zsh fish'
complete -c onnx-surgeon -n '__onnx_surgeon_in edit' -a '{globals}'{cases})fish";

}  // namespace

int execute(const CompletionCommand& command, Terminal& terminal) {
  const Vocabulary words = vocabulary_of(command.commands);
  const bool fish = command.shell == "fish";
  std::string cases;
  for (const auto& [context, flags] : words.contexts) {
    cases += fish ? fmt::format("\ncomplete -c onnx-surgeon -n '__onnx_surgeon_in {}' -a '{}'",
                                context, flags)
                  : fmt::format("    {}) echo '{}' ;;\n", context, flags);
  }
  std::string script =
      fmt::format(fmt::runtime(fish ? fish_start : shell_candidates),
                  fmt::arg("globals", words.globals), fmt::arg("subcommands", words.subcommands),
                  fmt::arg("passes", words.passes), fmt::arg("cases", cases));
  if (!fish) script += command.shell == "bash" ? bash_ending : zsh_ending;
  terminal.print(script);
  return exit_done;
}

}  // namespace onnx_surgeon::cli
