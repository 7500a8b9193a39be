// Finding the newest feature of the file format that a model uses. Some are in the fields that the
// IR keeps as bytes.

#include "onnx_surgeon/ir_version.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "ir/edit.h"
#include "ir/storage.h"
#include "wire/wire.h"

namespace onnx_surgeon {
namespace detail {
namespace {

/// What this release cannot date needs whichever version the model has.
constexpr int undated = std::numeric_limits<int>::max();

/// A field of onnx.proto that the IR does not model, and the IR version that brought it.
struct KeptField {
  std::string_view message;
  std::uint64_t number;
  int since = 0;
  std::string_view description{};
};

constexpr auto kept_fields = std::to_array<KeptField>({
    {"model", 26, 11, "a configuration for several devices"},
    {"node", 10, 11, "a configuration for several devices"},
    {"tensor", 16, 10, "metadata on a tensor"},
    {"tensor", 3},      // segment
    {"tensor", 12},     // doc_string
    {"attribute", 13},  // doc_string
    {"type", 6},        // denotation
    {"dimension", 3},   // denotation
});

int first_ir_version_of(DataType dtype) {
  using enum DataType;
  // Element types are numbered in the order in which they came.
  constexpr auto last_of_version = std::to_array<std::pair<DataType, int>>({{complex128, 0},
                                                                            {bfloat16, 4},
                                                                            {float8e5m2fnuz, 9},
                                                                            {int4, 10},
                                                                            {float4e2m1, 11},
                                                                            {float8e8m0, 12},
                                                                            {int2, 13},
                                                                            {float6e3m2, 14}});
  for (const auto& [last, version] : last_of_version) {
    if (dtype >= undefined && dtype <= last) return version;
  }
  return undated;
}

class NewestFeature {
 public:
  NewestFeature(const Model& model, int least, bool counts_metadata)
      : version_(least), counts_metadata_(counts_metadata) {
    if (model.ir_version() > newest_known_ir_version) {
      need(undated, "what that version may mean, which this release does not know");
    }
    if (data_of(model).has_training_info) need(undated, "a training graph");
    visit_kept("model", data_of(model).notes.extra);
    for (const Function* function : model.functions()) visit(*function);
    for (const Graph* graph : model.graphs()) visit(data_of(*graph));
  }

  int version() const { return version_; }
  const std::string& description() const { return description_; }

 private:
  void need(int version, std::string_view description) {
    if (version <= version_) return;
    version_ = version;
    description_ = description;
  }

  /// An import that no node uses does not count: ONNX Runtime's tools add one for every domain.
  void visit_domain(const GraphData& graph, const std::string& domain) {
    if (!domain.empty() && !domain.starts_with("ai.onnx")) return;
    const int opset = graph.opset(domain);
    const int version = ir_version_for_opset(opset, domain).value_or(undated);
    if (version <= version_) return;
    need(version, fmt::format("opset {} of {}", opset, quote(domain.empty() ? "ai.onnx" : domain)));
  }

  void visit_kept(std::string_view message, std::string_view fields) {
    for (Fields f(fields); f.next();) {
      const auto known = std::ranges::find_if(kept_fields, [&](const KeptField& each) {
        return each.message == message && each.number == f.number;
      });
      if (known == kept_fields.end()) {
        need(undated, "a field that this release does not know");
      } else if (counts_metadata_ || !known->description.starts_with("metadata")) {
        need(known->since, known->description);
      }
    }
  }

  void visit(std::string_view message, const Notes& notes) {
    if (counts_metadata_ && !notes.metadata.properties.empty())
      need(10, fmt::format("metadata on a {}", message));
    visit_kept(message, notes.extra);
  }

  void visit(DataType dtype) {
    const int version = first_ir_version_of(dtype);
    if (version > version_) need(version, "element type " + to_string(dtype));
  }

