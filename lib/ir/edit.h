#pragma once

// The primitive edits. Each keeps both ends of every link right, and logs how to undo itself while
// a Transaction is open. They check nothing: their callers do.

#include "ir/data.h"

namespace onnx_surgeon::detail {

// Building without a log, for the loader and the edits below.
GraphData& new_graph(ModelData& model, NodeData* holder);
NodeData& new_node(GraphData& graph, const Operator& op);
ValueData& new_value(GraphData& graph, std::string name);
const Operator& intern(ModelData& model, std::string_view op_type, std::string_view domain,
                       std::string_view overload);
/// Returns false if the graph has a value of that name already.
bool register_name(ValueData& value);
void link_after(NodeData* previous, NodeData& node);
void connect(NodeData& node, std::size_t slot, ValueData* value);

/// Must precede any edit.
void begin_edit(ModelData& model);
void log_undo(ModelData& model, std::function<void()> undo);

template <class T, class U>
void assign(ModelData& model, T& field, U&& value) {
  begin_edit(model);
  T old = std::exchange(field, std::forward<U>(value));
  if (model.open_transactions > 0) {
    log_undo(model, [&field, old = std::move(old)]() mutable { field = std::move(old); });
  }
}

template <class T>
void append(ModelData& model, std::vector<T>& list, T item) {
  begin_edit(model);
  list.push_back(std::move(item));
  if (model.open_transactions > 0) log_undo(model, [&list] { list.pop_back(); });
}

NodeData& add_node(GraphData& graph, NodeData* previous, const Operator& op,
                   const std::vector<Value>& inputs);
/// `name` must be free.
ValueData& add_value(GraphData& graph, std::string name, NodeData* producer);
void set_input(NodeData& node, std::size_t slot, ValueData* value);
void set_inputs(NodeData& node, const std::vector<Value>& values);
void set_name(ValueData& value, std::string name);
void set_order(GraphData& graph, const std::vector<NodeData*>& nodes);
void erase_value(ValueData& value);
/// Erases its outputs, which must be unused, and its subgraphs too.
void erase_node(NodeData& node);
void erase_graph(GraphData& graph);

/// Moves the uses of `from`, other than those by `spared` nodes, to `to`. If `from` is a graph
/// output, `to` takes over its name, or else a new Identity of `to` does.
void move_uses(ValueData& from, ValueData& to, const std::unordered_set<NodeData*>& spared = {});
/// Whether `to` can become the graph output that `from` is without an Identity.
bool can_take_output(const ValueData& from, const ValueData& to);

/// Undoes the log back to its first `size` changes.
void roll_back(ModelData& model, std::size_t size);
/// Empties the log, and frees what only it kept alive.
void forget_history(ModelData& model);

/// Whether no value visible from `graph`, or in a graph inside it, has this name.
bool is_name_free(const GraphData& graph, std::string_view name);
std::string unique_node_name(GraphData& graph, std::string name);
/// Throws unless nodes of `graph` can read `value`, which may be null.
void require_visible(const GraphData& graph, const Value& value);
/// Imports `domain` at version 1 into whatever holds `graph`, unless it is imported already.
void require_import(GraphData& graph, std::string_view domain);
void require_plain_attribute(const Attribute& attribute);
/// Makes an empty graph for `node` to hold in an attribute.
GraphData& add_graph(NodeData& node);
/// Copies the inputs, weights, nodes, outputs and notes of `source` into the empty `target`.
void copy_graph(const GraphData& source, GraphData& target, ValueMap& values);

}  // namespace onnx_surgeon::detail
