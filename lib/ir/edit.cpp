#include "ir/edit.h"

#include <algorithm>

namespace onnx_surgeon::detail {
namespace {

constexpr std::uint64_t order_step = std::uint64_t{1} << 24U;

// Where there is no gap, spreads out the shortest run of successors that has room to spare, which
// is amortised O(log n) (Dietz and Sleator).
void give_order(NodeData& node) {
  const std::uint64_t low = node.previous ? node.previous->order : 0;
  std::uint64_t count = 1;
  const NodeData* end = node.next;
  while (end && end->order - low <= (count + 1) * (count + 1)) {
    end = end->next;
    ++count;
  }
  const std::uint64_t step = end ? (end->order - low) / (count + 1) : order_step;
  std::uint64_t order = low;
  for (NodeData* at = &node; at != end; at = at->next) at->order = order += step;
}

void unlink_node(NodeData& node) {
  GraphData& graph = *node.graph;
  (node.previous ? node.previous->next : graph.first) = node.next;
  (node.next ? node.next->previous : graph.last) = node.previous;
  --graph.size;
}

void forget_inner_name(const ValueData& value) {
  const GraphData& graph = *value.graph;
  if (graph.root == &graph) return;
  const auto found = graph.root->inner_names.find(value.name);
  if (--found->second == 0) graph.root->inner_names.erase(found);
}

void unregister_name(ValueData& value) {
  value.graph->names.erase(value);
  forget_inner_name(value);
}

void change_name(ValueData& value, std::string& name) {
  unregister_name(value);
  std::swap(value.name, name);
  register_name(value);
}

void relink(GraphData& graph, const std::vector<NodeData*>& nodes) {
  graph.first = graph.last = nullptr;
  graph.size = 0;
  for (NodeData* node : nodes) link_after(graph.last, *node);
}

void release(NodeData& node) {
  node.inputs = std::vector<Slot>();
  node.attributes = Attributes();
  node.notes.reset();
}

void release(ValueData& value) {
  value.tensor.reset();
  value.extras.reset();
}

/// Returns whether a transaction wanted the change.
bool log_change(ModelData& model, const Change& change) {
  if (model.open_transactions > 0) model.journal.push_back(change);
  return model.open_transactions > 0;
}

void undo_change(ModelData& model, const Change& change) {
  switch (change.kind) {
    case Change::Kind::input:
      return connect(*change.node, change.slot, change.value);
    case Change::Kind::node_added:
      for (std::size_t slot = 0; slot < change.node->inputs.size(); ++slot) {
        connect(*change.node, slot, nullptr);
      }
      unlink_node(*change.node);
      change.node->erased = true;
      for_each_subgraph(*change.node, [](GraphData& graph) { graph.erased = true; });
      return release(*change.node);
    case Change::Kind::node_erased:
      change.node->erased = false;
      return link_after(change.node->previous, *change.node);
    case Change::Kind::value_added:
      unregister_name(*change.value);
      change.value->erased = true;
      return release(*change.value);
    case Change::Kind::value_erased:
      change.value->erased = false;
      register_name(*change.value);
      return;
    case Change::Kind::other:
      model.undo_steps.back()();
      return model.undo_steps.pop_back();
  }
}

void disconnect_all(NodeData& node) {
  for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) set_input(node, slot, nullptr);
}

}  // namespace

GraphData& new_graph(ModelData& model, NodeData* holder) {
  GraphData& graph = *model.graphs.emplace_back(std::make_unique<GraphData>());
  graph.model_data = &model;
  graph.holder = holder;
  graph.results.graph = &graph;
  if (holder) {
    graph.root = holder->graph->root;
    graph.depth = holder->graph->depth + 1;
  }
  return graph;
}

NodeData& new_node(GraphData& graph, const Operator& op) {
  NodeData& node = graph.model_data->nodes.add();
  node.id = static_cast<std::uint32_t>(graph.model_data->nodes.size() - 1);
  node.op = &op;
  node.graph = &graph;
  return node;
}

ValueData& new_value(GraphData& graph, std::string name) {
  ValueData& value = graph.model_data->values.add();
  value.id = static_cast<std::uint32_t>(graph.model_data->values.size() - 1);
  value.name = std::move(name);
  value.graph = &graph;
  return value;
}

const Operator& intern(ModelData& model, std::string_view op_type, std::string_view domain,
                       std::string_view overload) {
  const auto [first, last] = model.operators.equal_range(op_type);
  for (auto at = first; at != last; ++at) {
    if (at->second->domain == domain && at->second->overload == overload) return *at->second;
  }
  auto op = std::make_unique<Operator>(Operator{std::string(op_type), std::string(domain),
                                                std::string(overload), is_standard_domain(domain),
                                                model.operators.size()});
  const std::string_view key = op->op_type;
  return *model.operators.emplace(key, std::move(op))->second;
}

bool register_name(ValueData& value) {
  GraphData& graph = *value.graph;
  if (!graph.names.insert(value)) return false;
  if (graph.root != &graph) ++graph.root->inner_names[value.name];
  return true;
}

void link_after(NodeData* previous, NodeData& node) {
  GraphData& graph = *node.graph;
  node.previous = previous;
  node.next = std::exchange(previous ? previous->next : graph.first, &node);
  (node.next ? node.next->previous : graph.last) = &node;
  ++graph.size;
  give_order(node);
}

