#include <algorithm>

#include "ir/storage.h"
#include "wire/encode.h"
#include "wire/fields.h"

namespace onnx_surgeon::detail {
namespace {

class ModelEncoder {
 public:
  ModelEncoder(const ModelData& model, const EncodeOptions& options)
      : model_(model), options_(options) {}

  Layout take() { return std::move(out_); }

  void write_model() {
    namespace id = field::model;
    out_.integer(id::ir_version, model_.ir_version);
    out_.text(id::producer_name, model_.provenance.producer_name);
    out_.text(id::producer_version, model_.provenance.producer_version);
    out_.text(id::domain, model_.provenance.domain);
    if (model_.provenance.model_version != 0) {
      out_.integer(id::model_version, model_.provenance.model_version);
    }
    write(id::graph, model_.main);
    write_opsets(id::opset_import, model_.imports);
    write_notes(model_.notes, id::doc_string, id::metadata);
    for (const auto& function : model_.functions) {
      if (!function->graph->erased) out_.message(id::function, [&] { write_function(*function); });
    }
  }

  void write_node(const NodeData& node) {
    namespace id = field::node;
    for (const Slot& input : node.inputs) out_.bytes(id::input, name_of(input.value));
    for (const ValueData* output : node.outputs) out_.bytes(id::output, name_of(output));
    out_.text(id::name, node.name);
    out_.bytes(id::op_type, node.op->op_type);
    for (const Attribute& attribute : node.attributes) write(id::attribute, attribute);
    out_.text(id::domain, node.op->domain);
    out_.text(id::overload, node.op->overload);
    if (node.notes) write_notes(*node.notes, id::doc_string, id::metadata);
  }

 private:
  static std::string_view name_of(const ValueData* value) {
    return value ? std::string_view(value->name) : std::string_view();
  }

  void write_entry(unsigned number, std::string_view key, std::string_view value) {
    out_.message(number, [&] {
      out_.bytes(field::pair::first, key);
      out_.bytes(field::pair::second, value);
    });
  }

  void write_notes(const Notes& notes, unsigned doc_field, unsigned metadata_field) {
    out_.text(doc_field, notes.metadata.doc_string);
    for (const auto& [key, value] : notes.metadata.properties)
      write_entry(metadata_field, key, value);
    out_.raw(notes.extra);
  }

  void write_opsets(unsigned number, const std::vector<Opset>& imports) {
    for (const Opset& opset : imports) {
      out_.message(number, [&] {
        out_.bytes(field::pair::first, opset.domain);
        out_.integer(field::pair::second, opset.version);
      });
    }
  }

  void write_dense(unsigned number, const Tensor& tensor, std::string_view name) {
    const bool may_move = options_.place && tensor.dtype() != DataType::string;
    const auto external = may_move ? options_.place(tensor) : std::nullopt;
    out_.message(number, [&] { write_tensor(out_, tensor, name, external); });
  }

  // ONNX's own loader does not look for the external data of sparse tensors, so they stay inside.
  void write_sparse(unsigned number, const SparseTensor& sparse, std::string_view name) {
    out_.message(number, [&] {
      out_.message(field::sparse::values, [&] { write_tensor(out_, sparse.values, name, {}); });
      out_.message(field::sparse::indices,
                   [&] { write_tensor(out_, sparse.indices, data_of(sparse.indices).name, {}); });
      for (const std::int64_t dim : sparse.dims) out_.integer(field::sparse::dims, dim);
    });
  }

  void write(unsigned /*number*/, std::monostate) {}
  void write(unsigned number, float value) { out_.real(number, value); }
  void write(unsigned number, std::int64_t value) { out_.integer(number, value); }
  void write(unsigned number, const std::string& value) { out_.bytes(number, value); }
  void write(unsigned number, const Tensor& value) {
    write_dense(number, value, data_of(value).name);
  }
  void write(unsigned number, const SparseTensor& value) {
    write_sparse(number, value, data_of(value.values).name);
  }
  void write(unsigned number, const Type& value) {
    out_.message(number, [&] { write_type(out_, value); });
  }
  void write(unsigned number, const Graph* graph) {
    out_.message(number, [&] { write_graph(data_of(*graph)); });
  }
  void write(unsigned /*number*/, const AttributeReference& reference) {
    out_.bytes(field::attribute::reference, reference.name);
  }
  template <class T>
  void write(unsigned number, const std::vector<T>& values) {
    for (const T& value : values) write(number, value);
  }

