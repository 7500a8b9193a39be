#include "steps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "onnx_surgeon/registry.h"

namespace onnx_surgeon::cli {
namespace {

// "NAME" or "NAME=VALUE".
struct Flag {
  std::string name;
  std::optional<std::string> value{};
};

Flag read_flag(const std::string& text) {
  const auto assignment = split_assignment(text);
  return assignment ? Flag{assignment->name, assignment->text} : Flag{text};
}

std::optional<Flag> long_flag(const std::string& word) {
  if (!word.starts_with("--") || word == "--") return std::nullopt;
  return read_flag(word.substr(2));
}

bool takes_next_word(const Flag& flag, const OptionInfo& option) {
  return !flag.value && option.kind != OptionInfo::Kind::flag;
}

// Moves `at` on to the value if that is the next word. It may be empty or start with one dash.
std::string take_value(const Flag& flag, const Words& words, std::size_t& at) {
  if (flag.value) return *flag.value;
  if (at + 1 == words.size() || words[at + 1].starts_with("--")) {
    throw usage_error("--" + flag.name + " needs a value");
  }
  return words[++at];
}

Step step_for(const std::string& text) {
  const auto [name, argument] = read_flag(text);
  const PassInfo& pass = registry().pass(name);
  if (!argument) return {pass.name};
  if (pass.argument.empty()) {
    throw usage_error("it takes no argument, but got " + quote(*argument))
        .at(pass.name)
        .hint("`onnx-surgeon passes " + pass.name + "` lists its options");
  }
  return {pass.name, {{pass.argument, *argument}}};
}

Error unknown_option(const std::string& name, const PassInfo* current, const PassInfo& globals) {
  Error error = usage_error("there is no option " + quote("--" + name));
  Words owners;
  for (const PassInfo* pass : registry().passes()) {
    if (pass->find_option(name)) owners.push_back("--pass " + pass->name);
    if (pass->name == name) error.hint("write --pass " + name);
  }
  const bool is_verifys = globals.find_option("verify-" + name) != nullptr;
  const std::string for_verify = "for --verify, write --verify-" + name;
  if (!owners.empty()) {
    error = usage_error("--" + name + (current ? " is not its option" : " follows no pass"));
    error.hint(fmt::format("an option belongs to the pass before it: put it after {}{}",
                           fmt::join(owners, " or "), is_verifys ? "; " + for_verify : ""));
  } else if (is_verifys) {
    error.hint(for_verify);
  }
  if (error.hint().empty()) {
    Words known = flag_names(globals);
    if (current) std::ranges::move(flag_names(*current), std::back_inserter(known));
    const std::string nearest = did_you_mean("--" + name, known);
    error.hint(nearest.empty() ? "--help lists the options" : nearest);
  }
  return current ? error.at(current->name) : error;
}

}  // namespace

Words flag_names(const PassInfo& command) {
  Words names;
  for (const OptionInfo& option : command.options) {
    names.push_back("--" + option.name);
    for (const std::string& alias : option.aliases) names.push_back("--" + alias);
  }
  return names;
}

std::size_t first_operand(const Words& words, const PassInfo& globals) {
  std::size_t at = 0;
  for (; at < words.size(); ++at) {
    if (words[at] == "-q" || words[at] == "-h") continue;
    const auto flag = long_flag(words[at]);
    const OptionInfo* option = flag ? globals.find_option(flag->name) : nullptr;
    if (!option) break;
    if (takes_next_word(*flag, *option)) ++at;
  }
  return std::min(at, words.size());
}

void load_plugins(const Words& words) {
  for (std::size_t at = 0; at < words.size() && words[at] != "--"; ++at) {
    const auto flag = long_flag(words[at]);
    if (flag && flag->name == "plugin") registry().load_plugin(take_value(*flag, words, at));
  }
}

SplitLine split_steps(const Words& words, const PassInfo& globals) {
  SplitLine line;
  const PassInfo* current = nullptr;
  std::size_t at = 0;
  for (; at < words.size() && words[at] != "--"; ++at) {
    const auto flag = long_flag(words[at]);
    if (!flag) {
      line.rest.push_back(words[at]);
    } else if (flag->name == "pass") {
      line.steps.push_back(step_for(take_value(*flag, words, at)));
      current = &registry().pass(line.steps.back().pass);
    } else if (flag->name == "pipeline") {
      std::ranges::move(load_recipe(take_value(*flag, words, at)), std::back_inserter(line.steps));
      current = nullptr;
    } else if (const OptionInfo* global = globals.find_option(flag->name)) {
      line.rest.push_back(words[at]);
      if (takes_next_word(*flag, *global)) line.rest.push_back(take_value(*flag, words, at));
    } else if (const OptionInfo* option = current ? current->find_option(flag->name) : nullptr) {
      line.steps.back().settings.emplace_back(option->name, takes_next_word(*flag, *option)
                                                                ? take_value(*flag, words, at)
                                                                : flag->value.value_or("true"));
    } else {
      throw unknown_option(flag->name, current, globals);
    }
  }
  for (; at < words.size(); ++at) line.rest.push_back(words[at]);
  return line;
}

}  // namespace onnx_surgeon::cli
