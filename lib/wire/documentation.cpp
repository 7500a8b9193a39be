#include "onnx_surgeon/documentation.h"

#include "ir/edit.h"
#include "ir/storage.h"
#include "wire/decode.h"
#include "wire/fields.h"
#include "wire/wire.h"

namespace onnx_surgeon {
namespace detail {
namespace {

/// Each `strip` works on a copy, which is stored only if something went from it.
class DocumentationRemover {
 public:
  DocumentationRemover(ModelData& model, const std::function<bool(const std::string&)>& keeps)
      : model_(model), keeps_(keeps) {}

  RemovedDocumentation run() {
    edit(model_.notes.metadata.doc_string);
    for (const Function* function : model_.owner->functions()) edit(data_of(*function).defaults);
    for (const Graph* graph : model_.owner->graphs()) visit(data_of(*graph));
    return removed_;
  }

 private:
  std::size_t count() const { return removed_.doc_strings + removed_.properties; }

  template <class T>
  bool shrinks(T& copy) {
    const std::size_t before = count();
    strip(copy);
    return count() != before;
  }

  template <class T>
  void edit(T& field) {
    T copy = field;
    if (shrinks(copy)) assign(model_, field, std::move(copy));
  }

  bool drops_doc_string(std::string_view text) {
    if (text.empty()) return false;
    ++removed_.doc_strings;
    removed_.bytes += text.size();
    return true;
  }

  bool drops_property(const std::string& key, std::string_view value) {
    if (keeps_(key)) return false;
    ++removed_.properties;
    removed_.bytes += key.size() + value.size();
    return true;
  }

  /// The encoded fields that are no documentation. No field has the number 0.
  std::string undocumented(std::string_view fields, unsigned doc_field, unsigned metadata_field) {
    std::string kept;
    for (Fields f(fields); f.next();) {
      if (f.number == doc_field && drops_doc_string(f.bytes())) continue;
      if (f.number == metadata_field) {
        const auto [key, value] = decode_entry(f.bytes());
        if (drops_property(std::string(key), value)) continue;
      }
      kept += f.whole;
    }
    return kept;
  }

  void strip(std::string& doc_string) {
    if (drops_doc_string(doc_string)) doc_string.clear();
  }

  void strip(Metadata& metadata) {
    strip(metadata.doc_string);
    std::erase_if(metadata.properties,
                  [&](const auto& entry) { return drops_property(entry.first, entry.second); });
  }

  void strip(Tensor& tensor) {
    const std::string& extra = data_of(tensor).extra;
    std::string kept = undocumented(extra, field::tensor::doc_string, field::tensor::metadata);
    if (kept == extra) return;
    auto copy = std::make_shared<TensorData>(data_of(tensor));
    copy->extra = std::move(kept);
    tensor = Access::handle(std::move(copy));
  }

  void strip(SparseTensor& sparse) {
    strip(sparse.values);
    strip(sparse.indices);
  }

  template <class T>
  void strip(std::vector<T>& items) {
    for (T& item : items) strip(item);
  }

  template <class T>
  void strip_content(Attribute& attribute) {
    const T* content = attribute.get_if<T>();
    if (!content) return;
    T copy = *content;
    if (shrinks(copy)) attribute = Attribute(attribute.name(), Attribute::Content(std::move(copy)));
  }

  void strip(Attribute& attribute) {
    std::string kept =
        undocumented(Access::data(attribute)->extra, field::attribute::doc_string, 0);
    strip_content<Tensor>(attribute);
    strip_content<SparseTensor>(attribute);
    strip_content<std::vector<Tensor>>(attribute);
    strip_content<std::vector<SparseTensor>>(attribute);
    if (kept != Access::data(attribute)->extra) Access::set_extra(attribute, std::move(kept));
  }

  void strip(ValueExtras& extras) {
    strip(extras.notes.metadata);
    if (extras.sparse) strip(*extras.sparse);
    if (extras.as_output) strip(extras.as_output->notes.metadata);
    if (extras.as_value_info) strip(extras.as_value_info->notes.metadata);
  }

  void visit(ValueData* value) {
    if (!value || value->erased) return;
    if (value->tensor) edit(*value->tensor);
    if (!value->extras) return;
    ValueExtras extras = *value->extras;
    if (!shrinks(extras)) return;
    // A value that has extras is declared in the file, even if they are empty.
    const bool is_empty =
        extras.notes == Notes{} && !extras.sparse && !extras.as_output && !extras.as_value_info;
    assign(model_, value->extras,
           is_empty ? nullptr : std::make_shared<const ValueExtras>(std::move(extras)));
  }

  void visit(GraphData& graph) {
    edit(graph.notes.metadata);
    // Declarations of values that do not exist may have their own.
    if (!graph.stray.empty()) assign(model_, graph.stray, "");
    for (ValueData* value : graph.input_list) visit(value);
    for (ValueData* value : graph.weight_list) visit(value);
    for (NodeData* node = graph.first; node; node = node->next) {
      Metadata metadata = handle(node).metadata();
      if (shrinks(metadata)) handle(node).set_metadata(std::move(metadata));
      edit(node->attributes);
      for (ValueData* value : node->outputs) visit(value);
    }
  }

  ModelData& model_;
  const std::function<bool(const std::string&)>& keeps_;
  RemovedDocumentation removed_;
};

}  // namespace
}  // namespace detail

RemovedDocumentation remove_documentation(Model& model,
                                          const std::function<bool(const std::string&)>& keeps) {
  Transaction transaction(model);
  const auto removed = detail::DocumentationRemover(detail::data_of(model), keeps).run();
  transaction.commit();
  return removed;
}

}  // namespace onnx_surgeon
