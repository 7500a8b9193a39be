#include "runtime/parts.h"

#include <algorithm>
#include <span>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/passes/inline.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon::runtime {
namespace {

constexpr std::size_t most_nodes_in_one_piece = 10'000;
constexpr std::size_t nodes_in_a_part = 2'500;

class Splitter {
 public:
  explicit Splitter(const Model& model)
      : model_(&model), facts_(model), nodes_(model.graph().sorted_nodes()) {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      for (const Value& value : values_read_by(nodes_[index])) last_reader_[value] = index;
    }
  }

  std::vector<Model> split() const {
    std::vector<Model> parts;
    std::size_t first = 0;
    // A value can pass from one part to another only if its type can be declared.
    std::size_t bound_until = 0;
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      for (const Value& output : nodes_[index].outputs()) {
        if (output && !type_at_cut(output).is_known()) {
          bound_until = std::max(bound_until, last_reader(output));
        }
      }
      const std::size_t end = index + 1;
      if (end < nodes_.size() && (end - first < nodes_in_a_part || bound_until >= end)) continue;
      parts.push_back(part(first, end));
      first = end;
    }
    return parts;
  }

 private:
  std::size_t last_reader(const Value& value) const {
    const auto found = last_reader_.find(value);
    return found == last_reader_.end() ? 0 : found->second;
  }

  Type type_at_cut(const Value& value) const {
    const Type& type = facts_.type(value);
    if (!type.is_tensor() || type.dtype() == DataType::undefined) return {};
    return type.shape() ? Type(type.dtype(), Shape(type.shape()->size())) : Type(type.dtype());
  }

  Value stand_in(const Value& value, Graph& graph) const {
    if (const auto constant = value.constant())
      return graph.add_initializer(value.name(), *constant);
    const Value input =
        graph.add_input(value.name(), value.is_input() ? value.type() : type_at_cut(value));
    if (const auto fallback = value.initializer()) input.set_initializer(*fallback);
    return input;
  }

  Model part(std::size_t first, std::size_t end) const {
    Model model(model_->opset());
    model.require_ir_version(std::max(4, model_->ir_version()));
    for (const auto& [domain, version] : model_->opsets()) model.set_opset(domain, version);
    Graph& graph = model.graph();
    Builder build = Builder::at_end(graph);
    ValueMap values;
    const auto copy_of = [&](const Value& value) {
      Value& copy = values[value];
      if (!copy) copy = stand_in(value, graph);
      return copy;
    };
    for (const Node& node : std::span(nodes_).subspan(first, end - first)) {
      std::ranges::for_each(values_read_by(node), copy_of);
      build.copy(node, values);
      for (const Value& output : node.outputs()) {
        if (!output || !(output.is_output() || last_reader(output) >= end)) continue;
        if (!output.is_output()) values.at(output).set_type(type_at_cut(output));
        graph.add_output(values.at(output));
      }
    }
    if (end < nodes_.size()) return model;
    for (const Value& output : model_->graph().outputs()) {
      if (!output.producer()) graph.add_output(copy_of(output));
    }
    return model;
  }

  const Model* model_;
  Inference facts_;
  std::vector<Node> nodes_;
  std::unordered_map<Value, std::size_t> last_reader_;
};

}  // namespace

std::vector<Model> split_into_parts(Model model) {
  const auto is_sparse = [](const Value& weight) {
    return weight.sparse_initializer().has_value();
  };
  std::vector<Model> parts;
  if (model.graph().node_count() <= most_nodes_in_one_piece ||
      std::ranges::any_of(model.graph().initializers(), is_sparse)) {
    parts.push_back(std::move(model));
    return parts;
  }
  inline_functions(model);
  parts = Splitter(model).split();
  std::erase_if(parts, [](const Model& part) { return part.graph().outputs().empty(); });
  return parts;
}

}  // namespace onnx_surgeon::runtime
