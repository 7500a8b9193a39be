// A model's summary as JSON.

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "inspect/selection.h"
#include "onnx_surgeon/census.h"

namespace onnx_surgeon {
namespace {

using Json = nlohmann::json;

Json json_of(const Dim& dim) {
  if (dim.size()) return *dim.size();
  return dim.symbol().empty() ? Json() : Json(dim.symbol());
}

Json json_of(const std::string& name, const Type& type) {
  Json entry{{"name", name}, {"type", to_string(type)}, {"dtype", nullptr}, {"shape", nullptr}};
  if (type.is_tensor()) entry["dtype"] = to_string(type.dtype());
  if (!type.shape()) return entry;
  entry["shape"] = Json::array();
  for (const Dim& dim : *type.shape()) entry["shape"].push_back(json_of(dim));
  return entry;
}

Json json_of(const std::vector<Value>& values) {
  Json list = Json::array();
  for (const Value& value : values) list.push_back(json_of(value.name(), value.type()));
  return list;
}

Json json_of(const WeightTotal& total) {
  return {{"tensors", total.tensors}, {"elements", total.elements}, {"bytes", total.bytes}};
}

// JSON has no infinity and no NaN.
Json json_of_elements(const Tensor& tensor) {
  if (tensor.dtype() == DataType::string) return tensor.strings();
  if (tensor.dtype() == DataType::uint64) return tensor.values<std::uint64_t>();
  Json list = Json::array();
  if (!is_floating(tensor.dtype())) {
    for (const std::int64_t number : tensor.to_ints()) {
      list.push_back(tensor.dtype() == DataType::boolean ? Json(number != 0) : Json(number));
    }
    return list;
  }
  for (const double number : tensor.to_doubles()) {
    list.push_back(std::isfinite(number) ? Json(number) : Json(fmt::to_string(number)));
  }
  return list;
}

Json json_of(const Attribute& attribute) {
  if (const auto* number = attribute.get_if<std::int64_t>()) return *number;
  if (const auto* number = attribute.get_if<float>()) return *number;
  if (const auto* text = attribute.get_if<std::string>()) return *text;
  if (const auto* list = attribute.get_if<Ints>()) return *list;
  if (const auto* list = attribute.get_if<std::vector<float>>()) return *list;
  if (const auto* list = attribute.get_if<std::vector<std::string>>()) return *list;
  return to_string(attribute);
}

Json json_of(const Node& node, const Inference& facts) {
  Json entry{{"name", node.name()},          {"op_type", node.op_type()},
             {"domain", node.domain()},      {"graph", graph_place(node.graph())},
             {"inputs", Json::array()},      {"outputs", Json::array()},
             {"attributes", Json::object()}, {"constants", Json::object()}};
  for (const auto& values : {node.inputs(), node.outputs()}) {
    for (const Value& value : values) {
      const auto tensor = small_constant(value, facts);
      if (tensor) entry["constants"][value.name()] = json_of_elements(*tensor);
    }
  }
  for (const Value& input : node.inputs()) {
    entry["inputs"].push_back(input ? Json(input.name()) : Json());
  }
  for (const Value& output : node.outputs()) {
    entry["outputs"].push_back(output ? json_of(output.name(), best_known_type(output, facts))
                                      : Json());
  }
  for (const Attribute& attribute : node.attributes()) {
    entry["attributes"][attribute.name()] = json_of(attribute);
  }
  return entry;
}

Json json_of_weights(const Census& census) {
  Json weights = json_of(census.weights);
  weights["by_dtype"] = Json::object();
  for (const auto& [dtype, total] : census.weights_by_type)
    weights["by_dtype"][to_string(dtype)] = json_of(total);
  weights["largest"] = Json::array();
  for (const auto& [name, tensor] : census.largest_weights) {
    weights["largest"].emplace_back(json_of(name, tensor.type()))["bytes"] = tensor.byte_size();
  }
  return weights;
}

Json json_of(const Cost& cost) {
  Json entry{{"inputs", Json::array()},
             {"multiply_adds", cost.multiply_adds},
             {"multiply_adds_by_operator", cost.multiply_adds_by_operator},
             {"uncounted", Json::array()},
             {"peak_activation_bytes", cost.peak_activation_bytes},
             {"peak_node", cost.peak_node},
             {"unsized_values", cost.unsized_values},
             {"failure", cost.failure}};
  for (const auto& [name, type] : cost.inputs) entry["inputs"].push_back(json_of(name, type));
  for (const auto& [op_type, reason, nodes] : cost.uncounted) {
    entry["uncounted"].push_back({{"operator", op_type}, {"reason", reason}, {"nodes", nodes}});
  }
  return entry;
}

}  // namespace

std::string summary_json(const Model& model, const std::optional<std::vector<Node>>& nodes) {
  return summary_json(model, nodes, {});
}

std::string summary_json(const Model& model, const std::optional<std::vector<Node>>& nodes,
                         const CostOptions& sizes) {
  const Census census = take_census(model);
  std::vector<Value> defaults = model.graph().inputs();
  std::erase_if(defaults,
                [](const Value& input) { return !input.initializer() || input.constant(); });
  Json root{{"ir_version", model.ir_version()},
            {"producer_name", model.provenance().producer_name},
            {"producer_version", model.provenance().producer_version},
            {"opsets", Json::object()},
            {"metadata", Json::object()},
            {"inputs", json_of(model.graph().required_inputs())},
            {"inputs_with_defaults", json_of(defaults)},
            {"outputs", json_of(model.graph().outputs())},
            {"node_count", census.nodes},
            {"function_count", model.functions().size()},
            {"op_counts", census.operators},
            {"weights", json_of_weights(census)},
            {"cost", json_of(estimate_cost(model, sizes))}};
  for (const auto& [domain, version] : model.opsets()) root["opsets"][domain] = version;
  for (const auto& [key, value] : model.metadata().properties) root["metadata"][key] = value;
  if (nodes) {
    require_own(model, *nodes);
    const Inference facts(model);
    root["nodes"] = Json::array();
    for (const Node& node : *nodes) root["nodes"].push_back(json_of(node, facts));
  }
  // As ASCII, no name can hold a control character for the terminal.
  return root.dump(2, ' ', true, Json::error_handler_t::replace);
}

}  // namespace onnx_surgeon
