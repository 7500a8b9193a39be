#include <algorithm>

#include "ir/edit.h"

namespace onnx_surgeon {

using namespace detail;

namespace {

[[noreturn]] void throw_not_found(const std::string& what, std::string_view name,
                                  std::vector<std::string> known) {
  std::ranges::sort(known);
  throw Error(ErrorCode::not_found, "there is no " + what + " named " + quote(name))
      .hint(did_you_mean(name, known));
}

std::vector<std::string> names_of(const std::vector<Value>& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const Value& value : values) names.push_back(value.name());
  return names;
}

template <class Keep>
std::vector<Value> live_values(const std::vector<ValueData*>& list, const Keep& keep) {
  std::vector<Value> values;
  for (ValueData* value : list) {
    if (!value->erased && keep(*value)) values.push_back(handle(value));
  }
  return values;
}

void require_no_uses(const Value& value) {
  if (value.use_count() == 0) return;
  const auto uses = value.uses();
  throw Error(ErrorCode::invalid_edit, uses.empty()
                                           ? "it is still a graph output"
                                           : "it is still read by " + describe(uses.front().node))
      .at(value);
}

/// A subgraph's output must be its own value, so an outer one passes through an Identity.
Value as_own_value(GraphData& graph, const Value& value) {
  require_visible(graph, value);
  return data_of(value).graph == &graph
             ? value
             : Access::add_op(Builder::at_end(graph), {"Identity", {value}});
}

}  // namespace

const std::string& Graph::name() const { return data_of(*this).label; }
Model& Graph::model() const { return *data_of(*this).model_data->owner; }
Function* Graph::function() const { return data_of(*this).root->function_data; }
bool Graph::is_erased() const { return static_cast<const GraphData&>(*this).erased; }
std::size_t Graph::node_count() const { return data_of(*this).size; }
const Metadata& Graph::metadata() const { return data_of(*this).notes.metadata; }

void Graph::rename(std::string name) {
  GraphData& graph = data_of(*this);
  assign(*graph.model_data, graph.label, std::move(name));
}

void Graph::set_metadata(Metadata metadata) {
  GraphData& graph = data_of(*this);
  assign(*graph.model_data, graph.notes.metadata, std::move(metadata));
}

std::optional<Node> Graph::owner() const {
  NodeData* holder = data_of(*this).holder;
  return holder ? std::optional(handle(holder)) : std::nullopt;
}

int Graph::opset(std::string_view domain) const {
  const GraphData& root = *data_of(*this).root;
  return imported_version(
      root.function_data ? root.function_data->imports : root.model_data->imports, domain);
}

NodeList Graph::nodes() const {
  std::vector<Node> found;
  found.reserve(node_count());
  for (NodeData* node = data_of(*this).first; node; node = node->next) {
    found.push_back(handle(node));
  }
  return NodeList(std::move(found));
}

std::vector<Value> Graph::inputs() const {
  return live_values(data_of(*this).input_list, [](const ValueData& v) { return v.is_input; });
}

std::vector<Value> Graph::required_inputs() const {
  return live_values(data_of(*this).input_list,
                     [](const ValueData& v) { return v.is_input && !v.is_weight(); });
}

std::vector<Value> Graph::initializers() const {
  return live_values(data_of(*this).weight_list, [](const ValueData&) { return true; });
}

std::vector<Value> Graph::outputs() const { return handle(&data_of(*this).results).inputs(); }

Value Graph::input(std::string_view name) const {
  ValueData* found = data_of(*this).names.find(name);
  if (!found || !found->is_input) throw_not_found("input", name, names_of(inputs()));
  return handle(found);
}

Value Graph::output(std::string_view name) const {
  const Value found = find_value(name);
  if (!found || !found.is_output()) throw_not_found("output", name, names_of(outputs()));
  return found;
}

