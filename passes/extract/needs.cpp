#include "needs.h"

#include <algorithm>

#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::extracting {
namespace {

using Values = std::unordered_set<Value>;

void add_results(const Node& node, Values& values) {
  for (const Value output : node.outputs()) {
    if (output) values.insert(output);
  }
}

bool reads_any(const Node& node, const Values& values) {
  return std::ranges::any_of(values_read_by(node),
                             [&](Value value) { return values.contains(value); });
}

bool reads_sizes(const Node& node) { return node.is({"Shape", "Size"}) && node.input(0); }

/// The results of the layers, which are the nodes that must not run in both parts: those that apply
/// a table or a matrix of weights, and those that might or that might give another result.
std::vector<Value> layer_results(const Graph& graph, const std::vector<Node>& nodes,
                                 const Inference& facts) {
  const std::vector<Value> weights = graph.initializers();
  Values fixed(weights.begin(), weights.end());
  const auto is_fixed = [&](Value value) { return fixed.contains(value); };
  const auto is_table = [&](Value value) {
    const auto is_long = [](const Dim& dim) { return dim != Dim(1); };
    return is_fixed(value) &&
           (!facts.shape(value) || std::ranges::count_if(*facts.shape(value), is_long) > 1);
  };
  constexpr Trait applies =
      Trait::convolves | Trait::matrix_product | Trait::recurrent | Trait::gathers;
  Values results;
  for (const Node& node : nodes) {
    const bool is_opaque =
        !node.is_standard() || !node.subgraphs().empty() || has_trait(node, Trait::random);
    if (!is_opaque && std::ranges::all_of(values_read_by(node), is_fixed)) {
      add_results(node, fixed);
    } else if (is_opaque ||
               (has_trait(node, applies) && std::ranges::any_of(node.inputs(), is_table))) {
      add_results(node, results);
    }
  }
  return {results.begin(), results.end()};
}

void turn_into(const Node& node, const std::string& op_type, const std::vector<Value>& inputs,
               const Attributes& attributes) {
  for (const Attribute& old : Attributes(node.attributes())) node.remove_attribute(old.name());
  node.set_inputs(inputs);
  node.set_operator(op_type);
  for (const Attribute& attribute : attributes) node.set_attribute(attribute);
}

/// Walks back from the outputs. Nodes are rewritten in place, so every value stays.
class Needs {
 public:
  Needs(Graph& graph, const Inference& facts, const Cut& cut)
      : graph_(graph), facts_(facts), cut_(cut), nodes_(graph.sorted_nodes()) {
    const std::vector<Value> given = cut.inputs.empty() ? graph.inputs() : cut.inputs;
    given_.insert(given.begin(), given.end());
    if (cut.may_add_inputs) offer_layers();
    for (const Value input : cut.inputs) {
      if (!input.is_input()) after_cut_.insert(input);
    }
    for (const Node& node : nodes_) {
      if (!after_cut_.empty() && reads_any(node, after_cut_)) add_results(node, after_cut_);
    }
  }

  std::vector<Value> settle() {
    for (const Value output : cut_.outputs) need(output);
    for (position_ = nodes_.size(); position_-- > 0;) visit(nodes_[position_]);
    if (!cut_.may_add_inputs) return {};
    std::vector<Value> added = graph_.required_inputs();
    for (const Node& node : nodes_) {
      for (const Value output : node.outputs()) {
        if (offered_.contains(output)) added.push_back(output);
      }
    }
    std::erase_if(added, [&](Value value) { return given_.contains(value) || !is_needed(value); });
    return added;
  }

 private:
  /// An axis whose size can be read by the nodes from number `since` on.
  struct Axis {
    Value value;
    std::int64_t index = 0;
    std::size_t since = 0;
  };

  void offer_layers() {
    const Values layered = downstream_of(graph_, layer_results(graph_, nodes_, facts_));
    for (const Node& node : upstream_of(cut_.inputs)) {
      for (const Value output : node.outputs()) {
        if (layered.contains(output)) offered_.insert(output);
      }
    }
  }

  bool is_needed(Value value) const { return needed_.contains(value); }
  bool is_fed(Value value) const { return given_.contains(value) || offered_.contains(value); }

  /// The elements of `value` are needed, and so are those that they are computed from.
  void need(Value value) {
    for (std::vector<Value> pending{value}; !pending.empty();) {
      const Value next = pending.back();
      pending.pop_back();
      if (!needed_.insert(next).second || is_fed(next)) continue;
      const auto node = next.producer();
      if (!node || !running_.insert(*node).second || reads_sizes(*node)) continue;
      for (const Value read : values_read_by(*node)) pending.push_back(read);
    }
  }

  /// What was inferred of the whole model need not hold for whatever is fed to the cut.
  bool may_do_without(Value value) const {
    return !is_needed(value) && !given_.contains(value) && !after_cut_.contains(value);
  }

  void need_shape(Value value) {
    if (may_do_without(value) && value.producer() && !is_fed(value)) {
      measured_.insert(value);
    } else {
      need(value);
    }
  }

