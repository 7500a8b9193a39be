#include "reduce/cut.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "onnx_surgeon/npy.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::reduction {
namespace {

std::unordered_set<Function*> called_functions(const Model& model) {
  std::unordered_set<Function*> called;
  for (std::vector<Graph*> open{&model.graph()}; !open.empty();) {
    const std::vector<Node> nodes = nodes_under(*open.back());
    open.pop_back();
    for (const Node& node : nodes) {
      Function* function = model.find_function(node);
      if (function && called.insert(function).second) open.push_back(&function->body());
    }
  }
  return called;
}

/// For the result of an operator that nothing here knows: the rank of what it is computed from.
Type type_by_analogy(const Value& value, const Inference& facts) {
  DataType dtype = DataType::undefined;
  for (Value at = value; at; at = at.producer() ? at.producer()->input(0) : Value()) {
    const Type type = facts.declarable_type(at);
    if (dtype == DataType::undefined) dtype = type.dtype();
    if (type.is_tensor() && is_complete(type)) return {dtype, Shape(*type.rank())};
  }
  return {dtype == DataType::undefined ? DataType::float32 : dtype, Shape(1)};
}

void declare(Case& subject, const std::vector<Value>& outputs, bool run) {
  std::vector<Value> untyped;
  std::unordered_map<Value, Type> types;
  const Inference facts(subject.model);
  for (const Value& output : outputs) {
    types[output] = facts.declarable_type(output);
    if (is_complete(types[output])) continue;
    untyped.push_back(output);
    types[output] = type_by_analogy(output, facts);
  }
  for (const auto& [output, tensor] : contents_of(subject, untyped, run).tensors) {
    types[output] = {tensor.dtype(), Shape(tensor.rank())};
  }
  for (const Value& output : outputs) {
    if (!output.is_input()) output.set_type(types.at(output));
  }
}

class Cut {
 public:
  Cut(Case& subject, const std::vector<Node>& nodes)
      : subject_(&subject),
        graph_(&nodes.front().graph()),
        order_(graph_->sorted_nodes()),
        going_(nodes.begin(), nodes.end()),
        facts_(subject.model) {
    find_boundary();
  }

  bool apply(Feed feed, bool run) {
    if (going_.empty()) return false;
    const ValueMap bridges = feed == Feed::bypass ? find_bridges() : ValueMap();
    if (feed == Feed::bypass && bridges.empty()) return false;
    std::vector<Value> fed = boundary_;
    std::erase_if(fed, [&](const Value& value) { return bridges.contains(value); });
    const Contents contents = contents_of(*subject_, fed, run);
    if (contents.tensors.size() < fed.size()) return false;
    if (subject_->made_up.empty()) subject_->made_up = contents.made_up;
    const auto input_types = feed == Feed::constant ? Types() : types_of_inputs(contents);

    if (!graph_->owner()) {
      std::vector<Value> outputs = graph_->outputs();
      std::erase_if(outputs, [&](const Value& output) { return goes(output); });
      graph_->set_outputs(outputs);
    }
    for (const Value& value : boundary_) {
      if (bridges.contains(value)) {
        move_readers(value, bridges.at(value));
      } else {
        const auto type = input_types.find(value);
        feed_with(value, contents.tensors.at(value),
                  type == input_types.end() ? nullptr : &type->second);
      }
    }
    const std::vector<Value> released = erase_nodes();
    if (!graph_->owner()) expose_loose_ends(released, run);
    erase_unused_sources(released);
    return !subject_->model.graph().outputs().empty();
  }

 private:
  using Types = std::unordered_map<Value, Type>;

  bool goes(const Value& value) const {
    const auto producer = value.producer();
    return producer && going_.contains(*producer);
  }

  // Only a tensor can be fed, so the producer of a sequence, say, stays with its reader.
  void find_boundary() {
    std::unordered_set<Value> read;
    if (graph_->owner()) {
      for (const Value& output : graph_->outputs()) read.insert(output);
    }
    const auto cannot_be_fed = [&](const Value& value) {
      if (!read.contains(value)) return false;
      const Type type = facts_.declarable_type(value);
      return type.is_known() && !type.is_tensor();
    };
    for (const Node& node : std::views::reverse(order_)) {
      if (going_.contains(node) && std::ranges::none_of(node.outputs(), cannot_be_fed)) continue;
      going_.erase(node);
      for (const Value& value : values_read_by(node)) read.insert(value);
    }
    for (const Node& node : order_) {
      if (!going_.contains(node)) continue;
      for (const Value& output : node.outputs()) {
        if (read.contains(output)) boundary_.push_back(output);
      }
    }
  }

