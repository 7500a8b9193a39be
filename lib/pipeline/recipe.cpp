// A recipe is a YAML list of passes, each a bare name or a name with its argument or options.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "onnx_surgeon/npy.h"
#include "onnx_surgeon/pipeline.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/yaml.h"

namespace onnx_surgeon {
namespace {

class RecipeReader {
 public:
  RecipeReader(std::filesystem::path folder, const Registry& registry)
      : folder_(std::move(folder)), registry_(registry) {}

  // `- simplify`, or as on the command line `- preproc=camera.yaml`.
  Step read_word(const yaml::Node& item) const {
    const std::string& text = item.text();
    const auto assignment = split_assignment(text);
    const PassInfo& pass = find_pass(assignment ? assignment->name : text, item);
    Step step{pass.name};
    if (assignment) {
      const OptionInfo& argument = argument_of(pass, item);
      step.settings.emplace_back(argument.name, located(assignment->text, argument, pass));
    }
    return checked(step, item);
  }

  // `- preproc: camera.yaml` or `- add-nms: {topk: 20}`.
  Step read_entry(const yaml::Node& entry) const {
    const PassInfo& pass = find_pass(entry.key(), entry);
    Step step{pass.name};
    if (entry.is_scalar()) {
      add_option(entry, argument_of(pass, entry), pass, step.settings);
      return checked(step, entry);
    }
    for (const yaml::Node& value : entry.entries()) {
      add_option(value, find_option(pass, value), pass, step.settings);
    }
    return checked(step, entry);
  }

 private:
  const PassInfo& find_pass(std::string_view name, const yaml::Node& where) const {
    std::vector<std::string> known;
    bool is_option = false;
    for (const PassInfo* pass : registry_.passes()) {
      if (yaml::same_key(pass->name, name)) return *pass;
      known.push_back(pass->name);
      is_option = is_option || pass->find_option(name);
    }
    throw where.error("there is no pass " + quote(name))
        .hint(is_option ? "it is an option: indent it under its pass" : did_you_mean(name, known));
  }

  static const OptionInfo& find_option(const PassInfo& pass, const yaml::Node& value) {
    const std::string name = value.key().substr(value.key().starts_with("--") ? 2 : 0);
    const auto is_meant = [&](const std::string& known) { return yaml::same_key(known, name); };
    std::vector<std::string> known;
    for (const OptionInfo& option : pass.options) {
      if (is_meant(option.name) || std::ranges::any_of(option.aliases, is_meant)) return option;
      known.push_back(option.name);
    }
    throw value.error(pass.name + " has no such option").hint(did_you_mean(name, known));
  }

  static const OptionInfo& argument_of(const PassInfo& pass, const yaml::Node& where) {
    if (const OptionInfo* argument = pass.find_option(pass.argument)) return *argument;
    throw where.error(pass.name + " takes no argument")
        .hint("write its options as a map: " + pass.name + ": {option: value}");
  }

  Step checked(Step step, const yaml::Node& where) const {
    try {
      registry_.configure(step.pass, step.settings);
    } catch (const Error& error) {
      throw where.error(error.message()).hint(error.hint());
    }
    return step;
  }

  // Besides paths, text may name a file: in an assignment, or as an argument FILE.yaml.
  std::string located(const std::string& word, const OptionInfo& option,
                      const PassInfo& pass) const {
    const std::string extension = std::filesystem::path(word).extension();
    const auto is = [&](std::string_view known) { return yaml::same_key(extension, known); };
    // A bare word that is no file here names something built in, as in `partition: bnns`.
    std::error_code ignored;
    const bool is_file =
        word.find_first_of("./") != std::string::npos ||
        (!word.empty() && std::filesystem::is_regular_file(folder_ / word, ignored));
    if (option.kind == OptionInfo::Kind::path) return is_file ? (folder_ / word).string() : word;
    if (option.name == pass.argument && (is(".yaml") || is(".yml"))) return folder_ / word;
    const auto assignment = split_assignment(word);
    const bool is_literal = option.assignment.ends_with("=TEXT");
    if (!assignment || is_literal || !is_tensor_file(assignment->text)) return word;
    return assignment->name + "=" + (folder_ / assignment->text).string();
  }

  // One word for each time that the flag would be given.
  static std::vector<std::string> words_of(const yaml::Node& value, const OptionInfo& option) {
    using Kind = OptionInfo::Kind;
    if (value.is_null()) throw value.error("it has no value");
    if (value.is_list() && !option.repeatable) throw value.error("it takes one value, not a list");
    std::vector<std::string> words;
    // A list of numbers may also be one word with commas, as on the command line.
    const bool as_written = option.repeatable && value.is_scalar();
    if (option.kind == Kind::flag) return {value.boolean() ? "true" : "false"};
    if (option.kind == Kind::number) {
      for (const double number : value.numbers()) words.push_back(fmt::format("{}", number));
    } else if (option.kind == Kind::integer && !as_written) {
      for (const std::int64_t number : value.integers()) words.push_back(std::to_string(number));
    } else {
      for (const yaml::Node& item : value.items()) add_text(item, words);
    }
    return words;
  }

  // A map stands for NAME=VALUE words: `shape: {image: [1, 3, 640, 640]}`.
  static void add_text(const yaml::Node& item, std::vector<std::string>& words) {
    if (!item.is_map()) {
      words.push_back(item.text());
      return;
    }
    for (const yaml::Node& entry : item.entries()) {
      std::vector<std::string> parts;
      for (const yaml::Node& part : entry.items()) parts.push_back(part.text());
      words.push_back(fmt::format("{}={}", entry.key(), fmt::join(parts, ",")));
    }
  }

  void add_option(const yaml::Node& value, const OptionInfo& option, const PassInfo& pass,
                  Settings& settings) const {
    for (const std::string& word : words_of(value, option)) {
      try {
        option.check(word);
      } catch (const Error& error) {
        throw value.error(error.message()).hint(error.hint());
      }
      settings.emplace_back(option.name, located(word, option, pass));
    }
  }

  std::filesystem::path folder_;
  const Registry& registry_;
};

}  // namespace

std::vector<Step> load_recipe(const std::filesystem::path& path) {
  return load_recipe(path, registry());
}

std::vector<Step> load_recipe(const std::filesystem::path& path, const Registry& known) {
  const yaml::Node passes = yaml::load(path).fields({"passes"}).require("passes");
  const RecipeReader reader(path.parent_path(), known);
  std::vector<Step> steps;
  for (const yaml::Node& item : passes.items()) {
    if (item.is_scalar()) {
      steps.push_back(reader.read_word(item));
      continue;
    }
    for (const yaml::Node& entry : item.entries()) steps.push_back(reader.read_entry(entry));
  }
  if (steps.empty()) throw passes.error("it lists no pass");
  return steps;
}

}  // namespace onnx_surgeon
