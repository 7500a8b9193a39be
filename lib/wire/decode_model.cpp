#include <algorithm>
#include <cstring>
#include <limits>

#include "ir/edit.h"
#include "onnx_surgeon/limits.h"
#include "wire/decode_graph.h"
#include "wire/fields.h"

namespace onnx_surgeon::detail {
namespace {

class BufferStorage final : public Storage {
 public:
  explicit BufferStorage(std::string bytes) : bytes_(std::move(bytes)) {}
  void read(std::size_t offset, std::span<std::byte> out) const override {
    std::memcpy(out.data(), data() + offset, out.size());
  }
  const std::byte* data() const override {
    return reinterpret_cast<const std::byte*>(bytes_.data());
  }
  std::string_view view() const { return bytes_; }

 private:
  std::string bytes_;
};

int version_number(const Field& f) {
  if (f.integer() < 0 || f.integer() > std::numeric_limits<int>::max()) throw_malformed();
  return static_cast<int>(f.integer());
}

Opset decode_opset(std::string_view message) {
  Opset opset;
  for (Fields f(message); f.next();) {
    if (f.number == field::pair::first) opset.domain = f.bytes();
    if (f.number == field::pair::second) opset.version = version_number(f);
  }
  return opset;
}

Function& read_function(Source& source, std::string_view message, ModelData& model) {
  namespace id = field::function;
  FunctionData& function = *model.functions.emplace_back(std::make_unique<FunctionData>());
  function.graph = &new_graph(model, nullptr);
  function.graph->function_data = &function;
  auto& [domain, name, overload] = function.key;
  const auto refuse_graph = [](std::string_view) -> Graph* {
    throw Error(ErrorCode::unsupported, "a graph cannot be the default of a function's attribute");
  };
  GraphDecoder body(source, *function.graph);
  try {
    for (Fields f(message); f.next();) {
      switch (f.number) {
          // clang-format off
        case id::name: name = f.bytes(); break;
        case id::domain: domain = f.bytes(); break;
        case id::overload: overload = f.bytes(); break;
        case id::input: body.add_input(f.bytes()); break;
        case id::output: body.add_output(f.bytes()); break;
        case id::node: body.read_node(f.bytes()); break;
        case id::value_info: body.add_value_info(f); break;
        case id::opset_import: function.imports.push_back(decode_opset(f.bytes())); break;
        case id::attribute_name: function.names.emplace_back(f.bytes()); break;
          // clang-format on
        case id::attribute_default:
          function.defaults.push_back(decode_attribute(source, f.bytes(), refuse_graph));
          break;
        default:
          read_note(f, id::doc_string, id::metadata, function.graph->notes);
      }
    }
    body.finish();
    if (!model.functions_by_key.emplace(function.key, &function).second) {
      throw Error(ErrorCode::invalid_model, "it is defined twice");
    }
  } catch (Error& error) {
    error.at("function " + quote(name));
    throw;
  }
  return function;
}

}  // namespace

void throw_truncated() {
  throw Error(ErrorCode::invalid_model, "the file is truncated or damaged: it ends inside a field")
      .hint("copy or download it again");
}

void throw_malformed() {
  throw Error(ErrorCode::invalid_model, "this is not an ONNX model, or it is damaged");
}

Source source_of(std::string bytes, const std::filesystem::path& folder) {
  const auto storage = std::make_shared<BufferStorage>(std::move(bytes));
  return {storage, storage->view(), ExternalFiles(folder, {})};
}

Function& decode_function(Source& source, Model& model) {
  return read_function(source, source.bytes, data_of(model));
}

Model decode_model(Source& source) {
  namespace id = field::model;
  Model result;
  ModelData& model = data_of(result);
  model.ir_version = 0;
  model.imports.clear();
  model.main->label.clear();
  std::vector<std::string_view> graphs;
  std::vector<std::string_view> functions;
  for (Fields f(source.bytes); f.next();) {
    switch (f.number) {
        // clang-format off
      case id::ir_version: model.ir_version = version_number(f); break;
      case id::producer_name: model.provenance.producer_name = f.bytes(); break;
      case id::producer_version: model.provenance.producer_version = f.bytes(); break;
      case id::domain: model.provenance.domain = f.bytes(); break;
      case id::model_version: model.provenance.model_version = f.integer(); break;
      case id::graph: graphs.push_back(f.bytes()); break;
      case id::opset_import: model.imports.push_back(decode_opset(f.bytes())); break;
      case id::function: functions.push_back(f.bytes()); break;
        // clang-format on
      default:
        model.has_training_info |= f.number == id::training_info;
        read_note(f, id::doc_string, id::metadata, model.notes);
    }
  }
  if (model.ir_version == 0 || graphs.size() > 1) throw_malformed();
  // The imports follow the graph, so a file that is cut just after the graph lacks them.
  if (graphs.empty() || (model.imports.empty() && model.ir_version >= 3)) {
    throw Error(ErrorCode::invalid_model, std::string("the model has no ") +
                                              (graphs.empty() ? "graph" : "opset import") +
                                              ": the file may be truncated")
        .hint("copy or download it again");
  }
  GraphDecoder(source, *model.main).read_graph(graphs.front());
  for (const std::string_view function : functions) read_function(source, function, model);
  model.expands_too_far = expanded_size(result) > model.nodes.size() + limits::expanded_nodes;

  model.sources.push_back(source.storage);
  for (const auto& [location, file] : source.external.opened()) model.sources.push_back(file);
  model.came_external = !source.external.opened().empty();
  source.storage->evict(0, source.bytes.size());
  return result;
}

}  // namespace onnx_surgeon::detail
