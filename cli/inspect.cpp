#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands.h"
#include "files.h"
#include "inputs.h"
#include "onnx_surgeon/census.h"

namespace onnx_surgeon::cli {
namespace {

using Rows = std::vector<std::pair<std::string, std::string>>;

void print_section(const std::string& title, const Rows& rows, Terminal& terminal) {
  if (rows.empty()) return;
  std::size_t width = 0;
  for (const auto& row : rows) width = std::clamp<std::size_t>(row.first.size(), width, 40);
  terminal.print("\n" + terminal.styled(Style::bold, title));
  for (const auto& [term, text] : rows) {
    terminal.print(fmt::format("  {:<{}}  {}", term, width, text));
  }
}

Rows interface_rows(const std::vector<Value>& values) {
  Rows rows;
  for (const Value& value : values)
    rows.emplace_back(printable(value.name()), to_string(value.type()));
  return rows;
}

Rows operator_rows(const Census& census) {
  std::vector<std::pair<std::string, std::size_t>> counts(census.operators.begin(),
                                                          census.operators.end());
  std::ranges::stable_sort(counts,
                           [](const auto& a, const auto& b) { return a.second > b.second; });
  Rows rows;
  for (const auto& [name, count] : counts)
    rows.emplace_back(printable(name), std::to_string(count));
  return rows;
}

std::string total_text(const WeightTotal& total) {
  return fmt::format("{}, {}, {}", byte_count(total.bytes), counted(total.tensors, "tensor"),
                     counted(total.elements, "element"));
}

void print_weights(const Census& census, Terminal& terminal) {
  Rows rows;
  for (const auto& [dtype, total] : census.weights_by_type)
    rows.emplace_back(to_string(dtype), total_text(total));
  print_section("Weights: " + total_text(census.weights), rows, terminal);
  rows.clear();
  for (const auto& [name, tensor] : census.largest_weights) {
    rows.emplace_back(printable(name),
                      byte_count(tensor.byte_size()) + ", " + to_string(tensor.type()));
  }
  print_section("Largest weights", rows, terminal);
}

/// "950", "4.09 G".
std::string rounded_count(std::uint64_t count) {
  auto number = static_cast<double>(count);
  std::size_t steps = 0;
  for (; number >= 999.5; ++steps) number /= 1000;
  return steps == 0 ? std::to_string(count) : fmt::format("{:.3g} {}", number, "kMGTPE"[steps - 1]);
}

void print_cost(const Cost& cost, Terminal& terminal) {
  if (!cost.failure.empty()) {
    print_section("Cost of one run", {{"not known", cost.failure}}, terminal);
    return;
  }
  constexpr std::size_t most_inputs = 4;
  Rows rows;
  bool is_open = false;
  for (const auto& [name, type] : cost.inputs) {
    is_open = is_open || !type.sizes();
    if (rows.size() < most_inputs) rows.emplace_back("with " + printable(name), to_string(type));
  }
  if (rows.size() < cost.inputs.size()) {
    rows.emplace_back("with", counted(cost.inputs.size() - rows.size(), "more input"));
  }
  const auto bounded = [](bool is_whole, std::uint64_t number, const std::string& text) {
    if (is_whole) return text;
    return number == 0 ? "not known" : "at least " + text;
  };
  rows.emplace_back("multiply-adds", bounded(cost.uncounted.empty(), cost.multiply_adds,
                                             rounded_count(cost.multiply_adds)));
  for (const auto& [op_type, number] : cost.multiply_adds_by_operator) {
    rows.emplace_back("  " + printable(op_type), rounded_count(number));
  }
  for (const auto& [op_type, reason, nodes] : cost.uncounted) {
    rows.emplace_back("  " + printable(op_type),
                      fmt::format("{} not counted: {}", counted(nodes, "node"), reason));
  }
  std::string peak = bounded(cost.unsized_values == 0, is_open ? 0 : cost.peak_activation_bytes,
                             byte_count(cost.peak_activation_bytes));
  if (cost.unsized_values > 0) {
    peak += "; " + counted(cost.unsized_values, "value") + " of unknown size";
  } else if (!cost.peak_node.empty()) {
    peak += ", at " + cost.peak_node;
  }
  rows.emplace_back("peak activations", peak);
  print_section("Cost of one run", rows, terminal);
  if (is_open) terminal.print("  (give the open sizes with --shape or --dim)");
}

void print_summary(const Model& model, const CostOptions& sizes, Terminal& terminal) {
  const Cost cost = estimate_cost(model, sizes);
  Words opsets;
  for (const auto& [domain, version] : model.opsets()) {
    opsets.push_back(fmt::format("{} {}", domain.empty() ? "ai.onnx" : printable(domain), version));
  }
  terminal.print(
      fmt::format("IR version {}; opsets: {}", model.ir_version(), fmt::join(opsets, ", ")));
  if (const Provenance& maker = model.provenance(); !maker.producer_name.empty()) {
    terminal.print("Made by " + printable(maker.producer_name + " " + maker.producer_version));
  }

  const Graph& graph = model.graph();
  const std::vector<Value> required = graph.required_inputs();
  print_section("Inputs", interface_rows(required), terminal);
  if (const std::size_t others = graph.inputs().size() - required.size(); others > 0) {
    terminal.print("  (and " + counted(others, "weight") + " listed as inputs)");
  }
  print_section("Outputs", interface_rows(graph.outputs()), terminal);

  const Census census = take_census(model);
  const std::size_t functions = model.functions().size();
  std::string title = "Operators: " + counted(census.nodes, "node");
  if (const std::size_t subgraphs = model.graphs().size() - functions - 1; subgraphs > 0) {
    title += ", " + counted(subgraphs, "subgraph");
  }
  if (functions > 0) title += ", " + counted(functions, "function");
  print_section(title, operator_rows(census), terminal);
  print_weights(census, terminal);
  print_cost(cost, terminal);

  Rows metadata;
  for (const auto& [key, value] : model.metadata().properties) {
    metadata.emplace_back(printable(key),
                          printable(value.substr(0, 70)) + (value.size() > 70 ? "..." : ""));
  }
  print_section("Metadata", metadata, terminal);
}

/// " {1,-1}", or nothing.
std::string shown_elements(const std::optional<Tensor>& tensor) {
  return tensor && is_small(*tensor) ? " " + elements_text(*tensor) : "";
}

std::string node_line(const Node& node, const Inference& facts, const Terminal& terminal) {
  Words results;
  for (const Value& output : node.outputs()) {
    const Type type = output ? best_known_type(output, facts) : Type();
    results.push_back((output ? printable(output.name()) : "_") +
                      (type.is_known() ? ": " + to_string(type) : ""));
  }
  Words operands;
  for (const Value& input : node.inputs()) {
    operands.push_back(
        input ? printable(input.name()) + shown_elements(small_constant(input, facts)) : "_");
  }
  for (const Attribute& attribute : node.attributes()) {
    operands.push_back(printable(attribute.name()) + "=" + to_string(attribute));
    if (const auto* tensor = attribute.get_if<Tensor>()) operands.back() += shown_elements(*tensor);
  }
  return fmt::format("{} = {}({}){}", fmt::join(results, ", "),
                     terminal.styled(Style::bold, printable(node.qualified_type())),
                     fmt::join(operands, ", "),
                     node.name().empty() ? "" : "  # " + printable(node.name()));
}

void print_nodes(const Model& model, const std::vector<Node>& nodes, Terminal& terminal) {
  const Inference facts(model);
  const Graph* current = &model.graph();
  for (const Node& node : nodes) {
    if (&node.graph() != current) {
      current = &node.graph();
      terminal.print(terminal.styled(Style::bold, "In " + graph_place(*current) + ":"));
    }
    terminal.print((current == &model.graph() ? "" : "  ") + node_line(node, facts, terminal));
  }
}

}  // namespace

int execute(const InspectCommand& command, Terminal& terminal) {
  const Model& model = open_model(command.model, terminal);
  const NodeFilter& filter = command.filter;
  const bool listing = command.nodes || command.dot || !filter.operators.empty() ||
                       !filter.names.empty() || !filter.around.empty();
  const VerifyOptions given = read_verify_flags(command.sizes, model, terminal);
  const CostOptions sizes{given.shapes, given.dims};
  if (listing && !command.json && !(sizes.shapes.empty() && sizes.dims.empty())) {
    throw usage_error("--shape and --dim are for the cost, which a list of nodes does not show")
        .hint("--pass set-shapes changes the model's sizes");
  }
  std::vector<Node> nodes;
  if (listing) nodes = about_model(command.model, [&] { return select_nodes(model, filter); });
  if (command.json) {
    terminal.print(summary_json(model, listing ? std::optional(nodes) : std::nullopt, sizes));
  } else if (command.dot) {
    terminal.print(to_dot(model, nodes));
  } else if (listing) {
    print_nodes(model, nodes, terminal);
  } else {
    print_summary(model, sizes, terminal);
  }
  return exit_done;
}

}  // namespace onnx_surgeon::cli