  void visit(const Node& node) {
    if (running_.contains(node)) {
      if (reads_sizes(node) && !(may_do_without(node.input(0)) && read_sizes_elsewhere(node)))
        need_shape(node.input(0));
      return;
    }
    for (const Value output : node.outputs()) {
      if (measured_.contains(output) && !spare_elements(node)) need(output);
    }
    // A Shape of a Shape has only now been found to run.
    if (running_.contains(node) && reads_sizes(node)) visit(node);
  }

  bool read_sizes_elsewhere(const Node& node) {
    const auto dims =
        node.is("Shape") ? facts_.elements(node.output()) : facts_.shape(node.input(0));
    // One input for another is no saving.
    const Value sizes = dims ? list_of(*dims, !node.input(0).is_input()) : Value();
    if (!sizes) return false;
    if (node.is("Shape")) {
      turn_into(node, "Identity", {sizes}, {});
    } else {
      turn_into(node, "ReduceProd", {sizes}, {{"keepdims", 0}});
    }
    return true;
  }

  /// For a node of whose result only the shape is needed, though that is no other value's. Zeros
  /// stand in for it, or else for what it is computed from.
  bool spare_elements(const Node& node) {
    constexpr int first_with_constant_of_shape = 9;
    const Type& type = facts_.type(node.output());
    const bool is_simple = node.output_count() == 1 && node.subgraphs().empty() &&
                           graph_.opset() >= first_with_constant_of_shape &&
                           (type.dtype() == DataType::float32 || type.dtype() == DataType::float16);
    if (!is_simple) return false;
    if (const Value sizes = type.shape() ? list_of(*type.shape(), true) : Value()) {
      const Tensor zero = Tensor::of_doubles(type.dtype(), {1}, {0});
      turn_into(node, "ConstantOfShape", {sizes}, {{"value", zero}});
      return true;
    }
    if (!has_trait(node, Trait::elementwise | Trait::broadcasts | Trait::normalizes)) return false;
    for (const Value input : values_read_by(node)) need_shape(input);
    return true;
  }

  /// `dims` as a list that the node at `position_` can read, or null.
  Value list_of(const std::vector<Dim>& dims, bool may_add) {
    Builder build = Builder::before(nodes_[position_]);
    if (const auto sizes = static_sizes(dims)) return build.ints(*sizes);
    std::vector<const Axis*> axes;
    for (const Dim& dim : dims) {
      const Axis* axis = dim.size() ? nullptr : find_axis(dim, may_add);
      if (!dim.size() && !axis) return {};
      axes.push_back(axis);
    }
    std::vector<Value> parts;
    ValueMap shapes;
    for (std::size_t at = 0; at < dims.size(); ++at) {
      if (!axes[at]) {
        parts.push_back(build.ints({*dims[at].size()}));
        continue;
      }
      need(axes[at]->value);
      Value& shape = shapes[axes[at]->value];
      if (!shape) shape = build.op("Shape", {axes[at]->value});
      parts.push_back(build.op("Gather", {shape, build.ints({axes[at]->index})}));
    }
    return build.op("Concat", parts, {{"axis", 0}});
  }

  const Axis* find_axis(const Dim& dim, bool may_add) {
    if (!axes_) index_axes();
    const auto own = axes_->find(dim.symbol());
    if (own != axes_->end() && own->second.since <= position_) return &own->second;
    const auto other = input_axes_.find(dim.symbol());
    return may_add && other != input_axes_.end() ? &other->second : nullptr;
  }

  void index_axes() {
    const auto add = [&](auto& index, Value value, std::size_t since) {
      const Shape shape = facts_.shape(value).value_or(Shape());
      for (std::int64_t axis = 0; const Dim& dim : shape) {
        if (!dim.symbol().empty()) index.try_emplace(dim.symbol(), Axis{value, axis, since});
        ++axis;
      }
    };
    axes_.emplace();
    for (const Value input : cut_.inputs) add(*axes_, input, 0);
    for (const Value input : graph_.required_inputs()) {
      if (given_.contains(input) || is_needed(input)) add(*axes_, input, 0);
      if (cut_.may_add_inputs) add(input_axes_, input, 0);
    }
    for (std::size_t at = 0; at < nodes_.size(); ++at) {
      for (const Value output : nodes_[at].outputs()) {
        if (is_needed(output)) add(*axes_, output, is_fed(output) ? 0 : at + 1);
      }
    }
  }

  Graph& graph_;
  const Inference& facts_;
  const Cut& cut_;
  std::vector<Node> nodes_;
  std::size_t position_ = 0;
  /// The part's inputs, and the values that may become inputs.
  Values given_;
  Values offered_;
  Values after_cut_;
  /// The values whose elements are needed, and those whose shapes are.
  Values needed_;
  Values measured_;
  std::unordered_set<Node> running_;
  /// By symbol: the axes of what the part has anyway, and those of the inputs that it may add.
  std::optional<std::unordered_map<std::string, Axis>> axes_;
  std::unordered_map<std::string, Axis> input_axes_;
};

}  // namespace

std::vector<Value> settle_needs(Graph& graph, const Inference& facts, const Cut& cut) {
  return Needs(graph, facts, cut).settle();
}

}  // namespace onnx_surgeon::extracting
