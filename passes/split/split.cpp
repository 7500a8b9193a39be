#include "onnx_surgeon/passes/split.h"

#include <fmt/format.h>

#include "onnx_surgeon/passes/extract.h"
#include "onnx_surgeon/passes/merge.h"
#include "onnx_surgeon/side_files.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon {
namespace splitting {
namespace {

using Names = std::vector<std::string>;

void require_a_cut(const SplitOptions& options) {
  if (!options.at.empty()) return;
  throw Error(ErrorCode::invalid_argument,
              "give " + spell_option("at") + ", the values at which the first part ends");
}

void require_a_file(const SplitOptions& options) {
  require_a_cut(options);
  if (!options.file.empty() && options.file != "-") return;
  throw Error(ErrorCode::invalid_argument, "the second part needs a file's name");
}

Names names_of(const std::vector<Value>& values) {
  Names names;
  names.reserve(values.size());
  for (const Value value : values) names.push_back(value.name());
  return names;
}

std::vector<Value> cut_of(Graph& graph, const Names& patterns) {
  const std::vector<Value> cut = find_cut_points(graph, patterns);
  for (const Value value : cut) {
    if (value.producer() && !value.constant()) continue;
    throw Error(ErrorCode::unsupported, "nothing is computed before it")
        .at(value)
        .hint("cut at the result of a node");
  }
  return cut;
}

/// The model's outputs that are computed on the way to the cut, and the others.
std::pair<Names, Names> share_outputs(const Graph& graph, const std::vector<Value>& cut) {
  const std::vector<Node> upstream = upstream_of(cut);
  const std::unordered_set<Node> before(upstream.begin(), upstream.end());
  std::pair<Names, Names> shares;
  for (const Value output : graph.outputs()) {
    const bool is_early = output.producer() && before.contains(*output.producer());
    (is_early ? shares.first : shares.second).push_back(output.name());
  }
  if (!shares.second.empty()) return shares;
  throw Error(ErrorCode::unsupported, "every output is computed before the cut")
      .hint("cut at an earlier value");
}

/// An input that neither part needs stays with the first, so that joining them gives it back.
void keep_idle_inputs(const Graph& whole, Graph& first, const Graph& second) {
  for (const Value input : whole.required_inputs()) {
    if (first.find_value(input.name()) || second.find_value(input.name())) continue;
    first.add_input(input.name(), input.type()).set_metadata(input.metadata());
  }
}

std::string outline(const Model& part) {
  const Graph& graph = part.graph();
  return fmt::format("{}, {} of weights, {} and {}", counted(graph.node_count(), "node"),
                     byte_count(weight_bytes(part)),
                     counted(graph.required_inputs().size(), "input"),
                     counted(graph.outputs().size(), "output"));
}

}  // namespace
}  // namespace splitting

Report split(Model& model, Model& second, const SplitOptions& options) {
  using namespace splitting;
  require_a_cut(options);
  if (&model == &second) throw Error(ErrorCode::invalid_argument, "both parts are one model");
  Graph& graph = model.graph();
  const std::vector<Value> cut = cut_of(graph, options.at);
  const auto [early, late] = share_outputs(graph, cut);
  const Model whole = model.clone();

  Model rest = model.clone();
  Report report{.changes = 1};
  report.warnings = extract(rest, {.inputs = names_of(cut),
                                   .outputs = late,
                                   .types = options.types,
                                   .add_inputs = true,
                                   .trust_dim_names = options.trust_dim_names})
                        .warnings;
  record_whole(rest, whole);

  const std::unordered_set<Value> asked(cut.begin(), cut.end());
  Remarks notes;
  Names ends;
  for (const Value input : rest.graph().required_inputs()) {
    const Value source = graph.value(input.name());
    if (!source.is_input()) ends.push_back(source.name());
    if (asked.contains(source)) continue;
    notes.add(quote(source.name()),
              source.is_input() ? "the second part takes this input" : "crosses the cut too");
  }
  const std::size_t crossing = ends.size();
  ends.insert(ends.end(), early.begin(), early.end());

  Transaction transaction(model);
  extract(model,
          {.outputs = ends, .types = options.types, .trust_dim_names = options.trust_dim_names});
  keep_idle_inputs(whole.graph(), graph, rest.graph());
  report.notes = {"the first part has " + outline(model), "the second has " + outline(rest)};
  notes.append_to(report.notes);
  report.counts = {{"first nodes", graph.node_count()},
                   {"second nodes", rest.graph().node_count()},
                   {"crossing", crossing}};
  transaction.commit();
  second = std::move(rest);
  return report;
}

Report split(Model& model, const SplitOptions& options) {
  splitting::require_a_file(options);
  Transaction transaction(model);
  Model second;
  Report report = split(model, second, options);
  SideFiles::add(std::move(second), options.file);
  transaction.commit();
  return report;
}

void declare_split(Registry& registry) {
  registry
      .add_pass<SplitOptions>(
          "split", "Cut the model in two. It becomes the first part, and FILE gets the second",
          split)
      .validate(splitting::require_a_file)
      .argument("file", &SplitOptions::file, "Where the second part is saved")
      .option("at", &SplitOptions::at, "A name or glob of values at which the first part ends")
      .option("type", &SplitOptions::types, "NAME=float32[1,3,N], where a type cannot be inferred")
      .field_name("types")
      .assignment("NAME=float32[1,3,N]")
      .option("trust-dim-names", &SplitOptions::trust_dim_names,
              "As for extract: spares the second part inputs that only give it a size");
}

}  // namespace onnx_surgeon
