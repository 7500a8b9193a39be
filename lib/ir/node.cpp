#include <algorithm>

#include "ir/edit.h"
#include "onnx_surgeon/limits.h"

namespace onnx_surgeon {

using namespace detail;

namespace {

ModelData& model_of(const NodeData& node) { return *node.graph->model_data; }

template <class T>
const T* typed_attribute(const Node& node, std::string_view name) {
  const Attribute* attribute = node.attribute(name);
  try {
    return attribute ? &attribute->as<T>() : nullptr;
  } catch (Error& error) {
    error.at(node);
    throw;
  }
}

void collect_captures(const GraphData& graph, int outer_depth, std::vector<Value>& found,
                      std::unordered_set<const ValueData*>& seen) {
  const auto look_at = [&](const NodeData& node) {
    for (const Slot& input : node.inputs) {
      if (input.value && input.value->graph->depth <= outer_depth &&
          seen.insert(input.value).second) {
        found.push_back(handle(input.value));
      }
    }
    for_each_subgraph(
        node, [&](const GraphData& inner) { collect_captures(inner, outer_depth, found, seen); });
  };
  for (const NodeData* node = graph.first; node; node = node->next) look_at(*node);
  look_at(graph.results);
}

void require_unused(const ValueData* output, const Node& node) {
  if (!output || output->uses.empty()) return;
  NodeData* reader = output->uses.front().node;
  throw Error(ErrorCode::invalid_edit,
              quote(output->name) + (reader->is_graph_results()
                                         ? " is still a graph output"
                                         : " is still read by " + describe(handle(reader))))
      .at(node)
      .hint("call replace_uses_with first");
}

void erase_graphs_of(const Attribute& attribute) {
  NodeData holder;
  holder.attributes = {attribute};
  for_each_subgraph(holder, erase_graph);
}

}  // namespace

void detail::require_plain_attribute(const Attribute& attribute) {
  if (attribute.get_if<Graph*>() || attribute.get_if<std::vector<Graph*>>()) {
    throw Error(ErrorCode::invalid_edit,
                "attribute " + quote(attribute.name()) + " is a graph, which belongs to its node")
        .hint("use Node::add_subgraph, or Builder::copy");
  }
}

GraphData& detail::add_graph(NodeData& node) {
  if (node.graph->depth >= limits::nesting) {
    throw Error(ErrorCode::limit_exceeded,
                "graphs nest more than " + std::to_string(limits::nesting) + " deep");
  }
  GraphData& graph = new_graph(model_of(node), &node);
  log_undo(model_of(node), [&graph] { graph.erased = true; });
  return graph;
}

bool Node::is_erased() const { return data_ && data_->erased; }
std::size_t Node::id() const { return data_of(*this).id; }
const std::string& Node::name() const { return data_of(*this).name; }
const std::string& Node::op_type() const { return data_of(*this).op->op_type; }
const std::string& Node::domain() const { return data_of(*this).op->domain; }
const std::string& Node::overload() const { return data_of(*this).op->overload; }
bool Node::is_standard() const { return data_of(*this).op->standard; }
bool Node::is(std::string_view type) const { return data_of(*this).op->is(type); }
bool Node::is(std::initializer_list<std::string_view> op_types) const {
  const Operator& op = *data_of(*this).op;
  return std::ranges::any_of(op_types, [&](std::string_view type) { return op.is(type); });
}
std::string Node::qualified_type() const {
  return is_standard() ? op_type() : domain() + "::" + op_type();
}
int Node::opset() const { return graph().opset(domain()); }
Graph& Node::graph() const { return *data_of(*this).graph; }
std::size_t Node::input_count() const { return data_of(*this).inputs.size(); }
std::size_t Node::output_count() const { return data_of(*this).outputs.size(); }
const Attributes& Node::attributes() const { return data_of(*this).attributes; }

void Node::rename(std::string name) const {
  NodeData& node = data_of(*this);
  if (name == node.name) return;
  assign(model_of(node), node.name, unique_node_name(*node.graph, std::move(name)));
}

void Node::set_operator(std::string op_type, std::string domain) const {
  NodeData& node = data_of(*this);
  require_import(*node.graph, domain);
  assign(model_of(node), node.op, &intern(model_of(node), op_type, domain, ""));
}

bool Node::precedes(const Node& other) const {
  if (&graph() != &other.graph()) {
    throw Error(ErrorCode::invalid_edit, describe(other) + " is in another graph").at(*this);
  }
  return data_->order < other.data_->order;
}

Value Node::input(std::size_t index) const {
  return index < input_count() ? handle(data_->inputs[index].value) : Value();
}

std::vector<Value> Node::inputs() const {
  std::vector<Value> values;
  values.reserve(input_count());
  for (const Slot& slot : data_->inputs) values.push_back(handle(slot.value));
  return values;
}

void Node::set_input(std::size_t index, Value value) const {
  require_visible(*data_of(*this).graph, value);
  detail::set_input(*data_, index, Access::raw(value));
}

void Node::set_inputs(const std::vector<Value>& values) const {
  NodeData& node = data_of(*this);
  for (const Value& value : values) require_visible(*node.graph, value);
  detail::set_inputs(node, values);
}

std::vector<Value> Node::captures() const {
  std::vector<Value> found;
  std::unordered_set<const ValueData*> seen;
  for_each_subgraph(data_of(*this), [&](const GraphData& inner) {
    collect_captures(inner, data_->graph->depth, found, seen);
  });
  return found;
}

Value Node::output(std::size_t index) const {
  return index < output_count() ? handle(data_->outputs[index]) : Value();
}

std::vector<Value> Node::outputs() const {
  std::vector<Value> values;
  values.reserve(output_count());
  for (ValueData* value : data_->outputs) values.push_back(handle(value));
  return values;
}

void Node::omit_output(std::size_t index) const {
  ValueData* value = Access::raw(output(index));
  if (!value) return;
  require_unused(value, *this);
  auto remaining = data_->outputs;
  remaining[index] = nullptr;
  while (!remaining.empty() && !remaining.back()) remaining.pop_back();
  assign(model_of(*data_), data_->outputs, std::move(remaining));
  erase_value(*value);
}

const Attribute* Node::attribute(std::string_view name) const {
  for (const Attribute& each : attributes()) {
    if (each.name() == name) return &each;
  }
  return nullptr;
}

std::int64_t Node::int_attribute(std::string_view name, std::int64_t fallback) const {
  const auto* found = typed_attribute<std::int64_t>(*this, name);
  return found ? *found : fallback;
}

float Node::float_attribute(std::string_view name, float fallback) const {
  const auto* found = typed_attribute<float>(*this, name);
  return found ? *found : fallback;
}

std::string Node::string_attribute(std::string_view name, std::string_view fallback) const {
  const auto* found = typed_attribute<std::string>(*this, name);
  return found ? *found : std::string(fallback);
}

std::optional<Ints> Node::ints_attribute(std::string_view name) const {
  const auto* found = typed_attribute<Ints>(*this, name);
  return found ? std::optional(*found) : std::nullopt;
}

void Node::set_attribute(Attribute attribute) const {
  require_plain_attribute(attribute);
  Attributes changed = attributes();
  const auto old = std::ranges::find(changed, attribute.name(), &Attribute::name);
  if (old == changed.end()) {
    changed.push_back(std::move(attribute));
  } else {
    erase_graphs_of(*old);
    const std::string& extra = Access::data(*old)->extra;
    if (!extra.empty() && !old->get_if<std::monostate>()) Access::set_extra(attribute, extra);
    *old = std::move(attribute);
  }
  assign(model_of(*data_), data_->attributes, std::move(changed));
}

void Node::remove_attribute(std::string_view name) const {
  Attributes changed = attributes();
  const auto old = std::ranges::find(changed, name, &Attribute::name);
  if (old == changed.end()) return;
  erase_graphs_of(*old);
  changed.erase(old);
  assign(model_of(*data_), data_->attributes, std::move(changed));
}

bool Node::has_attribute_references() const {
  return std::ranges::any_of(attributes(), [](const Attribute& each) {
    return each.get_if<AttributeReference>() != nullptr;
  });
}

std::vector<Graph*> Node::subgraphs() const {
  std::vector<Graph*> found;
  for_each_subgraph(data_of(*this), [&](GraphData& graph) { found.push_back(&graph); });
  return found;
}

Graph& Node::subgraph(std::string_view name) const {
  if (const auto* found = typed_attribute<Graph*>(*this, name)) return **found;
  throw Error(ErrorCode::not_found, "it has no subgraph " + quote(name)).at(*this);
}

Graph& Node::add_subgraph(std::string name) const {
  if (attribute(name)) {
    throw Error(ErrorCode::invalid_edit, "it has an attribute " + quote(name) + " already")
        .at(*this);
  }
  begin_edit(model_of(*data_));
  GraphData& graph = add_graph(*data_);
  graph.label = name;
  append(model_of(*data_), data_->attributes,
         Attribute(std::move(name), Attribute::Content(static_cast<Graph*>(&graph))));
  return graph;
}

void Node::erase() const {
  for (const ValueData* value : data_of(*this).outputs) require_unused(value, *this);
  erase_node(*data_);
}

const Metadata& Node::metadata() const {
  static const Metadata none;
  return data_of(*this).notes ? data_->notes->metadata : none;
}

void Node::set_metadata(Metadata metadata) const {
  if (metadata == this->metadata()) return;
  Notes notes{std::move(metadata), data_->notes ? data_->notes->extra : ""};
  assign(model_of(*data_), data_->notes, std::make_shared<Notes>(std::move(notes)));
}

std::string describe(const Node& node) {
  const std::string op_type = printable(node.op_type());
  if (!node.name().empty()) return "node " + quote(node.name()) + " (" + op_type + ")";
  for (const Value& output : node.outputs()) {
    if (output) return "the " + op_type + " node that computes " + quote(output.name());
  }
  return "an unnamed " + op_type + " node";
}

}  // namespace onnx_surgeon
