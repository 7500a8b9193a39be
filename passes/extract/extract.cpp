#include "onnx_surgeon/passes/extract.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "needs.h"
#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/fault_check.h"
#include "onnx_surgeon/interface.h"
#include "onnx_surgeon/passes/cleanup.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon {
namespace {

using Types = std::unordered_map<Value, Type>;

/// A value of the main graph. A name that belongs to something else gets an error that says so.
Value cut_point(Graph& graph, const std::string& name) {
  if (const Value value = graph.find_value(name)) return value;
  for (const Graph* inner : graphs_under(graph)) {
    if (!inner->find_value(name)) continue;
    throw Error(ErrorCode::unsupported,
                fmt::format("{} exists only inside {}", quote(name), describe(*inner->owner())))
        .hint("cut at that node; or decide an If first, with freeze-input and simplify");
  }
  for (const Node& node : graph.nodes()) {
    if (name.empty() || node.name() != name || !node.output()) continue;
    throw Error(ErrorCode::not_found, quote(name) + " is a node, not a value")
        .hint("did you mean its output, " + quote(node.output().name()) + "?");
  }
  return graph.value(name);
}

bool is_pattern(const Graph& graph, const std::string& word) {
  return is_glob(word) && !graph.find_value(word);
}

/// `also` are candidates for a glob, before the results of nodes.
std::vector<Value> cut_points(Graph& graph, const std::vector<std::string>& words,
                              std::vector<Value> also) {
  const std::string_view kind = also.empty() ? "result in the main graph" : "input or result";
  if (std::ranges::any_of(words, [&](const auto& word) { return is_pattern(graph, word); })) {
    for (const Value output : graph.outputs()) also.push_back(output);
    for (const Node& node : graph.sorted_nodes()) {
      for (const Value output : node.outputs()) {
        if (output && !output.constant()) also.push_back(output);
      }
    }
  }
  std::vector<Value> values;
  std::unordered_set<Value> seen;
  for (const std::string& word : words) {
    for (const Value value : is_pattern(graph, word) ? values_matching(word, also, kind)
                                                     : std::vector{cut_point(graph, word)}) {
      if (seen.insert(value).second) values.push_back(value);
    }
  }
  return values;
}

Type parse_type(const std::string& text) {
  const std::size_t open = text.find('[');
  const auto dtype = parse_data_type(text.substr(0, open));
  if (!dtype || open == std::string::npos || !text.ends_with(']')) {
    throw Error(ErrorCode::invalid_argument,
                "expected a type such as float32[1,3,N], not " + quote(text));
  }
  const std::string dims = text.substr(open + 1, text.size() - open - 2);
  return {*dtype, dims.empty() ? Shape{} : parse_shape(dims)};
}

Types given_types(Graph& graph, const std::vector<std::string>& words) {
  Types types;
  for (const std::string& word : words) {
    const auto [name, text] = split_assignment(word, graph);
    for (const Value value : cut_points(graph, {name}, graph.required_inputs())) {
      if (value.name() == name || !types.contains(value)) types[value] = parse_type(text);
    }
  }
  return types;
}

/// ONNX wants an element type and a rank for each input and output.
bool is_complete(const Type& type) {
  return type.is_known() &&
         (!type.is_tensor() || (type.dtype() != DataType::undefined && type.shape()));
}

/// The types of the new interface, found before the first edit.
class Interface {
 public:
  Interface(const Model& model, const InferenceOptions& options, Types given)
      : facts_(model, options), types_(std::move(given)) {
    for (const auto& [value, type] : types_) {
      if (are_compatible(type, facts_.type(value))) continue;
      throw Error(ErrorCode::shape_mismatch,
                  fmt::format("{} says {}, but it is {}", spell_option(OptionName("type", "types")),
                              to_string(type), to_string(facts_.declarable_type(value))))
          .at(value);
    }
  }

  const Inference& facts() const { return facts_; }

  const Type& type(Value value) {
    auto found = types_.find(value);
    if (found == types_.end()) found = types_.emplace(value, facts_.declarable_type(value)).first;
    return found->second;
  }