  void write(unsigned number, const Attribute& attribute) {
    namespace id = field::attribute;
    // The AttributeType of each alternative of Attribute::Content.
    static constexpr std::array<std::size_t, 16> types{0, 1, 2, 3, 4,  5,  11, 13,
                                                       6, 7, 8, 9, 10, 12, 14, 0};
    const std::size_t type = types.at(attribute.content().index());
    out_.message(number, [&] {
      out_.bytes(id::name, attribute.name());
      std::visit([&](const auto& content) { write(id::by_type.at(type), content); },
                 attribute.content());
      const auto* reference = attribute.get_if<AttributeReference>();
      const auto stated = reference ? reference->type : static_cast<std::int64_t>(type);
      if (stated != 0) out_.integer(id::type, stated);
      out_.raw(Access::data(attribute)->extra);
    });
  }

  void write_declaration(unsigned number, const ValueData& value, const Type& type,
                         const Notes* notes) {
    namespace id = field::value_info;
    out_.message(number, [&] {
      out_.bytes(id::name, value.name);
      if (type.is_known() || Access::data(type)) write(id::type, type);
      if (notes) write_notes(*notes, id::doc_string, id::metadata);
    });
  }

  void write_declaration(unsigned number, const ValueData& value) {
    write_declaration(number, value, value.type, value.extras ? &value.extras->notes : nullptr);
  }

  void write_output(const GraphData& graph, ValueData& value) {
    const auto* extras = value.extras.get();
    if (extras && extras->as_output) {
      write_declaration(field::graph::output, value, extras->as_output->type,
                        &extras->as_output->notes);
    } else if (!value.type.is_known() && model_.edited && &graph == model_.main &&
               options_.output_type) {
      write_declaration(field::graph::output, value, options_.output_type(handle(&value)),
                        extras ? &extras->notes : nullptr);
    } else {
      write_declaration(field::graph::output, value);
    }
  }

  void write_value_info(unsigned number, const ValueData& value) {
    const GraphData& graph = *value.graph;
    if (graph.function_data) {
      const bool may_declare = value.has_value_info || model_.ir_version >= 10;
      if (may_declare && (value.type.is_known() || value.extras)) write_declaration(number, value);
    } else if (value.is_input || value.output_uses > 0 || (value.listed && model_.ir_version < 4)) {
      const auto* second = value.extras ? &value.extras->as_value_info : nullptr;
      if (second && *second) write_declaration(number, value, (*second)->type, &(*second)->notes);
    } else if (value.is_weight() ? value.has_value_info : value.type.is_known() || value.extras) {
      write_declaration(number, value);
    }
  }

  std::vector<NodeData*> order_of(const GraphData& graph) const {
    if (model_.edited || model_.processed) return sorted_order(graph);
    std::vector<NodeData*> nodes;
    nodes.reserve(graph.size);
    for (NodeData* node = graph.first; node; node = node->next) nodes.push_back(node);
    return nodes;
  }

  void write_value_infos(unsigned number, const GraphData& graph,
                         const std::vector<NodeData*>& nodes) {
    for (const ValueData* value : graph.input_list) {
      if (!value->erased && !value->is_weight()) write_value_info(number, *value);
    }
    for (const ValueData* value : graph.weight_list) {
      if (!value->erased) write_value_info(number, *value);
    }
    for (const NodeData* node : nodes) {
      for (const ValueData* value : node->outputs) {
        if (value) write_value_info(number, *value);
      }
    }
    if (!model_.edited) out_.raw(graph.stray);
  }

