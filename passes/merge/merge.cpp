#include "onnx_surgeon/passes/merge.h"

#include <fmt/format.h>

#include "imports.h"
#include "onnx_surgeon/fault_check.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/side_files.h"
#include "onnx_surgeon/toolkit.h"
#include "whole.h"

namespace onnx_surgeon {
namespace merging {
namespace {

/// A value of this model, and the input of the other that it feeds.
struct Link {
  Value source;
  Value input;
  /// The source stays in the interface, as the input or output that it is.
  bool stays = false;
};

std::vector<Link> links_by_name(const Graph& graph, const Graph& other) {
  std::vector<Link> links;
  for (const Value input : other.required_inputs()) {
    const Value source = graph.find_value(input.name());
    if (source && source.is_output()) links.push_back({source, input});
  }
  return links;
}

std::vector<Link> read_links(const Graph& graph, const Graph& other,
                             const std::vector<std::string>& words) {
  std::vector<Link> links;
  std::unordered_set<Value> fed;
  for (const std::string& word : words) {
    const auto [source, input] = split_assignment(word, graph);
    links.push_back({graph.value(source), {}});
    try {
      links.back().input = other.input(input);
    } catch (Error& error) {
      error.at("the other model");
      throw;
    }
    if (!fed.insert(links.back().input).second) {
      throw Error(ErrorCode::invalid_argument,
                  spell_option("connect") + " feeds " + quote(input) + " twice");
    }
  }
  return links;
}

/// Two frames of one type may still be in different colours.
bool are_same_input(Value ours, Value theirs) {
  if (!ours || !ours.is_input() || ours.type() != theirs.type() ||
      ours.initializer() != theirs.initializer() || ours.sparse_initializer() ||
      theirs.sparse_initializer())
    return false;
  const auto frame = describe_input(ours);
  const auto other = describe_input(theirs);
  return !frame || !other || frame == other;
}

/// Puts before `links` the inputs that both models have, unless a link feeds them.
void share_inputs(const Graph& graph, const Graph& other, std::vector<Link>& links) {
  std::unordered_set<Value> fed;
  for (const Link& link : links) fed.insert(link.input);
  std::vector<Link> shared;
  for (const Value input : other.inputs()) {
    const Value source = graph.find_value(input.name());
    if (!fed.contains(input) && are_same_input(source, input))
      shared.push_back({source, input, true});
  }
  links.insert(links.begin(), shared.begin(), shared.end());
}

/// Checks that each source fits its input, and returns what the inputs' symbols stand for.
Substitutions match_types(const Model& model, const std::vector<Link>& links, Report& report) {
  const Inference facts(model);
  Substitutions symbols;
  Remarks shared;
  for (const auto& [source, input, stays] : links) {
    const Type type = facts.declarable_type(source);
    const std::string both =
        fmt::format("{} is {}, and {} needs {}", quote(source.name()), to_string(type),
                    quote(input.name()), to_string(input.type()));
    if (!are_compatible(type, input.type())) throw Error(ErrorCode::shape_mismatch, both);
    if (stays && source.is_input()) {
      shared.add("input " + quote(source.name()), "feeds both models");
    } else {
      report.notes.push_back(fmt::format("{} feeds {}", quote(source.name()), quote(input.name())));
    }
    if (!type.shape() || !input.shape()) continue;
    bool may_differ = false;
    for (std::size_t axis = 0; axis < type.shape()->size(); ++axis) {
      const Dim& given = (*type.shape())[axis];
      const Dim& wanted = (*input.shape())[axis];
      if (!wanted.symbol().empty()) symbols.emplace(wanted.symbol(), given);
      may_differ = may_differ || (wanted.size() && !given.size());
    }
    if (may_differ) report.warnings.push_back(both + ": other sizes may fail");
  }
  shared.append_to(report.notes);
  return symbols;
}

std::unordered_set<std::string> interface_symbols(const Graph& graph) {
  std::unordered_set<std::string> symbols;
  for (const auto& side : {graph.inputs(), graph.outputs()}) {
    for (const Value value : side) {
      for (const Dim& dim : value.shape().value_or(Shape{})) symbols.insert(dim.symbol());
    }
  }
  symbols.erase("");
  return symbols;
}

/// Equal symbols suggest equal sizes, so those that the two models share by chance are parted.
void part_symbols(const Graph& graph, const Graph& other, Substitutions& symbols) {
  const auto ours = interface_symbols(graph);
  const auto theirs = interface_symbols(other);
  for (const std::string& symbol : theirs) {
    if (!ours.contains(symbol)) continue;
    std::string fresh = symbol + "_2";
    while (ours.contains(fresh) || theirs.contains(fresh)) fresh += "_2";
    symbols.emplace(symbol, fresh);
  }
}

void translate_symbols(Graph& other, const Substitutions& symbols) {
  if (symbols.empty()) return;
  for (const Graph* inner : graphs_under(other)) {
    for (const Value value : values_of(*inner)) {
      if (value.type().is_known()) value.set_type(substituted(value.type(), symbols));
    }
  }
}

/// Renames the inner values of `graph` that have one of `names`, so that the interface may.
void make_way(Graph& graph, const std::unordered_set<std::string>& names) {
  for (Graph* inner : graphs_under(graph)) {
    for (const Value value : values_of(*inner)) {
      const bool is_interface = inner == &graph && (value.is_input() || value.is_output());
      if (is_interface || !names.contains(value.name())) continue;
      std::string name = inner->unique_name(value.name());
      while (names.contains(name)) name = inner->unique_name(name += "_");
      value.rename(name);
    }
  }
}

/// The two parts of a model may each hold a copy of one weight, such as a tied embedding.
void share_weights(Graph& graph, const Graph& other, const ValueMap& copies) {
  for (const Value weight : other.initializers()) {
    const Value ours = graph.find_value(weight.name());
    const auto copy = copies.find(weight);
    if (!ours || copy == copies.end() || copy->second == ours || copy->second.is_output() ||
        !weight.constant() || ours.constant() != weight.constant())
      continue;
    move_readers(copy->second, ours);
    erase_unused({copy->second});
  }
}

using Renamings = std::vector<std::pair<std::string, std::string>>;

/// Returns what the other's inputs and outputs are now called.
Renamings append_graph(Graph& graph, const Graph& other, const std::vector<Link>& links,
                       Report& report) {
  ValueMap values;
  std::unordered_set<Value> sources;
  std::unordered_set<Value> consumed;
  for (const auto& [source, input, stays] : links) {
    values[input] = source;
    sources.insert(source);
    if (!stays) consumed.insert(source);
  }
  std::vector<Value> outputs = graph.outputs();
  std::erase_if(outputs, [&](Value output) { return consumed.contains(output); });
  graph.set_outputs(outputs);

  std::vector<Value> open = other.inputs();
  std::erase_if(open, [&](Value input) { return values.contains(input) || input.constant(); });
  std::unordered_set<std::string> names;
  for (const auto& side : {open, other.outputs()}) {
    for (const Value value : side) names.insert(value.name());
  }
  make_way(graph, names);

  Renamings renamings;
  const auto note_clash = [&](Value old, Value copy) {
    renamings.emplace_back(old.name(), copy.name());
    if (copy.name() == old.name() || old.initializer()) return;
    report.warnings.push_back(fmt::format("both models have {}, so the other's is now {}",
                                          quote(old.name()), quote(copy.name())));
  };
  for (const Value input : open) {
    const Value copy = graph.add_input(graph.unique_name(input.name()), input.type());
    if (const auto fallback = input.initializer()) copy.set_initializer(*fallback);
    copy.set_metadata(input.metadata());
    values[input] = copy;
    note_clash(input, copy);
  }
  Builder build = Builder::at_end(graph);
  std::vector<Value> results = build.splice(other, values);
  const std::vector<Value> originals = other.outputs();
  for (std::size_t index = 0; index < results.size(); ++index) {
    Value& result = results[index];
    if (sources.contains(result)) result = build.op("Identity", {result});
    ValueInfo(originals[index]).give_to(result);
    if (!originals[index].is_input()) note_clash(originals[index], result);
    outputs.push_back(result);
  }
  graph.set_outputs(outputs);
  share_weights(graph, other, values);
  return renamings;
}

/// What joins the two models leaves the interface.
void prune_linked_records(Model& model, Model& other, const std::vector<Link>& links) {
  std::vector<Value> outputs;
  std::vector<Value> inputs;
  for (const auto& [source, input, stays] : links) {
    if (!source.is_input() && !stays) outputs.push_back(source);
    if (!source.is_input() || !stays) inputs.push_back(input);
  }
  prune_records(model, outputs);
  prune_records(other, inputs);
}

Metadata joined(Metadata ours, const Metadata& theirs, Report& report) {
  if (ours.doc_string.empty()) {
    ours.doc_string = theirs.doc_string;
  } else if (!theirs.doc_string.empty() && theirs.doc_string != ours.doc_string) {
    ours.doc_string += "\n\n" + theirs.doc_string;
  }
  for (const auto& [key, value] : theirs.properties) {
    const auto present = ours.find(key);
    if (present == value) continue;
    std::string free_key = key;
    while (ours.find(free_key)) free_key += "_2";
    ours.properties.emplace_back(free_key, value);
    if (!present) continue;
    report.warnings.push_back(fmt::format("both models have metadata {}, so the other's is now {}",
                                          quote(key), quote(free_key)));
  }
  return ours;
}

Report append(Model& model, Model other, const std::vector<std::string>& connect) {
  Transaction transaction(model);
  Report report{.changes = other.graph().node_count() + 1,
                .counts = {{"nodes", other.graph().node_count()}}};
  align_opsets(model, other, report);
  const FaultCheck faults(model);
  const bool other_was_sound = FaultCheck(other).was_sound();
  Graph& graph = model.graph();
  const std::optional<Whole> whole = take_whole(other);
  std::vector<Link> links = connect.empty() ? links_by_name(graph, other.graph())
                                            : read_links(graph, other.graph(), connect);
  for (Link& link : links) {
    link.stays =
        whole && link.source.is_output() && whole->outputs.contains(printable(link.source.name()));
  }
  share_inputs(graph, other.graph(), links);
  if (links.empty()) {
    report.warnings.emplace_back("the models run side by side; " + spell_option("connect") +
                                 " joins them");
  }
  Substitutions symbols = match_types(model, links, report);
  if (!whole) part_symbols(graph, other.graph(), symbols);
  translate_symbols(other.graph(), symbols);
  adopt_functions(model, other, report);
  prune_linked_records(model, other, links);
  rename_records(other, append_graph(graph, other.graph(), links, report));
  if (whole) whole->restore_order(graph);
  model.set_metadata(joined(model.metadata(), other.metadata(), report));
  graph.set_metadata(joined(graph.metadata(), other.graph().metadata(), report));
  const Inference facts =
      other_was_sound
          ? faults.require_no_new_fault("the other model cannot take what this one gives it")
          : Inference(model);
  declare_outputs(model, facts);
  transaction.commit();
  return report;
}

}  // namespace
}  // namespace merging

Report merge(Model& model, const MergeOptions& options) {
  if (options.file.empty())
    throw Error(ErrorCode::invalid_argument, "give the other model as " + spell_option("file"));
  return merging::append(model, SideFiles::read(options.file), options.connect);
}

Report merge(Model& model, const Model& other, const MergeOptions& options) {
  return merging::append(model, other.clone(), options.connect);
}

void declare_merge(Registry& registry) {
  registry.add_pass<MergeOptions>("merge", "Append another model", merge)
      .argument("file", &MergeOptions::file, "The model to append")
      .option("connect", &MergeOptions::connect,
              "OUT=IN: a value of this model feeds an input of the other; by default, outputs feed "
              "the inputs that have their names")
      .assignment("OUT=IN");
}

}  // namespace onnx_surgeon