  void require_type(Value value) {
    if (is_complete(type(value)) || value.is_input() || value.is_output()) return;
    throw Error(ErrorCode::unsupported, "its element type and rank cannot be inferred")
        .at(value)
        .hint(fmt::format("give them to {}, as '{}=float32[?,?]'",
                          spell_option(OptionName("type", "types")), printable(value.name())));
  }

 private:
  Inference facts_;
  Types types_;
};

/// Adds the results of nodes whose names fit `pattern`, in the order of the graph.
void add_matches(Graph& graph, const std::string& pattern, Interface& interface,
                 std::vector<Value>& outputs, Remarks& warnings) {
  if (!is_pattern(graph, pattern)) {
    outputs.push_back(cut_point(graph, pattern));
    return;
  }
  std::vector<std::string> others;
  const std::size_t before = outputs.size();
  for (const Node& node : graph.sorted_nodes()) {
    for (const Value value : node.outputs()) {
      if (!value) continue;
      if (!matches_glob(pattern, value.name())) {
        others.push_back(value.name());
      } else if (is_complete(interface.type(value))) {
        outputs.push_back(value);
      } else {
        warnings.add(quote(value.name()), "not exposed, for lack of a type; " +
                                              spell_option(OptionName("type", "types")) +
                                              " gives one");
      }
    }
  }
  if (outputs.size() == before) {
    throw unknown_name("no result of a known type in the main graph fits", pattern, others);
  }
}

/// Makes `value` a graph input under its own name, and returns that input.
Value make_input(Value value, const Type& type) {
  if (value.is_input() && !value.constant()) return value;
  Graph& graph = value.graph();
  const ValueInfo info(value);
  value.rename(graph.unique_name(info.name));
  const Value input = graph.add_input(info.name, type);
  value.replace_uses_with(input);
  input.set_metadata(info.metadata);
  return input;
}

/// Removes the inputs that were not asked for. Throws if the part cannot do without one.
void keep_only(Graph& graph, std::vector<Value> inputs, Remarks& warnings) {
  const bool are_chosen = !inputs.empty();
  const std::unordered_set<Value> chosen(inputs.begin(), inputs.end());
  std::vector<std::string> unfed;
  for (const Value input : graph.inputs()) {
    const bool is_needed = input.use_count() > 0;
    if (chosen.contains(input)) {
      if (!is_needed) warnings.add("input " + quote(input.name()), "no output depends on it");
    } else if (!is_needed) {
      graph.remove_input(input);
      erase_unused({input});
    } else if (are_chosen && !input.initializer() && !input.sparse_initializer()) {
      const std::vector<Use> uses = input.uses();
      unfed.push_back(quote(input.name()) + (uses.empty() ? "" : " for " + describe(uses[0].node)));
    } else {
      inputs.push_back(input);
    }
  }
  if (!unfed.empty()) {
    throw Error(ErrorCode::unsupported,
                fmt::format("the part also needs {}", fmt::join(unfed, ", ")))
        .hint(spell_flag("add-inputs") + " adds what it needs; or give " +
              spell_option(OptionName("input", "inputs")) + " that, or a later value on its path");
  }
  graph.reorder_inputs(inputs);
}

void require_a_cut(const ExtractOptions& options) {
  if (options.inputs.empty() && options.outputs.empty() && options.add_outputs.empty()) {
    throw Error(ErrorCode::invalid_argument,
                "give " + spell_option(OptionName("input", "inputs")) + ", " +
                    spell_option(OptionName("output", "outputs")) + " or " +
                    spell_option(OptionName("add-output", "add_outputs")));
  }
}

void declare_options(PassDeclaration<ExtractOptions> pass) {
  pass.validate(require_a_cut)
      .option(
          "input", &ExtractOptions::inputs,
          "A name or glob of values at which the part starts; by default, the inputs that it needs")
      .field_name("inputs")
      .option("output", &ExtractOptions::outputs,
              "A name or glob of values at which the part ends; by default, the model's outputs")
      .field_name("outputs")
      .option("add-output", &ExtractOptions::add_outputs, "A name or glob of values to expose too")
      .field_name("add_outputs")
      .option("type", &ExtractOptions::types,
              "NAME=float32[1,3,N], where a type cannot be inferred")
      .field_name("types")
      .assignment("NAME=float32[1,3,N]")
      .syntax([](const std::string& word) { parse_type(word.substr(word.rfind('=') + 1)); })
      .option("add-inputs", &ExtractOptions::add_inputs,
              "Whatever else the part needs becomes an input too")
      .option("trust-dim-names", &ExtractOptions::trust_dim_names,
              "Take axes of the inputs that have one name to have one size, so that no input is "
              "kept for a size that another has");
}

}  // namespace

