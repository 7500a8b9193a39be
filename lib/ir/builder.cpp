#include <algorithm>

#include "ir/edit.h"

namespace onnx_surgeon {

using namespace detail;

namespace {

/// Where a builder goes on if the node that it last added has been erased.
NodeData* live_place(NodeData* node) {
  while (node && node->erased) node = node->previous;
  return node;
}

Value mapped(const ValueMap& values, ValueData* value) {
  const auto found = values.find(handle(value));
  return found == values.end() ? handle(value) : found->second;
}

/// A graph that is being filled by a copy has no graphs inside it yet, and the graphs around it are
/// complete; so there a name is free even if a sibling graph has it.
enum class Target { in_use, fresh };

ValueData& copy_value(ValueData& source, GraphData& graph, Target target, NodeData* producer,
                      ValueMap& values) {
  const bool keeps_name = target == Target::fresh && !graph.find_value(source.name);
  ValueData& copy =
      add_value(graph, keeps_name ? source.name : graph.unique_name(source.name), producer);
  copy.type = source.type;
  copy.extras = source.extras;
  copy.has_value_info = source.has_value_info;
  values[handle(&source)] = handle(&copy);
  return copy;
}

ValueData& copy_weight(ValueData& source, GraphData& graph, Target target, ValueMap& values) {
  ValueData& copy = copy_value(source, graph, target, nullptr, values);
  copy.tensor = source.tensor;
  copy.pinned = source.pinned;
  append(*graph.model_data, graph.weight_list, &copy);
  return copy;
}

/// Copies all but the inputs and subgraphs, which may read values that are not copied yet.
NodeData& copy_shell(const NodeData& source, GraphData& graph, Target target, NodeData* previous,
                     ValueMap& values) {
  const Operator& op = *source.op;
  if (const int version = source.graph->opset(op.domain);
      version > 0 && graph.model().opset(op.domain) == 0) {
    graph.model().set_opset(op.domain, version);
  }
  require_import(graph, op.domain);
  NodeData& copy =
      add_node(graph, previous, intern(*graph.model_data, op.op_type, op.domain, op.overload), {});
  copy.name = unique_node_name(graph, source.name);
  copy.notes = source.notes;
  for (ValueData* output : source.outputs) {
    copy.outputs.push_back(output ? &copy_value(*output, graph, target, &copy, values) : nullptr);
  }
  return copy;
}

void copy_links(const NodeData& source, NodeData& copy, ValueMap& values) {
  std::vector<Value> inputs;
  inputs.reserve(source.inputs.size());
  for (const Slot& input : source.inputs) inputs.push_back(mapped(values, input.value));
  handle(&copy).set_inputs(inputs);

  const auto copy_subgraph = [&](Graph* graph) -> Graph* {
    GraphData& target = add_graph(copy);
    copy_graph(data_of(*graph), target, values);
    return &target;
  };
  for (Attribute attribute : source.attributes) {
    Attribute::Content content;
    if (const auto* graph = attribute.get_if<Graph*>()) content = copy_subgraph(*graph);
    if (const auto* graphs = attribute.get_if<std::vector<Graph*>>()) {
      auto& copies = content.emplace<std::vector<Graph*>>();
      for (Graph* graph : *graphs) copies.push_back(copy_subgraph(graph));
    }
    if (content.index() != 0) {
      std::string extra = Access::data(attribute)->extra;
      attribute = Attribute(attribute.name(), std::move(content));
      Access::set_extra(attribute, std::move(extra));
    }
    copy.attributes.push_back(std::move(attribute));
  }
}

/// Returns the last node added, or `previous`.
NodeData* copy_nodes(const GraphData& source, GraphData& graph, Target target, NodeData* previous,
                     ValueMap& values) {
  std::vector<std::pair<const NodeData*, NodeData*>> pairs;
  for (const NodeData* node = source.first; node; node = node->next)
    pairs.emplace_back(node, nullptr);
  for (auto& [old, copy] : pairs)
    previous = copy = &copy_shell(*old, graph, target, previous, values);
  for (const auto& [old, copy] : pairs) copy_links(*old, *copy, values);
  return previous;
}

void copy_quantization(const GraphData& source, GraphData& target, const ValueMap& values) {
  for (QuantizationNote note : source.quantization) {
    bool whole = true;
    const auto move = [&](ValueData*& value) {
      whole = whole && !value->erased;
      if (whole) value = Access::raw(mapped(values, value));
      whole = whole && value && value->graph->model_data == target.model_data;
    };
    move(note.value);
    for (auto& parameter : note.parameters) move(parameter.second);
    if (whole) append(*target.model_data, target.quantization, std::move(note));
  }
}

}  // namespace

void detail::copy_graph(const GraphData& source, GraphData& target, ValueMap& values) {
  target.label = source.label;
  target.notes = source.notes;
  for (ValueData* weight : source.weight_list) {
    if (!weight->erased) copy_weight(*weight, target, Target::fresh, values);
  }
  for (ValueData* input : source.input_list) {
    if (input->erased) continue;
    ValueData& copy = input->is_weight()
                          ? data_of(mapped(values, input))
                          : copy_value(*input, target, Target::fresh, nullptr, values);
    copy.is_input = input->is_input;
    copy.listed = input->listed;
    target.input_list.push_back(&copy);
  }
  copy_nodes(source, target, Target::fresh, nullptr, values);
  for (const Slot& output : source.results.inputs) target.add_output(mapped(values, output.value));
  copy_quantization(source, target, values);
}

Builder Builder::at_start(Graph& graph) { return {data_of(graph), nullptr}; }
Builder Builder::at_end(Graph& graph) { return {graph, data_of(graph).last}; }
Builder Builder::before(const Node& node) { return {node.graph(), data_of(node).previous}; }
Builder Builder::after(const Node& node) { return {node.graph(), &data_of(node)}; }

Node Builder::add(NodeSpec spec) {
  GraphData& graph = data_of(*graph_);
  if (spec.op_type.empty()) throw Error(ErrorCode::invalid_edit, "a node needs an operator type");
  for (const Value& input : spec.inputs) require_visible(graph, input);
  for (const Attribute& attribute : spec.attributes) require_plain_attribute(attribute);
  require_import(graph, spec.domain);

  const Operator& op = intern(*graph.model_data, spec.op_type, spec.domain, spec.overload);
  NodeData& made = add_node(graph, live_place(last_), op, spec.inputs);
  last_ = &made;
  made.name = unique_node_name(graph, std::move(spec.name));
  made.attributes = std::move(spec.attributes);
  for (std::size_t i = 0; i < spec.output_count; ++i) {
    made.outputs.push_back(&add_value(graph, graph.unique_name(op.op_type), &made));
  }
  return handle(&made);
}

Value Builder::constant(Tensor tensor, std::string_view name) {
  const GraphData& graph = data_of(*graph_);
  // In IR version 3 a subgraph's weight would have to be one of its inputs.
  const bool needs_node =
      graph.function() || (graph.holder && graph.model_data->ir_version < 4 && opset() >= 9);
  if (!needs_node) return graph_->add_initializer(name, std::move(tensor));
  const Value value = add({"Constant", {}, {{"value", std::move(tensor)}}}).output();
  set_name(data_of(value), graph.unique_name(name));
  return value;
}

Node Builder::copy(const Node& source, ValueMap& values) {
  GraphData& graph = data_of(*graph_);
  Transaction transaction(graph.model());
  NodeData& made = copy_shell(data_of(source), graph, Target::in_use, live_place(last_), values);
  copy_links(data_of(source), made, values);
  transaction.commit();
  last_ = &made;
  return handle(&made);
}

std::vector<Value> Builder::splice(const Graph& source, ValueMap& values) {
  GraphData& graph = data_of(*graph_);
  const GraphData& from = data_of(source);
  for (const Value& input : source.required_inputs()) {
    if (!values.contains(input)) {
      throw Error(ErrorCode::invalid_edit, "nothing is given to stand for this input").at(input);
    }
  }
  Transaction transaction(graph.model());
  for (const Value& weight : source.initializers()) {
    if (values.contains(weight)) continue;
    ValueData& old = data_of(weight);
    if (!graph.function_data) {
      ValueData& made = copy_weight(old, graph, Target::in_use, values);
      if (made.tensor) made.type = made.tensor->type();
    } else if (old.tensor) {
      values[weight] = constant(*old.tensor, old.name);
    } else {
      values[weight] = add({"Constant", {}, {{"sparse_value", *old.extras->sparse}}}).output();
    }
  }
  NodeData* last = copy_nodes(from, graph, Target::in_use, live_place(last_), values);
  copy_quantization(from, graph, values);
  transaction.commit();
  last_ = last;

  std::vector<Value> outputs;
  outputs.reserve(from.results.inputs.size());
  for (const Slot& output : from.results.inputs) outputs.push_back(mapped(values, output.value));
  return outputs;
}

}  // namespace onnx_surgeon
