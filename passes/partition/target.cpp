#include "target.h"

#include <algorithm>
#include <map>

#include "bnns_yaml.h"
#include "onnx_surgeon/signature.h"
#include "onnx_surgeon/text.h"
#include "onnx_surgeon/toolkit.h"
#include "onnx_surgeon/yaml.h"

namespace onnx_surgeon::partitioning {
namespace {

using StepNames = std::map<std::string, std::size_t>;

bool read_flag(const yaml::Fields& fields, std::string_view key, bool fallback = false) {
  const auto found = fields.find(key);
  return found ? found->boolean() : fallback;
}

/// The items under a key that may be absent, and must not be empty.
std::vector<yaml::Node> items_of(const yaml::Fields& fields, std::string_view key) {
  const auto found = fields.find(key);
  if (found && found->items().empty()) throw found->error("it is empty");
  return found ? found->items() : std::vector<yaml::Node>{};
}

InputRule read_types_and_ranks(const yaml::Fields& fields) {
  InputRule rule;
  for (const yaml::Node& item : items_of(fields, "types")) {
    const auto dtype = parse_data_type(ascii::lower(item.text()));
    if (!dtype) {
      throw item.error(quote(item.text()) + " is not an element type")
          .hint("types are spelt as in NumPy: float32, float16, int8");
    }
    rule.types.push_back(*dtype);
  }
  for (const yaml::Node& item : items_of(fields, "ranks")) {
    if (item.integer() < 0) throw item.error("a rank cannot be negative");
    rule.ranks.push_back(item.integer());
  }
  return rule;
}

InputRule read_input(const yaml::Node& node, const StepNames& earlier) {
  const auto fields = node.fields({"types", "ranks", "constant", "per_channel", "value", "from"});
  InputRule rule = read_types_and_ranks(fields);
  rule.constant = read_flag(fields, "constant");
  rule.per_channel = read_flag(fields, "per_channel");
  if (const auto value = fields.find("value")) rule.value = value->number();
  if (const auto from = fields.find("from")) {
    const auto step = earlier.find(from->text());
    if (step == earlier.end()) throw from->error("no earlier step is named " + quote(from->text()));
    rule.from = step->second;
  }
  return rule;
}

std::string read_op_type(const yaml::Node& node) {
  const std::string& op_type = node.text();
  if (op_type.find("::") != std::string::npos) return op_type;
  const std::vector<std::string>& standard = standard_operators();
  for (const std::string& known : standard) {
    if (ascii::lower(known) == ascii::lower(op_type)) return known;
  }
  const std::string nearest = did_you_mean(op_type, standard);
  throw node.error("ONNX has no operator " + quote(op_type))
      .hint(nearest.empty() ? "write an operator of another domain as domain::Op" : nearest);
}

/// The attribute's name as ONNX spells it. Throws if one of the standard operators has never had
/// it.
std::string read_attribute_name(const yaml::Node& entry, const std::vector<std::string>& op_types) {
  std::string name = entry.key();
  for (const std::string& op_type : op_types) {
    std::vector<std::string> names;
    for (int opset = 1; opset <= newest_opset(); ++opset) {
      const Signature* signature = find_signature(op_type, opset);
      if (!signature || signature->revision != opset) continue;
      for (const auto& attribute : signature->attributes) names.push_back(attribute.first);
    }
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    const auto found =
        std::ranges::find_if(names, [&](auto& n) { return yaml::same_key(n, name); });
    if (found != names.end()) name = *found;
    if (found != names.end() || op_type.find("::") != std::string::npos) continue;
    throw entry.error(op_type + " has no such attribute").hint(did_you_mean(name, names));
  }
  return name;
}

Choice read_choice(const yaml::Node& node) {
  if (node.is_list()) return {.numbers = node.numbers()};
  const bool is_number = node.text().find_first_of("+-.0123456789") == 0;
  return is_number ? Choice{.word = node.text(), .numbers = {node.number()}}
                   : Choice{.word = node.text()};
}

OperatorRule read_operator(const yaml::Fields& fields, const StepNames& earlier) {
  OperatorRule rule{.data = read_types_and_ranks(fields)};
  fields.require("op");
  for (const yaml::Node& item : items_of(fields, "op")) rule.op_types.push_back(read_op_type(item));
  for (const yaml::Node& item : items_of(fields, "inputs"))
    rule.inputs.push_back(read_input(item, earlier));
  if (const auto attributes = fields.find("attributes")) {
    for (const yaml::Node& entry : attributes->entries()) {
      std::vector<Choice> choices;
      for (const yaml::Node& item : entry.items()) choices.push_back(read_choice(item));
      if (choices.empty()) throw entry.error("it is empty");
      rule.attributes.emplace_back(read_attribute_name(entry, rule.op_types), std::move(choices));
    }
  }
  if (const auto outputs = fields.find("outputs")) {
    if (outputs->integer() < 1) throw outputs->error("it must be 1 or more");
    rule.max_outputs = static_cast<std::size_t>(outputs->integer());
  }
  return rule;
}

FusionRule read_pattern(const yaml::Node& entry) {
  FusionRule pattern{.name = entry.key(), .steps = {}};
  StepNames names;
  for (const yaml::Node& item : entry.items()) {
    const auto fields = item.fields(
        {"op", "types", "ranks", "inputs", "attributes", "outputs", "optional", "name"});
    OperatorRule step = read_operator(fields, names);
    step.optional = read_flag(fields, "optional");
    const std::size_t index = pattern.steps.size();
    if (index == 0 && step.optional) throw item.error("the first step cannot be optional");
    if (index > 0 && step.inputs.empty()) step.inputs.emplace_back();
    if (index > 0 && !step.inputs[0].from) step.inputs[0].from = index - 1;
    const auto name = fields.find("name");
    if (name && !names.emplace(name->text(), index).second)
      throw name->error("another step has it");
    pattern.steps.push_back(std::move(step));
  }
  if (pattern.steps.empty()) throw entry.error("it has no steps");
  return pattern;
}

Target read_target(const yaml::Node& root) {
  const auto fields = root.fields({"name", "domain", "merge", "operators", "patterns"});
  const yaml::Node domain = fields.require("domain");
  Target target{.domain = domain.text(), .merge = read_flag(fields, "merge", true)};
  if (target.domain.empty() || target.domain.starts_with("ai.onnx")) {
    throw domain.error("the target needs a domain of its own, such as com.example.npu");
  }
  const auto name = fields.find("name");
  target.name = name ? name->text() : target.domain.substr(target.domain.rfind('.') + 1);
  if (const auto patterns = fields.find("patterns")) {
    for (const yaml::Node& entry : patterns->entries())
      target.patterns.push_back(read_pattern(entry));
  }
  const auto operators = fields.find("operators");
  for (const yaml::Node& item : operators ? operators->items() : std::vector<yaml::Node>{}) {
    OperatorRule rule =
        item.is_scalar()
            ? OperatorRule{.op_types = {read_op_type(item)}}
            : read_operator(
                  item.fields({"op", "types", "ranks", "inputs", "attributes", "outputs"}), {});
    target.patterns.push_back({.name = "", .steps = {std::move(rule)}});
  }
  if (target.patterns.empty()) throw root.error("the target has no operators and no patterns");
  return target;
}

}  // namespace

Target load_target(const std::filesystem::path& target) {
  if (target.empty())
    throw Error(ErrorCode::invalid_argument, "give partition=bnns or partition=FILE.yaml");
  // A recipe puts its own folder before every path, so the last part alone may name a target.
  std::error_code ignored;
  const bool is_file =
      std::filesystem::exists(target, ignored) && !std::filesystem::is_directory(target, ignored);
  if (!is_file && !target.has_extension()) {
    if (ascii::lower(target.filename().native()) == "bnns")
      return read_target(yaml::parse(bnns_yaml, "bnns"));
    throw Error(ErrorCode::not_found,
                "no file and no built-in target is named " + quote(target.string()))
        .hint("the built-in target is 'bnns'");
  }
  return read_target(yaml::load(target));
}

}  // namespace onnx_surgeon::partitioning