std::vector<Value> find_cut_points(Graph& graph, const std::vector<std::string>& patterns) {
  return cut_points(graph, patterns, {});
}

Report extract(Model& model, const ExtractOptions& options) {
  check_options(options, declare_options);
  const bool cuts = !options.inputs.empty() || !options.outputs.empty();
  Graph& graph = model.graph();
  Interface interface(model, {.trust_dim_names = options.trust_dim_names},
                      given_types(graph, options.types));
  Remarks warnings;
  std::vector<Value> inputs = cut_points(graph, options.inputs, graph.required_inputs());
  std::vector<Value> outputs =
      options.outputs.empty() ? graph.outputs() : find_cut_points(graph, options.outputs);
  for (const std::string& pattern : options.add_outputs) {
    add_matches(graph, pattern, interface, outputs, warnings);
  }
  std::unordered_set<Value> seen;
  std::erase_if(outputs, [&](Value output) { return !seen.insert(output).second; });
  for (const Value input : inputs) interface.require_type(input);
  for (const Value output : outputs) interface.require_type(output);

  // Only a type that the user gives can make a node's inputs other than they were.
  const auto faults = options.types.empty() ? std::nullopt : std::optional(FaultCheck(model));
  Transaction transaction(model);
  const std::vector<Value> old_inputs = graph.inputs();
  const std::vector<Value> old_outputs = graph.outputs();
  const std::size_t old_nodes = graph.node_count();
  Remarks notes;
  if (cuts) {
    const extracting::Cut cut{inputs, outputs, options.add_inputs};
    for (const Value added : extracting::settle_needs(graph, interface.facts(), cut)) {
      interface.require_type(added);
      inputs.push_back(added);
      notes.add("input " + quote(added.name()),
                added.is_input() ? "kept, as the part needs it" : "added, as it crosses the cut");
    }
  }
  graph.set_outputs({});
  ValueMap fed;
  for (Value& input : inputs) {
    const Value inner = input;
    input = fed[inner] = make_input(inner, interface.type(inner));
  }
  for (Value& output : outputs) {
    if (fed.contains(output)) output = fed.at(output);
    if (!output.is_input()) output.set_type(interface.type(output));
  }
  graph.set_outputs(outputs);
  Report report;
  if (cuts) {
    report.changes = cleanup(model).changes;
    keep_only(graph, inputs, warnings);
  }
  prune_records(model);
  if (faults)
    faults->require_no_new_fault("check the shapes given with " +
                                 spell_option(OptionName("type", "types")));
  transaction.commit();

  report.changes += (graph.inputs() != old_inputs ? 1 : 0) + (outputs != old_outputs ? 1 : 0);
  report.notes.push_back(fmt::format(
      "{} of {}, with {} and {}", graph.node_count(), counted(old_nodes, "node"),
      counted(graph.required_inputs().size(), "input"), counted(outputs.size(), "output")));
  report.counts = {{"nodes", graph.node_count()},
                   {"inputs", graph.required_inputs().size()},
                   {"outputs", outputs.size()}};
  notes.append_to(report.notes);
  warnings.append_to(report.warnings);
  return report;
}

void declare_extract(Registry& registry) {
  declare_options(
      registry.add_pass("extract", "Cut out a part of the model, or expose inner values", extract));
}

}  // namespace onnx_surgeon