Value Graph::value(std::string_view name) const {
  if (const Value found = find_value(name)) return found;
  std::vector<std::string> known;
  for (const GraphData* graph = &data_of(*this); graph; graph = graph->parent()) {
    for (const ValueData* each : graph->names.values()) known.push_back(each->name);
  }
  throw_not_found("value", name, std::move(known));
}

Node Graph::node(std::string_view name) const {
  for (NodeData* at = data_of(*this).first; at && !name.empty(); at = at->next) {
    if (at->name == name) return handle(at);
  }
  std::vector<std::string> known;
  for (const Node& each : nodes()) {
    if (!each.name().empty()) known.push_back(each.name());
  }
  throw_not_found("node", name, std::move(known));
}

Value Graph::add_input(std::string name, Type type) {
  GraphData& graph = data_of(*this);
  if (name.empty() || !is_name_free(graph, name)) {
    throw Error(ErrorCode::invalid_edit,
                name.empty() ? "an input needs a name" : "the name " + quote(name) + " is taken");
  }
  ValueData& value = add_value(graph, std::move(name), nullptr);
  value.is_input = true;
  value.type = std::move(type);
  append(*graph.model_data, graph.input_list, &value);
  return handle(&value);
}

void Graph::remove_input(Value input) {
  ValueData& value = data_of(input);
  if (!value.is_input || value.graph != &data_of(*this)) {
    throw Error(ErrorCode::invalid_edit, "it is not an input of this graph").at(input);
  }
  if (!value.is_weight()) {
    require_no_uses(input);
    return erase_value(value);
  }
  assign(*value.graph->model_data, value.is_input, false);
  if (value.tensor) input.set_type(value.tensor->type());
}

void Graph::reorder_inputs(const std::vector<Value>& inputs) {
  GraphData& graph = data_of(*this);
  const auto present = this->inputs();
  std::unordered_set<Value> missing(present.begin(), present.end());
  std::vector<ValueData*> list;
  for (const Value& value : inputs) {
    if (missing.erase(value) > 0) list.push_back(&data_of(value));
  }
  if (!missing.empty() || list.size() != inputs.size()) {
    throw Error(ErrorCode::invalid_edit, "the new order must hold each input exactly once");
  }
  for (ValueData* value : graph.input_list) {
    if (!value->is_input) list.push_back(value);
  }
  assign(*graph.model_data, graph.input_list, std::move(list));
}

void Graph::add_output(Value value) {
  GraphData& graph = data_of(*this);
  ValueData& own = data_of(as_own_value(graph, value));
  set_input(graph.results, graph.results.inputs.size(), &own);
}

void Graph::remove_output(Value value) {
  auto remaining = outputs();
  if (std::erase(remaining, value) == 0) {
    throw Error(ErrorCode::invalid_edit, "it is not an output of this graph").at(value);
  }
  set_outputs(remaining);
}

void Graph::set_outputs(const std::vector<Value>& values) {
  GraphData& graph = data_of(*this);
  for (const Value& value : values) require_visible(graph, handle(&data_of(value)));
  std::vector<Value> own;
  own.reserve(values.size());
  for (const Value& value : values) own.push_back(as_own_value(graph, value));
  set_inputs(graph.results, own);
}

Value Graph::add_initializer(std::string_view name, Tensor tensor) {
  GraphData& graph = data_of(*this);
  if (graph.function_data) {
    throw Error(ErrorCode::invalid_edit, "a function's body cannot hold weights")
        .hint("use Builder::constant");
  }
  ValueData& value = add_value(graph, unique_name(name), nullptr);
  value.type = tensor.type();
  value.tensor = std::move(tensor);
  append(*graph.model_data, graph.weight_list, &value);
  return handle(&value);
}

void Graph::remove_initializer(Value value) {
  ValueData& weight = data_of(value);
  if (!weight.is_weight() || weight.is_input || weight.graph != &data_of(*this)) {
    throw Error(ErrorCode::invalid_edit,
                weight.is_input ? "it is an input" : "it is not a weight of this graph")
        .at(value);
  }
  require_no_uses(value);
  erase_value(weight);
}

}  // namespace onnx_surgeon