  void visit(const Type& type) {
    visit(type.dtype());
    if (type.kind() == Type::Kind::optional) need(8, "an optional type");
    if (type.kind() == Type::Kind::sparse_tensor) need(8, "a sparse tensor type");
    if (type.kind() == Type::Kind::opaque) need(14, "an opaque type");
    for (std::size_t axis = 0; axis < type.rank().value_or(0); ++axis) {
      if (const auto& data = Access::data((*type.shape())[axis]))
        visit_kept("dimension", data->extra);
    }
    const auto& data = Access::data(type);
    if (!data) return;
    visit(data->element);
    visit_kept("type", data->extra);
    visit_kept("shape", data->shape_extra);
    if (type.kind() != Type::Kind::opaque) visit_kept("kind of type", data->kind_extra);
  }

  void visit(const Tensor& tensor) {
    visit(tensor.dtype());
    visit_kept("tensor", data_of(tensor).extra);
  }

  void visit(const SparseTensor& sparse) {
    need(6, "a sparse tensor");
    visit(sparse.values);
    visit(sparse.indices);
  }

  /// Visits the attribute's content if it is one `T` or a list of them. Returns whether it is.
  template <class T>
  bool visit_content(const Attribute& attribute) {
    const auto* one = attribute.get_if<T>();
    const auto* list = attribute.get_if<std::vector<T>>();
    if (!one && !list) return false;
    for (const T& each : one ? std::span(one, 1) : std::span(*list)) visit(each);
    return true;
  }

  void visit(const Attribute& attribute) {
    visit_content<Tensor>(attribute);
    visit_content<SparseTensor>(attribute);
    if (visit_content<Type>(attribute)) need(8, "an attribute that holds a type");
    visit_kept("attribute", Access::data(attribute)->extra);
  }

  void visit(const Function& function) {
    need(8, "a local function");
    if (!function.attribute_defaults().empty()) need(9, "a default for a function's attribute");
    if (!function.overload().empty()) need(10, "an overloaded function");
    for (const Attribute& attribute : function.attribute_defaults()) visit(attribute);
  }

  void visit(const ValueData* value) {
    if (!value || value->erased) return;
    // Before version 4, every weight is listed as an input, and none is a default.
    if (value->is_weight()) need(4, "a weight");
    if (value->tensor) visit(*value->tensor);
    if (value->graph->function_data && value->has_value_info) need(10, "a type inside a function");
    visit(value->type);
    if (!value->extras) return;
    visit("value", value->extras->notes);
    if (value->extras->sparse) visit(*value->extras->sparse);
    for (const auto* second : {&value->extras->as_output, &value->extras->as_value_info}) {
      if (!*second) continue;
      visit((*second)->type);
      visit("value", (*second)->notes);
    }
  }

  void visit(const GraphData& graph) {
    visit(graph.function_data ? "function" : "graph", graph.notes);
    if (!graph.quantization.empty()) need(5, "a quantization annotation");
    for (const ValueData* value : graph.input_list) visit(value);
    for (const ValueData* value : graph.weight_list) visit(value);
    for (const NodeData* node = graph.first; node; node = node->next) {
      visit_domain(graph, node->op->domain);
      if (!node->op->overload.empty()) need(10, "an overloaded function");
      if (node->notes) visit("node", *node->notes);
      for (const Attribute& attribute : node->attributes) visit(attribute);
      for (const ValueData* value : node->outputs) visit(value);
    }
  }

  int version_;
  bool counts_metadata_;
  std::string description_;
};

std::string lower_towards(Model& model, int wanted, bool counts_metadata) {
  if (model.ir_version() <= wanted) return {};
  const NewestFeature newest(model, wanted, counts_metadata);
  ModelData& data = data_of(model);
  if (newest.version() < data.ir_version) assign(data, data.ir_version, newest.version());
  return newest.description();
}

}  // namespace
}  // namespace detail

std::string lower_ir_version(Model& model) {
  const int wanted = ir_version_for_opset(model.opset()).value_or(model.ir_version());
  return detail::lower_towards(model, wanted, true);
}

std::string lower_ir_version(Model& model, int version) {
  return detail::lower_towards(model, version, false);
}

}  // namespace onnx_surgeon