  // Other numbers in an integer might be out of range for its readers.
  ValueMap find_bridges() const {
    const auto are_alike = [&](const Value& a, const Value& b) {
      return is_floating(facts_.dtype(a)) && facts_.shape(a) && facts_.type(a) == facts_.type(b);
    };
    ValueMap origins;
    for (const Node& node : order_) {
      if (!going_.contains(node)) continue;
      std::vector<Value> sources;
      for (const Value& input : data_inputs(node)) {
        if (origins.contains(input)) sources.push_back(origins.at(input));
        if (!goes(input) && !input.constant()) sources.push_back(input);
      }
      for (const Value& output : node.outputs()) {
        if (!output || sources.empty()) continue;
        const auto alike = std::ranges::find_if(
            sources, [&](const Value& each) { return are_alike(each, output); });
        origins[output] = alike == sources.end() ? sources.front() : *alike;
      }
    }
    ValueMap bridges;
    for (const Value& value : boundary_) {
      const auto origin = origins.find(value);
      if (origin != origins.end() && are_alike(value, origin->second)) bridges.insert(*origin);
    }
    return bridges;
  }

  /// The values that become inputs. Their sizes are open only where the model's own are.
  Types types_of_inputs(const Contents& contents) const {
    const Graph& main = subject_->model.graph();
    const std::vector<Value> inputs = main.required_inputs();
    const bool is_open = std::ranges::any_of(inputs, [](const Value& input) {
      return input.type().is_tensor() && !input.type().sizes();
    });
    const std::unordered_set<Value> varying = downstream_of(main, inputs);
    const auto is_setting = [&](const Use& use) {
      return !going_.contains(use.node) && input_role(use.node, use.index) == InputRole::setting;
    };
    Types types;
    for (const auto& [value, tensor] : contents.tensors) {
      const bool varies = graph_->owner() ? !facts_.constant(value) : varying.contains(value);
      if (!varies || !fits_npy(tensor.dtype()) || std::ranges::any_of(value.uses(), is_setting)) {
        continue;
      }
      const Type inferred = facts_.declarable_type(value);
      const bool stays_open =
          is_open && is_complete(inferred) && are_compatible(inferred, tensor.type());
      types[value] = stays_open ? inferred : tensor.type();
    }
    return types;
  }

  /// The stand-in takes the value's name, by which it can be found in the original.
  void feed_with(const Value& value, const Tensor& tensor, const Type* input_type) {
    Graph& main = subject_->model.graph();
    const ValueInfo old(value);
    if (!value.is_output()) value.rename(graph_->unique_name(old.name));
    if (!input_type) {
      move_readers(value, Builder::at_start(*graph_).constant(tensor, old.name));
      return;
    }
    const Value input = main.add_input(main.unique_name(old.name), *input_type);
    subject_->inputs.emplace_back(input.name(), tensor);
    move_readers(value, input);
  }

  /// Returns the values that have lost a reader.
  std::vector<Value> erase_nodes() {
    std::vector<Value> released;
    std::unordered_set<Value> seen;
    for (const Node& node : std::views::reverse(order_)) {
      if (!going_.contains(node)) continue;
      for (const Value& value : values_read_by(node)) {
        if (seen.insert(value).second) released.push_back(value);
      }
      node.erase();
    }
    std::erase_if(released, [](const Value& value) { return value.is_erased(); });
    std::ranges::reverse(released);
    return released;
  }

  void expose_loose_ends(const std::vector<Value>& released, bool run) {
    const auto is_used = [](const Value& value) { return value && value.use_count() > 0; };
    std::vector<Value> ends;
    for (const Value& value : released) {
      const auto node = value.producer();
      if (node && !node->is("Constant") && std::ranges::none_of(node->outputs(), is_used)) {
        ends.push_back(value);
      }
    }
    // What is left may have been dead from the start.
    for (const Node& node : std::views::reverse(order_)) {
      if (!ends.empty() || !graph_->outputs().empty()) break;
      if (!node.is_erased() && !node.is("Constant") && node.output()) ends.push_back(node.output());
    }
    for (const Value& value : ends) graph_->add_output(value);
    declare(*subject_, ends, run);
  }

  void erase_unused_sources(const std::vector<Value>& released) {
    Graph& main = subject_->model.graph();
    std::vector<Value> weights;
    for (const Value& value : released) {
      if (value.use_count() > 0) continue;
      if (value.is_input() && &value.graph() == &main) main.remove_input(value);
      if (value.is_erased() || value.is_input()) continue;
      if (!value.producer() || value.producer_if("Constant")) weights.push_back(value);
    }
    erase_unused(weights);
  }

  Case* subject_;
  Graph* graph_;
  std::vector<Node> order_;
  std::unordered_set<Node> going_;
  /// The results of the nodes that go, where something that stays reads them.
  std::vector<Value> boundary_;
  /// Of the model before the cut.
  Inference facts_;
};

}  // namespace

bool cut_out(Case& subject, const std::vector<Node>& nodes, Feed feed, bool run) {
  const auto before = called_functions(subject.model);
  if (nodes.empty() || !Cut(subject, nodes).apply(feed, run)) return false;
  const auto after = called_functions(subject.model);
  for (Function* function : subject.model.functions()) {
    if (before.contains(function) && !after.contains(function))
      subject.model.remove_function(*function);
  }
  return true;
}

void redeclare_outputs(Case& subject, bool run) {
  declare(subject, subject.model.graph().outputs(), run);
}

}  // namespace onnx_surgeon::reduction