  void write_inputs(const GraphData& graph) {
    const bool lists_weights = model_.ir_version < 4;
    // In a subgraph, inputs go by position, so weights come after all of them.
    const auto stays_in_place = [&](const ValueData& value) {
      return value.is_input || (lists_weights && value.listed && !graph.holder);
    };
    for (const ValueData* value : graph.input_list) {
      if (!value->erased && stays_in_place(*value)) write_declaration(field::graph::input, *value);
    }
    if (!lists_weights) return;
    for (const ValueData* value : graph.weight_list) {
      if (!value->erased && !stays_in_place(*value)) write_declaration(field::graph::input, *value);
    }
  }

  void write_quantization(const QuantizationNote& note) {
    const auto is_gone = [](const auto& parameter) { return parameter.second->erased; };
    if (note.value->erased || std::ranges::any_of(note.parameters, is_gone)) return;
    out_.message(field::graph::quantization, [&] {
      out_.bytes(field::pair::first, note.value->name);
      for (const auto& [key, value] : note.parameters) {
        write_entry(field::pair::second, key, value->name);
      }
    });
  }

  void write_graph(const GraphData& graph) {
    namespace id = field::graph;
    const auto nodes = order_of(graph);
    for (const NodeData* node : nodes) out_.message(id::node, [&] { write_node(*node); });
    out_.text(id::name, graph.label);
    for (const ValueData* value : graph.weight_list) {
      if (value->erased) continue;
      if (value->tensor) write_dense(id::initializer, *value->tensor, value->name);
      if (value->is_sparse())
        write_sparse(id::sparse_initializer, *value->extras->sparse, value->name);
    }
    write_inputs(graph);
    for (const Slot& output : graph.results.inputs) write_output(graph, *output.value);
    write_value_infos(id::value_info, graph, nodes);
    for (const QuantizationNote& note : graph.quantization) write_quantization(note);
    write_notes(graph.notes, id::doc_string, id::metadata);
  }

  void write_function(const FunctionData& function) {
    namespace id = field::function;
    const GraphData& body = *function.graph;
    const auto nodes = order_of(body);
    out_.text(id::name, function.name());
    for (const Value& input : body.inputs()) out_.bytes(id::input, input.name());
    for (const Value& output : body.outputs()) out_.bytes(id::output, output.name());
    write(id::attribute_name, function.names);
    for (const NodeData* node : nodes) out_.message(id::node, [&] { write_node(*node); });
    write_opsets(id::opset_import, function.imports);
    out_.bytes(id::domain, function.domain());
    write(id::attribute_default, function.defaults);
    write_value_infos(id::value_info, body, nodes);
    out_.text(id::overload, function.overload());
    write_notes(body.notes, id::doc_string, id::metadata);
  }

  const ModelData& model_;
  const EncodeOptions& options_;
  Layout out_;
};

/// Shape inference reads lists of sizes, which may be long, and the odd float.
std::optional<ExternalReference> skeleton_place(const Tensor& tensor) {
  const bool may_be_sizes = is_integer(tensor.dtype()) && bit_width(tensor.dtype()) >= 32;
  const std::size_t longest = may_be_sizes && tensor.rank() == 1 ? 1U << 20U : 1U << 10U;
  if (tensor.byte_size() <= longest) return std::nullopt;
  return ExternalReference{.location = "#weights"};
}

}  // namespace

Layout encode_model(const Model& model, const EncodeOptions& options) {
  ModelEncoder encoder(data_of(model), options);
  encoder.write_model();
  return encoder.take();
}

std::string encode_skeleton(const Model& model, std::function<Type(Value)> output_type) {
  return encode_model(model, {skeleton_place, std::move(output_type)}).to_string();
}

std::string encode_node(const Node& node) {
  const EncodeOptions options{.place = skeleton_place};
  ModelEncoder encoder(*data_of(node).graph->model_data, options);
  encoder.write_node(data_of(node));
  return encoder.take().to_string();
}

}  // namespace onnx_surgeon::detail