void connect(NodeData& node, std::size_t slot, ValueData* value) {
  Slot& input = node.inputs[slot];
  const std::uint32_t as_output = node.is_graph_results() ? 1 : 0;
  if (ValueData* old = input.value) {
    const UseData moved = old->uses[input.use] = old->uses.back();
    moved.node->inputs[moved.slot].use = input.use;
    old->uses.pop_back();
    old->output_uses -= as_output;
  }
  input.value = value;
  if (!value) return;
  input.use = static_cast<std::uint32_t>(value->uses.size());
  value->uses.push_back({&node, static_cast<std::uint32_t>(slot)});
  value->output_uses += as_output;
}

void begin_edit(ModelData& model) {
  if (model.edited) return;
  if (model.has_training_info) {
    throw Error(ErrorCode::unsupported,
                "the model holds training graphs, which an edit could silently break")
        .hint("export it again for inference");
  }
  model.edited = true;
  log_undo(model, [&model] { model.edited = false; });
  // Such names are legal only while the outer value comes later, which edits do not preserve.
  for (ValueData* value : model.shadowing) set_name(*value, value->graph->unique_name(value->name));
}

void log_undo(ModelData& model, std::function<void()> undo) {
  if (log_change(model, {.kind = Change::Kind::other})) model.undo_steps.push_back(std::move(undo));
}

NodeData& add_node(GraphData& graph, NodeData* previous, const Operator& op,
                   const std::vector<Value>& inputs) {
  begin_edit(*graph.model_data);
  NodeData& node = new_node(graph, op);
  node.is_new = true;
  link_after(previous, node);
  node.inputs.resize(inputs.size());
  for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
    connect(node, slot, Access::raw(inputs[slot]));
  }
  log_change(*graph.model_data, {.kind = Change::Kind::node_added, .node = &node});
  return node;
}

ValueData& add_value(GraphData& graph, std::string name, NodeData* producer) {
  begin_edit(*graph.model_data);
  ValueData& value = new_value(graph, std::move(name));
  value.producer = producer;
  register_name(value);
  log_change(*graph.model_data, {.kind = Change::Kind::value_added, .value = &value});
  return value;
}

void set_input(NodeData& node, std::size_t slot, ValueData* value) {
  ModelData& model = *node.graph->model_data;
  begin_edit(model);
  while (slot >= node.inputs.size()) append(model, node.inputs, Slot{});
  ValueData* old = node.inputs[slot].value;
  if (old == value) return;
  log_change(model, {Change::Kind::input, static_cast<std::uint32_t>(slot), &node, old});
  connect(node, slot, value);
}

void set_inputs(NodeData& node, const std::vector<Value>& values) {
  const std::size_t old_size = node.inputs.size();
  for (std::size_t slot = 0; slot < std::max(old_size, values.size()); ++slot) {
    set_input(node, slot, slot < values.size() ? Access::raw(values[slot]) : nullptr);
  }
  if (values.size() >= old_size) return;
  node.inputs.resize(values.size());
  log_undo(*node.graph->model_data, [&node, old_size] { node.inputs.resize(old_size); });
}

void set_name(ValueData& value, std::string name) {
  begin_edit(*value.graph->model_data);
  change_name(value, name);
  log_undo(*value.graph->model_data,
           [&value, old = std::move(name)]() mutable { change_name(value, old); });
}

void set_order(GraphData& graph, const std::vector<NodeData*>& nodes) {
  begin_edit(*graph.model_data);
  std::vector<NodeData*> old;
  for (NodeData* node = graph.first; node; node = node->next) old.push_back(node);
  relink(graph, nodes);
  log_undo(*graph.model_data, [&graph, old = std::move(old)] { relink(graph, old); });
}

void erase_value(ValueData& value) {
  ModelData& model = *value.graph->model_data;
  begin_edit(model);
  forget_inner_name(value);
  value.erased = true;
  if (!log_change(model, {.kind = Change::Kind::value_erased, .value = &value})) release(value);
}

void erase_node(NodeData& node) {
  ModelData& model = *node.graph->model_data;
  begin_edit(model);
  for_each_subgraph(node, erase_graph);
  disconnect_all(node);
  for (ValueData* output : node.outputs) {
    if (output) erase_value(*output);
  }
  unlink_node(node);
  node.erased = true;
  if (!log_change(model, {.kind = Change::Kind::node_erased, .node = &node})) release(node);
}

void erase_graph(GraphData& graph) {
  disconnect_all(graph.results);
  while (graph.last) erase_node(*graph.last);
  for (ValueData* value : graph.names.values()) erase_value(*value);
  assign(*graph.model_data, graph.erased, true);
}

void roll_back(ModelData& model, std::size_t size) {
  while (model.journal.size() > size) {
    undo_change(model, model.journal.back());
    model.journal.pop_back();
  }
}

void forget_history(ModelData& model) {
  for (const Change& change : model.journal) {
    if (change.kind == Change::Kind::node_erased) release(*change.node);
    if (change.kind == Change::Kind::value_erased) release(*change.value);
  }
  model.journal.clear();
  model.undo_steps.clear();
}

}  // namespace onnx_surgeon::detail
