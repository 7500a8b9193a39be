// Finding a target's file, and laying it over the one that it extends.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "onnx_surgeon/limits.h"
#include "onnx_surgeon/text.h"
#include "target/builtin.h"
#include "target/read_rules.h"

namespace onnx_surgeon {
namespace detail {
namespace {

void read_identity(const yaml::Fields& fields, const std::string& file_name, Target& target) {
  target.name = file_name;
  if (const auto domain = fields.find("domain")) {
    target.domain = domain->utf8_text();
    if (target.domain.empty() || target.domain.starts_with("ai.onnx"))
      throw domain->error("the target needs a domain of its own, such as com.example.npu");
    target.name = target.domain.substr(target.domain.rfind('.') + 1);
  }
  const auto text_of = [&](std::string_view key, const std::string& fallback) {
    const auto found = fields.find(key);
    return found ? found->utf8_text() : fallback;
  };
  target.name = text_of("name", target.name);
  // What the base says of itself is not true of a file that changes it.
  target.release = text_of("release", "");
  target.checked = text_of("checked", "");
}

void read_opsets(const yaml::Node& opsets, Target& target) {
  for (const yaml::Node& entry : opsets.entries()) {
    const std::vector<yaml::Node> ends = entry.items();
    if (ends.size() != 2) throw entry.error("give the oldest and the newest, such as [9, 17]");
    const int oldest = read_count(ends[0], 1);
    const std::string domain = ascii::lower(entry.key()) == "ai.onnx" ? "" : entry.key();
    target.opsets[domain] = {.oldest = oldest, .newest = read_count(ends[1], oldest)};
  }
}

void read_model_conditions(const yaml::Fields& fields, Target& target) {
  if (const auto opsets = fields.find("opsets")) read_opsets(*opsets, target);
  if (const auto version = fields.find("ir_version")) target.ir_version = read_count(*version, 3);
  if (const auto rank = fields.find("max_rank")) target.max_rank = read_count(*rank, 1);
  if (const auto types = fields.find("types")) target.types = read_types(*types);
  if (const auto types = fields.find("io_types")) target.io_types = read_types(*types);
  if (const auto types = fields.find("io_only_types")) target.io_only_types = read_types(*types);
  read_flag(fields, "merge", target.merge);
  read_flag(fields, "functions", target.functions);
  read_flag(fields, "sorted_nodes", target.sorted_nodes);
  read_flag(fields, "open_sizes", target.open_sizes);
  read_flag(fields, "data_dependent_sizes", target.data_dependent_sizes);
  read_flag(fields, "sizes_from_floats", target.sizes_from_floats);
  read_flag(fields, "standard_operators", target.standard_operators);
}

/// Takes the base's rules and patterns away from the operators that the file speaks of.
void read_operators(const yaml::Fields& fields, Target& target) {
  std::vector<OperatorRule> own;
  std::set<std::string> named;
  const auto operators = fields.find("operators");
  for (const yaml::Node& item : operators ? operators->items() : std::vector<yaml::Node>{}) {
    own.push_back(read_operator(item));
    named.insert(own.back().op_types.begin(), own.back().op_types.end());
  }
  std::erase_if(target.without, [&](const auto& entry) { return named.contains(entry.first); });

  const auto drop = [&](const yaml::Node& at, const std::string& word, const std::string& note) {
    const std::string op_type = read_op_type(at, word);
    if (named.contains(op_type)) throw at.error(quote(word) + " is also among the operators");
    target.without[op_type] = note;
  };
  const auto without = fields.find("without");
  for (const yaml::Node& item : without ? without->items() : std::vector<yaml::Node>{}) {
    if (item.is_scalar()) {
      drop(item, item.text(), "");
    } else {
      for (const yaml::Node& entry : item.entries()) drop(entry, entry.key(), entry.text());
    }
  }

  const auto is_dropped = [&](const std::string& op) { return target.without.contains(op); };
  for (OperatorRule& rule : target.operators)
    std::erase_if(rule.op_types, [&](auto& op) { return named.contains(op) || is_dropped(op); });
  std::erase_if(target.operators, [](const OperatorRule& rule) { return rule.op_types.empty(); });
  std::ranges::move(own, std::back_inserter(target.operators));
  for (FusionRule& pattern : target.patterns) {
    for (OperatorRule& step : pattern.steps) std::erase_if(step.op_types, is_dropped);
  }
}

void read_patterns(const yaml::Fields& fields, Target& target) {
  const auto patterns = fields.find("patterns");
  std::vector<FusionRule> own;
  for (const yaml::Node& entry : patterns ? patterns->entries() : std::vector<yaml::Node>{}) {
    own.push_back(read_pattern(entry));
    std::erase_if(target.patterns, [&](const FusionRule& old) { return old.name == entry.key(); });
  }
  target.patterns.insert(target.patterns.begin(), own.begin(), own.end());
}

/// The files that extend the one that is being read. A built-in target's is empty.
using Heirs = std::vector<std::filesystem::path>;

Target load_either(const std::filesystem::path& name_or_file, const Heirs& heirs);
Target load_builtin(const std::filesystem::path& name, const Heirs& heirs);

/// A built-in target has no `file`.
Target read_target(const yaml::Node& root, const std::filesystem::path& file,
                   const std::string& file_name, Heirs heirs) {
  const auto fields = root.fields({"name",
                                   "release",
                                   "checked",
                                   "extends",
                                   "domain",
                                   "merge",
                                   "opsets",
                                   "ir_version",
                                   "functions",
                                   "sorted_nodes",
                                   "types",
                                   "io_types",
                                   "io_only_types",
                                   "max_rank",
                                   "open_sizes",
                                   "data_dependent_sizes",
                                   "sizes_from_floats",
                                   "standard_operators",
                                   "operators",
                                   "without",
                                   "patterns"});
  Target target;
  if (const auto base = fields.find("extends")) {
    const auto is_this_file = [&](const std::filesystem::path& heir) {
      std::error_code ignored;
      return std::filesystem::equivalent(heir, file, ignored);
    };
    if (std::ranges::any_of(heirs, is_this_file)) throw base->error("the target extends itself");
    if (heirs.size() == limits::nesting)
      throw base->error(fmt::format("targets extend each other more than {} deep", heirs.size()));
    heirs.push_back(file);
    try {
      // No file in the working directory may change what a built-in target means.
      target = file.empty() ? load_builtin(base->text(), heirs)
                            : load_either(file.parent_path() / base->text(), heirs);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::not_found) throw;
      throw base->error(error.message()).hint(error.hint());
    }
  }
  read_identity(fields, file_name, target);
  read_model_conditions(fields, target);
  read_operators(fields, target);
  read_patterns(fields, target);
  require_few(root, target.operators.size() + target.patterns.size(), "rules and patterns");
  if (target.operators.empty() && target.patterns.empty() && !target.standard_operators)
    throw root.error("the target has no operators and no patterns");
  return target;
}

/// "a, b-1 to b-9, c".
std::string builtin_names_in_short() {
  const auto family = [](std::string_view name) { return name.substr(0, name.find('.')); };
  const auto files = builtin_target_files();
  std::vector<std::string> names;
  for (auto first = files.begin(); first != files.end();) {
    const auto end = std::find_if(first, files.end(), [&](const TargetFile& file) {
      return family(file.name) != family(first->name);
    });
    names.push_back(end - first == 1 ? std::string(first->name)
                                     : fmt::format("{} to {}", first->name, (end - 1)->name));
    first = end;
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

Target load_either(const std::filesystem::path& name_or_file, const Heirs& heirs) {
  std::error_code ignored;
  if (std::filesystem::exists(name_or_file, ignored) &&
      !std::filesystem::is_directory(name_or_file, ignored)) {
    return read_target(yaml::load(name_or_file), name_or_file, name_or_file.stem(), heirs);
  }
  return load_builtin(name_or_file, heirs);
}

Target load_builtin(const std::filesystem::path& name, const Heirs& heirs) {
  // A recipe puts its own folder before every path, so the last part alone may name a target.
  const std::string word = ascii::lower(name.filename().native());
  for (const TargetFile& file : builtin_target_files()) {
    if (file.name == word) return read_target(yaml::parse(file.yaml, word), {}, word, heirs);
  }
  throw Error(ErrorCode::not_found,
              "no file and no built-in target is named " + quote(name.string()))
      .hint("those built in are " + builtin_names_in_short());
}

}  // namespace
}  // namespace detail

std::vector<std::string> builtin_targets() {
  std::vector<std::string> names;
  for (const detail::TargetFile& file : detail::builtin_target_files())
    names.emplace_back(file.name);
  return names;
}

Target load_target(const std::filesystem::path& name_or_file) {
  if (name_or_file.empty()) {
    throw Error(ErrorCode::invalid_argument, "name a target, or give a YAML file")
        .hint("those built in are " + detail::builtin_names_in_short());
  }
  return detail::load_either(name_or_file, {});
}

}  // namespace onnx_surgeon
