#include "target/read_rules.h"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <map>
#include <set>

#include "onnx_surgeon/signature.h"
#include "onnx_surgeon/text.h"

namespace onnx_surgeon::detail {
namespace {

using StepNames = std::map<std::string, std::size_t>;

std::vector<yaml::Node> some_items(const yaml::Node& list) {
  if (list.items().empty()) throw list.error("it is empty");
  require_few(list, list.items().size(), "items");
  return list.items();
}

InputRule read_types_and_ranks(const yaml::Fields& fields) {
  InputRule rule;
  if (const auto types = fields.find("types")) rule.types = read_types(*types);
  for (const yaml::Node& item : items_of(fields, "ranks")) {
    if (item.integer() < 0) throw item.error("a rank cannot be negative");
    rule.ranks.push_back(item.integer());
  }
  return rule;
}

std::optional<Bounds> read_bounds(const yaml::Fields& fields) {
  const auto min = fields.find("min");
  const auto max = fields.find("max");
  if (!min && !max) return std::nullopt;
  Bounds bounds;
  if (min) bounds.min = min->number();
  if (max) bounds.max = max->number();
  if (max && bounds.min > bounds.max) throw max->error("it is less than min");
  return bounds;
}

InputRule read_input(const yaml::Node& node, const StepNames& earlier) {
  const auto fields = node.fields({"types", "ranks", "sizes", "omitted", "stored", "constant",
                                   "shapes_only", "fixed_shape", "same_shape_as", "except_axis",
                                   "max_elements", "per_channel", "value", "min", "max", "from"});
  InputRule rule = read_types_and_ranks(fields);
  for (const yaml::Node& axis : items_of(fields, "sizes"))
    rule.sizes.push_back(read_bounds(axis.fields({"min", "max"})).value_or(Bounds()));
  read_flag(fields, "omitted", rule.omitted);
  read_flag(fields, "stored", rule.stored);
  read_flag(fields, "constant", rule.constant);
  read_flag(fields, "shapes_only", rule.shapes_only);
  read_flag(fields, "fixed_shape", rule.fixed_shape);
  read_flag(fields, "per_channel", rule.per_channel);
  if (const auto other = fields.find("same_shape_as")) rule.same_shape_as = read_count(*other, 0);
  read_flag(fields, "except_axis", rule.except_axis);
  if (rule.except_axis && !rule.same_shape_as) throw node.error("except_axis needs same_shape_as");
  if (const auto most = fields.find("max_elements")) rule.max_elements = read_count(*most, 1);
  if (const auto value = fields.find("value")) rule.value = value->number();
  rule.bounds = read_bounds(fields);
  if (const auto from = fields.find("from")) {
    const auto step = earlier.find(from->text());
    if (step == earlier.end()) throw from->error("no earlier step is named " + quote(from->text()));
    rule.from = step->second;
  }
  return rule;
}

using NameLister = void (*)(const Signature&, std::set<std::string>&);

void list_attributes(const Signature& signature, std::set<std::string>& names) {
  for (const auto& attribute : signature.attributes) names.insert(attribute.first);
}

void list_type_variables(const Signature& signature, std::set<std::string>& names) {
  for (const FormalParameters* side : {&signature.inputs, &signature.outputs}) {
    for (const FormalParameter& parameter : side->list) names.insert(parameter.type_variable);
  }
}

/// The entry's key as ONNX spells it. Throws if a standard operator has never had such a `thing`.
std::string read_name(const yaml::Node& entry, const std::vector<std::string>& op_types,
                      const std::string& thing, NameLister list) {
  std::string name = entry.key();
  for (const std::string& op_type : op_types) {
    if (op_type.find("::") != std::string::npos) continue;
    std::set<std::string> names;
    for (int opset = newest_opset(); opset > 0 && !names.contains(name);) {
      const Signature* signature = find_signature(op_type, opset);
      if (signature) list(*signature, names);
      opset = (signature ? signature->revision : opset) - 1;
    }
    if (names.contains(name)) continue;
    const auto found =
        std::ranges::find_if(names, [&](auto& n) { return yaml::same_key(n, name); });
    if (found == names.end()) {
      throw entry.error(fmt::format("{} has no such {}", op_type, thing))
          .hint(did_you_mean(name, {names.begin(), names.end()}));
    }
    name = *found;
  }
  return name;
}

AttributeRule::Choice read_choice(const yaml::Node& node) {
  if (node.is_list()) return {.numbers = node.numbers()};
  if (node.text().find_first_of("+-.0123456789") != 0) return {.word = node.text()};
  return {.word = node.text(), .numbers = {node.number()}};
}

AttributeRule read_attribute(const yaml::Node& entry, const std::vector<std::string>& op_types) {
  AttributeRule rule{.name = read_name(entry, op_types, "attribute", list_attributes)};
  if (entry.is_map()) {
    const auto fields = entry.fields({"min", "max", "omitted"});
    rule.bounds = read_bounds(fields);
    read_flag(fields, "omitted", rule.omitted);
  } else {
    for (const yaml::Node& item : some_items(entry)) rule.choices.push_back(read_choice(item));
  }
  return rule;
}

std::vector<std::string> rule_keys(const std::vector<std::string>& more) {
  std::vector<std::string> keys{"op",    "since",          "until",        "types",
                                "ranks", "inputs",         "attributes",   "outputs",
                                "note",  "type_variables", "output_types", "size_lists"};
  keys.insert(keys.end(), more.begin(), more.end());
  return keys;
}

OperatorRule read_conditions(const yaml::Fields& fields, const StepNames& earlier) {
  OperatorRule rule{.data = read_types_and_ranks(fields)};
  std::set<std::string> listed;
  for (const yaml::Node& item : some_items(fields.require("op"))) {
    const std::string op_type = read_op_type(item, item.text());
    if (listed.insert(op_type).second) rule.op_types.push_back(op_type);
  }
  if (const auto since = fields.find("since")) rule.opsets.oldest = read_count(*since, 1);
  if (const auto until = fields.find("until"))
    rule.opsets.newest = read_count(*until, rule.opsets.oldest);
  for (const yaml::Node& item : items_of(fields, "inputs"))
    rule.inputs.push_back(read_input(item, earlier));
  if (const auto variables = fields.find("type_variables")) {
    require_few(*variables, variables->entries().size(), "items");
    for (const yaml::Node& entry : variables->entries()) {
      const auto is_custom = [](auto& op) { return op.find("::") != std::string::npos; };
      if (std::ranges::any_of(rule.op_types, is_custom))
        throw entry.error("only ONNX's own operators have type variables").hint("use 'inputs'");
      rule.type_variables[read_name(entry, rule.op_types, "type variable", list_type_variables)] =
          read_types(entry);
    }
  }
  if (const auto types = fields.find("output_types")) rule.output_types = read_types(*types);
  if (const auto attributes = fields.find("attributes")) {
    require_few(*attributes, attributes->entries().size(), "items");
    for (const yaml::Node& entry : attributes->entries())
      rule.attributes.push_back(read_attribute(entry, rule.op_types));
  }
  if (const auto outputs = fields.find("outputs")) rule.max_outputs = read_count(*outputs, 1);
  read_flag(fields, "size_lists", rule.size_lists);
  if (const auto note = fields.find("note")) rule.note = note->text();
  return rule;
}

}  // namespace

void require_few(const yaml::Node& at, std::size_t count, std::string_view things) {
  constexpr std::size_t most = 4096;
  if (count <= most) return;
  throw Error(ErrorCode::limit_exceeded,
              fmt::format("it has {} {}, and may have at most {}", count, things, most))
      .at(at.place());
}

std::vector<yaml::Node> items_of(const yaml::Fields& fields, std::string_view key) {
  const auto found = fields.find(key);
  return found ? some_items(*found) : std::vector<yaml::Node>{};
}

void read_flag(const yaml::Fields& fields, std::string_view key, bool& into) {
  if (const auto found = fields.find(key)) into = found->boolean();
}

int read_count(const yaml::Node& node, int least) {
  constexpr int most = 1'000'000;
  if (node.integer() < least) throw node.error(fmt::format("it must be {} or more", least));
  if (node.integer() > most) throw node.error(fmt::format("it must be {} or less", most));
  return static_cast<int>(node.integer());
}

TypeSet read_types(const yaml::Node& list) {
  static const std::map<std::string, Type::Kind> containers{{"sequence", Type::Kind::sequence},
                                                            {"optional", Type::Kind::optional},
                                                            {"map", Type::Kind::map}};
  TypeSet types;
  for (const yaml::Node& item : some_items(list)) {
    const std::string word = ascii::lower(item.text());
    if (const auto dtype = parse_data_type(word)) {
      types.elements.push_back(*dtype);
    } else if (containers.contains(word)) {
      types.containers.push_back(containers.at(word));
    } else {
      throw item.error(quote(item.text()) + " is not an element type")
          .hint("types are spelt as in NumPy: float32, float16, int8");
    }
  }
  return types;
}

std::string read_op_type(const yaml::Node& node, const std::string& word) {
  if (word.find("::") != std::string::npos) return word;
  const std::vector<std::string>& standard = standard_operators();
  if (std::ranges::binary_search(standard, word)) return word;
  for (const std::string& known : standard) {
    if (ascii::lower(known) == ascii::lower(word)) return known;
  }
  const std::string nearest = did_you_mean(word, standard);
  throw node.error("ONNX has no operator " + quote(word))
      .hint(nearest.empty() ? "write an operator of another domain as domain::Op" : nearest);
}

OperatorRule read_operator(const yaml::Node& item) {
  if (item.is_scalar()) return {.op_types = {read_op_type(item, item.text())}};
  return read_conditions(item.fields(rule_keys({})), {});
}

FusionRule read_pattern(const yaml::Node& entry) {
  FusionRule pattern{.name = entry.key(), .steps = {}};
  // Partitions are named after it.
  if (!utf8::is_valid(pattern.name)) throw entry.error("a pattern's name must be UTF-8 text");
  require_few(entry, entry.items().size(), "steps");
  StepNames names;
  for (const yaml::Node& item : entry.items()) {
    const auto fields = item.fields(rule_keys({"optional", "name"}));
    OperatorRule step = read_conditions(fields, names);
    read_flag(fields, "optional", step.optional);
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

}  // namespace onnx_surgeon::detail
