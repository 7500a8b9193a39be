#include "ir/edit.h"
#include "ir/storage.h"

namespace onnx_surgeon {

using namespace detail;

namespace {

ValueExtras extras_of(const ValueData& value) {
  return value.extras ? *value.extras : ValueExtras{};
}

void set_extras(ValueData& value, ValueExtras extras) {
  assign(*value.graph->model_data, value.extras, std::make_shared<ValueExtras>(std::move(extras)));
}

std::optional<Tensor> tensor_of_constant_node(const NodeData& node) {
  if (node.attributes.size() != 1 || node.outputs.size() != 1) return std::nullopt;
  const Attribute& attribute = node.attributes.front();
  if (!attribute.name().starts_with("value")) return std::nullopt;
  if (const auto* tensor = attribute.get_if<Tensor>()) return *tensor;
  if (const auto* ints = attribute.get_if<Ints>()) return Tensor::of(*ints);
  if (const auto* floats = attribute.get_if<std::vector<float>>()) return Tensor::of(*floats);
  if (const auto* one = attribute.get_if<std::int64_t>()) return Tensor::of({}, Ints{*one});
  if (const auto* one = attribute.get_if<float>()) return Tensor::of({}, std::vector{*one});
  if (const auto* one = attribute.get_if<std::string>()) return Tensor::of_strings({}, {*one});
  if (const auto* strings = attribute.get_if<std::vector<std::string>>()) {
    return Tensor::of_strings({static_cast<std::int64_t>(strings->size())}, *strings);
  }
  return std::nullopt;
}

/// The new nodes that `to` is computed from, and that could not exist before `from` did.
std::unordered_set<NodeData*> new_ancestors(const ValueData& to, const ValueData& from) {
  std::unordered_set<NodeData*> found;
  std::vector<const ValueData*> pending{&to};
  const auto add = [&](const auto& self, NodeData& node) -> void {
    if (!found.insert(&node).second) return;
    for (const Slot& input : node.inputs) {
      if (input.value) pending.push_back(input.value);
    }
    for_each_subgraph(node, [&](GraphData& inner) { self(self, inner.results); });
  };
  while (!pending.empty()) {
    const ValueData& value = *pending.back();
    pending.pop_back();
    if (value.id > from.id && value.producer && value.producer->is_new) add(add, *value.producer);
  }
  return found;
}

ValueData& take_over_output(ValueData& from, ValueData& to) {
  GraphData& graph = *from.graph;
  ValueData* carrier = &to;
  if (!can_take_output(from, to)) {
    const Builder build =
        from.producer ? Builder::after(handle(from.producer)) : Builder::at_end(graph);
    carrier = &data_of(Access::add_op(build, {"Identity", {handle(&to)}}));
  }
  if (!from.is_input) {
    std::string name = from.name;
    set_name(from, graph.unique_name(name));
    set_name(*carrier, std::move(name));
  }
  if (!carrier->type.is_known()) handle(carrier).set_type(from.type);
  if (from.extras) set_extras(*carrier, {.notes = from.extras->notes});
  return *carrier;
}

}  // namespace

bool detail::can_take_output(const ValueData& from, const ValueData& to) {
  return to.producer && to.graph == from.graph && to.output_uses == 0;
}

void detail::move_uses(ValueData& from, ValueData& to,
                       const std::unordered_set<NodeData*>& spared) {
  if (&from == &to) return;
  ValueData* carrier = from.output_uses > 0 ? &take_over_output(from, to) : &to;
  // Backwards, since removing a use moves the last one into its place.
  for (std::size_t at = from.uses.size(); at-- > 0;) {
    const UseData use = from.uses[at];
    if (!spared.empty() && spared.contains(use.node)) continue;
    set_input(*use.node, use.slot, use.node->is_graph_results() ? carrier : &to);
  }
}

void detail::require_visible(const GraphData& graph, const Value& value) {
  if (!value) return;
  const GraphData* home = data_of(value).graph;
  for (const GraphData* at = &graph; at; at = at->parent()) {
    if (at == home) return;
  }
  throw Error(ErrorCode::invalid_edit, home->model_data == graph.model_data
                                           ? "it is not visible from graph " + quote(graph.label)
                                           : "it belongs to another model")
      .at(value);
}

bool Value::is_erased() const { return data_ && data_->erased; }
std::size_t Value::id() const { return data_of(*this).id; }
const std::string& Value::name() const { return data_of(*this).name; }
Graph& Value::graph() const { return *data_of(*this).graph; }
const Type& Value::type() const { return data_of(*this).type; }
std::size_t Value::use_count() const { return data_of(*this).uses.size(); }
bool Value::is_input() const { return data_of(*this).is_input; }
bool Value::is_output() const { return data_of(*this).output_uses > 0; }
std::optional<Tensor> Value::initializer() const { return data_of(*this).tensor; }

void Value::rename(std::string name) const {
  ValueData& value = data_of(*this);
  if (name == value.name) return;
  if (name.empty() || !is_name_free(*value.graph, name)) {
    throw Error(ErrorCode::invalid_edit,
                name.empty() ? "a name cannot be empty" : "the name " + quote(name) + " is taken")
        .at(*this);
  }
  set_name(value, std::move(name));
}

void Value::set_type(Type type) const {
  ValueData& value = data_of(*this);
  assign(*value.graph->model_data, value.type, std::move(type));
  if (!value.extras || (!value.extras->as_output && !value.extras->as_value_info)) return;
  ValueExtras extras = *value.extras;
  for (auto* other : {&extras.as_output, &extras.as_value_info}) {
    if (*other) (*other)->type = value.type;
  }
  set_extras(value, std::move(extras));
}

std::optional<Node> Value::producer() const {
  NodeData* node = data_of(*this).producer;
  return node ? std::optional(handle(node)) : std::nullopt;
}

std::optional<Node> Value::producer_if(std::string_view op_type) const {
  NodeData* node = data_ ? data_of(*this).producer : nullptr;
  if (!node || !node->op->is(op_type)) return std::nullopt;
  return handle(node);
}

std::vector<Use> Value::uses() const {
  std::vector<Use> found;
  found.reserve(use_count());
  for (const UseData& use : data_->uses) {
    if (!use.node->is_graph_results()) found.push_back({handle(use.node), use.slot});
  }
  return found;
}

std::optional<Node> Value::sole_reader() const {
  const ValueData& value = data_of(*this);
  if (value.uses.size() != 1 || value.output_uses > 0) return std::nullopt;
  return handle(value.uses.front().node);
}

std::optional<Tensor> Value::constant() const {
  const ValueData& value = data_of(*this);
  if (value.is_input) return std::nullopt;
  if (value.tensor) return value.tensor;
  return producer_if("Constant") ? tensor_of_constant_node(*value.producer) : std::nullopt;
}

std::optional<SparseTensor> Value::sparse_initializer() const {
  const ValueData& value = data_of(*this);
  return value.extras ? value.extras->sparse : std::nullopt;
}

void Value::set_initializer(Tensor tensor) const {
  ValueData& value = data_of(*this);
  GraphData& graph = *value.graph;
  if (!value.is_weight() && (!value.is_input || &graph != graph.model_data->main)) {
    throw Error(ErrorCode::invalid_edit, "it is neither a weight nor an input of the model")
        .at(*this)
        .hint("add a constant, and call replace_uses_with");
  }
  if (!value.is_weight()) append(*graph.model_data, graph.weight_list, &value);
  if (value.is_sparse()) set_extras(value, {.notes = value.extras->notes});
  if (!value.is_input) set_type(tensor.type());
  if (value.tensor) tensor = with_notes_of(*value.tensor, tensor);
  assign(*graph.model_data, value.tensor, std::move(tensor));
}

void Value::replace_uses_with(Value other) const {
  ValueData& from = data_of(*this);
  ValueData& to = data_of(other);
  if (&from == &to) return;
  if (from.is_input && from.output_uses > 0 && from.graph == from.graph->model_data->main) {
    throw Error(ErrorCode::invalid_edit,
                "it is both an input and an output, and two values cannot keep one name")
        .at(*this)
        .hint("give the output a value of its own first, with an Identity");
  }
  const auto spared = new_ancestors(to, from);
  for (const UseData& use : from.uses) {
    if (!spared.contains(use.node)) require_visible(*use.node->graph, other);
  }
  move_uses(from, to, spared);
}

const Metadata& Value::metadata() const {
  static const Metadata none;
  const ValueData& value = data_of(*this);
  return value.extras ? value.extras->notes.metadata : none;
}

void Value::set_metadata(Metadata metadata) const {
  if (metadata == this->metadata()) return;
  ValueExtras extras = extras_of(*data_);
  extras.notes.metadata = std::move(metadata);
  set_extras(*data_, std::move(extras));
}

}  // namespace onnx_surgeon
