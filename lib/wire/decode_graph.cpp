#include "wire/decode_graph.h"

#include "ir/edit.h"
#include "wire/fields.h"

namespace onnx_surgeon::detail {
namespace {

std::pair<std::string_view, Declaration> decode_value_info(std::string_view message) {
  namespace id = field::value_info;
  std::pair<std::string_view, Declaration> result;
  for (Fields f(message); f.next();) {
    if (f.number == id::name) {
      result.first = f.bytes();
    } else if (f.number == id::type) {
      result.second.type = decode_type(f.bytes());
    } else {
      read_note(f, id::doc_string, id::metadata, result.second.notes);
    }
  }
  return result;
}

template <class Change>
void change_extras(ValueData& value, const Change& change) {
  auto extras = std::make_shared<ValueExtras>(value.extras ? *value.extras : ValueExtras{});
  change(*extras);
  value.extras = std::move(extras);
}

void declare(ValueData& value, Declaration declaration) {
  value.type = std::move(declaration.type);
  if (declaration.notes == Notes{}) return;
  change_extras(value, [&](ValueExtras& extras) { extras.notes = std::move(declaration.notes); });
}

}  // namespace

void read_note(const Field& f, std::uint64_t doc_field, std::uint64_t metadata_field,
               Notes& notes) {
  if (f.number == doc_field) {
    notes.metadata.doc_string = f.bytes();
  } else if (f.number == metadata_field) {
    notes.metadata.properties.emplace_back(decode_entry(f.bytes()));
  } else {
    notes.extra += f.whole;
  }
}

ValueData& GraphDecoder::define(std::string_view name) {
  if (name.empty()) throw Error(ErrorCode::invalid_model, "an input or weight has no name");
  ValueData& value = new_value(graph_, std::string(name));
  if (!register_name(value)) {
    throw Error(ErrorCode::invalid_model, "value " + quote(name) + " is defined twice")
        .hint("each name must belong to one input, weight or node output");
  }
  if (graph_.holder && graph_.parent()->find_value(name)) {
    graph_.model_data->shadowing.push_back(&value);
  }
  return value;
}

ValueData& GraphDecoder::define_weight(std::string_view name) {
  return *graph_.weight_list.emplace_back(&define(name));
}

Graph* GraphDecoder::defer_subgraph(NodeData& node, std::string_view message) {
  reads_ahead_ = true;  // Its body may.
  return subgraphs_.emplace_back(&add_graph(node), message).first;
}

void GraphDecoder::read_node(std::string_view message) {
  namespace id = field::node;
  static const Operator not_read_yet;
  NodeData& node = new_node(graph_, not_read_yet);
  std::string_view op_type;
  std::string_view domain;
  std::string_view overload;
  Notes notes;
  input_names_.clear();
  attribute_messages_.clear();
  for (Fields f(message); f.next();) {
    switch (f.number) {
        // clang-format off
      case id::input: input_names_.push_back(f.bytes()); break;
      case id::output: node.outputs.push_back(f.bytes().empty() ? nullptr : &define(f.bytes())); break;
      case id::name: node.name = f.bytes(); break;
      case id::op_type: op_type = f.bytes(); break;
      case id::domain: domain = f.bytes(); break;
      case id::overload: overload = f.bytes(); break;
      case id::attribute: attribute_messages_.push_back(f.bytes()); break;
      default: read_note(f, id::doc_string, id::metadata, notes);
        // clang-format on
    }
  }
  if (op_type.empty()) {
    throw Error(ErrorCode::invalid_model, "node " + quote(node.name) + " has no operator type");
  }
  node.op = &intern(*graph_.model_data, op_type, domain, overload);
  if (notes != Notes{}) node.notes = std::make_shared<Notes>(std::move(notes));
  for (ValueData* output : node.outputs) {
    if (output) output->producer = &node;
  }
  link_after(graph_.last, node);

  node.inputs.resize(input_names_.size());
  for (std::size_t slot = 0; slot < input_names_.size(); ++slot) {
    if (input_names_[slot].empty()) continue;
    ValueData* value = graph_.names.find(input_names_[slot]);
    if (value && value->producer != &node) {
      connect(node, slot, value);
    } else {
      unresolved_.push_back({&node, slot, input_names_[slot]});
    }
  }
  try {
    const auto make_graph = [&](std::string_view bytes) { return defer_subgraph(node, bytes); };
    node.attributes.reserve(attribute_messages_.size());
    for (const std::string_view attribute : attribute_messages_) {
      node.attributes.push_back(decode_attribute(source_, attribute, make_graph));
    }
  } catch (Error& error) {
    error.at(handle(&node));
    throw;
  }
}

void GraphDecoder::add_input(std::string_view name) {
  ValueData* value = graph_.names.find(name);
  if (!value || !value->is_weight() || value->is_input || value->listed) value = &define(name);
  value->listed = value->is_weight() && graph_.model_data->ir_version < 4;
  value->is_input = !value->listed;
  graph_.input_list.push_back(value);
}

void GraphDecoder::add_output(std::string_view name) {
  graph_.results.inputs.emplace_back();
  unresolved_.push_back({&graph_.results, graph_.results.inputs.size() - 1, name});
}

void GraphDecoder::read_input(std::string_view message) {
  auto [name, declaration] = decode_value_info(message);
  add_input(name);
  declare(*graph_.input_list.back(), std::move(declaration));
}

void GraphDecoder::read_output(std::string_view message) {
  auto [name, declaration] = decode_value_info(message);
  graph_.results.inputs.emplace_back();
  resolve({&graph_.results, graph_.results.inputs.size() - 1, name});
  ValueData& value = *graph_.results.inputs.back().value;
  if (value.graph == &graph_ && !value.is_input && !value.listed) {
    declare(value, std::move(declaration));
  } else {
    change_extras(value, [&](ValueExtras& extras) { extras.as_output = std::move(declaration); });
  }
}

void GraphDecoder::read_value_info(const Field& f) {
  auto [name, declaration] = decode_value_info(f.bytes());
  ValueData* value = graph_.names.find(name);
  if (!value) {
    graph_.stray += f.whole;
    return;
  }
  value->has_value_info = true;
  if (!graph_.function_data && (value->is_input || value->listed || value->output_uses > 0)) {
    change_extras(*value,
                  [&](ValueExtras& extras) { extras.as_value_info = std::move(declaration); });
  } else {
    declare(*value, std::move(declaration));
  }
}

void GraphDecoder::read_quantization(const Field& annotation) {
  QuantizationNote note;
  bool whole = true;
  for (Fields f(annotation.bytes()); f.next();) {
    if (f.number == field::pair::first) note.value = Access::raw(graph_.find_value(f.bytes()));
    if (f.number != field::pair::second) continue;
    const auto [key, name] = decode_entry(f.bytes());
    ValueData* parameter = Access::raw(graph_.find_value(name));
    whole = whole && parameter;
    if (parameter) parameter->pinned = true;
    note.parameters.emplace_back(key, parameter);
  }
  if (whole && note.value) {
    graph_.quantization.push_back(std::move(note));
  } else {
    graph_.stray += annotation.whole;
  }
}

void GraphDecoder::resolve(const Reference& reference) {
  ValueData* value = Access::raw(graph_.find_value(reference.name));
  if (!value) {
    const bool is_output = reference.node->is_graph_results();
    throw Error(ErrorCode::invalid_model,
                (is_output ? "graph " + quote(graph_.label) + " returns "
                           : describe(handle(reference.node)) + " reads ") +
                    quote(reference.name) + ", which is undefined")
        .hint("no input, weight or node output has that name");
  }
  if (value->producer && !reference.node->is_graph_results()) reads_ahead_ = true;
  connect(*reference.node, reference.slot, value);
}

// Stepping over a weight still maps the pages around its edges, which would add up.
void GraphDecoder::evict_up_to(const char* position) {
  constexpr std::ptrdiff_t interval = std::ptrdiff_t{8} << 20U;
  if (!evicted_) evicted_ = position;
  if (position - evicted_ < interval) return;
  source_.storage->evict(static_cast<std::size_t>(evicted_ - source_.bytes.data()),
                         static_cast<std::size_t>(position - evicted_));
  evicted_ = position;
}

void GraphDecoder::read_graph(std::string_view message) {
  namespace id = field::graph;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<Field> annotations;
  std::string_view name;
  for (Fields f(message); f.next(); evict_up_to(f.whole.data() + f.whole.size())) {
    evict_up_to(f.whole.data());
    if (f.number == id::node) {
      read_node(f.bytes());
    } else if (f.number == id::initializer) {
      Tensor tensor = decode_tensor(source_, f.bytes(), &name);
      ValueData& value = define_weight(name);
      value.type = tensor.type();
      value.tensor = std::move(tensor);
    } else if (f.number == id::sparse_initializer) {
      SparseTensor sparse = decode_sparse_tensor(source_, f.bytes(), &name);
      ValueData& value = define_weight(name);
      value.type = {sparse.values.dtype(), Shape(sparse.dims.begin(), sparse.dims.end())};
      value.extras = std::make_shared<ValueExtras>(ValueExtras{.sparse = std::move(sparse)});
    } else if (f.number == id::input || f.number == id::output) {
      (f.number == id::input ? inputs : outputs).push_back(f.bytes());
    } else if (f.number == id::value_info || f.number == id::quantization) {
      (f.number == id::value_info ? value_infos_ : annotations).push_back(f);
    } else if (f.number == id::name) {
      graph_.label = f.bytes();
    } else {
      read_note(f, id::doc_string, id::metadata, graph_.notes);
    }
  }
  for (const std::string_view input : inputs) read_input(input);
  for (const std::string_view output : outputs) read_output(output);
  for (const Field& annotation : annotations) read_quantization(annotation);
  finish();
}

void GraphDecoder::finish() {
  for (const Reference& reference : unresolved_) resolve(reference);
  for (const Field& value_info : value_infos_) read_value_info(value_info);
  for (const auto& [graph, message] : subgraphs_) {
    evict_up_to(message.data());
    GraphDecoder(source_, *graph).read_graph(message);
  }
  if (reads_ahead_) sorted_order(graph_);
}

}  // namespace onnx_surgeon::detail
