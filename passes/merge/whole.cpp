#include "whole.h"

#include <algorithm>
#include <sstream>

#include "onnx_surgeon/passes/merge.h"

namespace onnx_surgeon {
namespace merging {
namespace {

// Each holds one printable name a line.
constexpr auto inputs_key = "onnx_surgeon.whole.v1:inputs";
constexpr auto outputs_key = "onnx_surgeon.whole.v1:outputs";

using Positions = std::unordered_map<std::string, std::size_t>;

std::string lines_of(const std::vector<Value>& values) {
  std::string lines;
  for (const Value value : values) lines += (lines.empty() ? "" : "\n") + printable(value.name());
  return lines;
}

Positions positions_in(const std::string& text) {
  Positions positions;
  std::istringstream lines(text);
  for (std::string name; std::getline(lines, name);) positions.emplace(name, positions.size());
  return positions;
}

std::vector<Value> in_order(std::vector<Value> values, const Positions& positions) {
  std::ranges::stable_sort(values, {}, [&](Value value) {
    const auto found = positions.find(printable(value.name()));
    return found == positions.end() ? positions.size() : found->second;
  });
  return values;
}

Metadata without_whole(Metadata metadata) {
  std::erase_if(metadata.properties, [](const auto& entry) {
    return entry.first == inputs_key || entry.first == outputs_key;
  });
  return metadata;
}

}  // namespace

void Whole::restore_order(Graph& graph) const {
  graph.reorder_inputs(in_order(graph.inputs(), inputs));
  graph.set_outputs(in_order(graph.outputs(), outputs));
}

std::optional<Whole> take_whole(Model& part) {
  const auto inputs = part.metadata().find(inputs_key);
  const auto outputs = part.metadata().find(outputs_key);
  if (!inputs || !outputs) return std::nullopt;
  part.set_metadata(without_whole(part.metadata()));
  return Whole{positions_in(*inputs), positions_in(*outputs)};
}

}  // namespace merging

void record_whole(Model& part, const Model& whole) {
  using namespace merging;
  Metadata metadata = without_whole(part.metadata());
  metadata.properties.emplace_back(inputs_key, lines_of(whole.graph().required_inputs()));
  metadata.properties.emplace_back(outputs_key, lines_of(whole.graph().outputs()));
  part.set_metadata(std::move(metadata));
}

}  // namespace onnx_surgeon
