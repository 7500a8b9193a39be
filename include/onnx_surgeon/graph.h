#pragma once

// Value, Node and Graph. Values and nodes are small handles, like pointers: copy them freely, and
// keep them no longer than their model. Using a null or erased handle throws. Every edit keeps
// producers and readers right, or throws and changes nothing.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx_surgeon/attribute.h"
#include "onnx_surgeon/error.h"
#include "onnx_surgeon/metadata.h"

namespace onnx_surgeon {

namespace detail {
struct NodeData;
struct ValueData;
}  // namespace detail

class Function;
class Model;
struct Use;

/// A graph input, a weight or a node's result. A null value stands for an omitted optional one.
class ONNX_SURGEON_API Value {
 public:
  Value() = default;
  explicit operator bool() const { return data_ != nullptr; }
  bool operator==(const Value&) const = default;
  bool is_erased() const;
  /// Small, unique within the model, and never reused.
  std::size_t id() const;

  const std::string& name() const;
  /// Throws if a value that is visible from here, or one in a graph inside this one, has the name.
  void rename(std::string name) const;
  Graph& graph() const;

  /// The type as declared, which may be absent or wrong. `Inference` gives what is certain.
  const Type& type() const;
  DataType dtype() const { return type().dtype(); }
  const std::optional<Shape>& shape() const { return type().shape(); }
  void set_type(Type type) const;

  std::optional<Node> producer() const;
  /// The producer, if it is this standard operator. A null value has none.
  std::optional<Node> producer_if(std::string_view op_type) const;

  /// Every node input that reads this value, those inside subgraphs included, in no set order.
  std::vector<Use> uses() const;
  /// Node inputs and graph outputs, counted.
  std::size_t use_count() const;
  /// The reading node, if this value has one use and is not an output.
  std::optional<Node> sole_reader() const;

  bool is_input() const;
  bool is_output() const;

  /// The contents, if nothing can change them: a Constant node's result, or a weight. From IR
  /// version 4 on, a weight that is also an input is a default for the caller to override.
  std::optional<Tensor> constant() const;
  /// The stored weight, whether a constant or an input's default.
  std::optional<Tensor> initializer() const;
  std::optional<SparseTensor> sparse_initializer() const;
  /// Replaces a weight, or gives an input a default.
  void set_initializer(Tensor tensor) const;

  /// Makes every reader read `other`, except new nodes from which `other` is itself computed. A
  /// graph output keeps its name, and its declared type unless `other` declares one.
  void replace_uses_with(Value other) const;

  const Metadata& metadata() const;
  void set_metadata(Metadata metadata) const;

 private:
  friend struct detail::Access;
  friend struct std::hash<Value>;
  detail::ValueData* data_ = nullptr;
};

/// One operation. Make one with a `Builder`.
class ONNX_SURGEON_API Node {
 public:
  Node() = default;
  explicit operator bool() const { return data_ != nullptr; }
  bool operator==(const Node&) const = default;
  bool is_erased() const;
  /// Small, unique within the model, and never reused.
  std::size_t id() const;

  const std::string& name() const;
  /// Adds a suffix if another node has had the name.
  void rename(std::string name) const;
  const std::string& op_type() const;
  const std::string& domain() const;
  const std::string& overload() const;
  void set_operator(std::string op_type, std::string domain = "") const;
  /// Whether the domain is ONNX's own.
  bool is_standard() const;
  /// Whether this is the standard operator `op_type`.
  bool is(std::string_view op_type) const;
  bool is(std::initializer_list<std::string_view> op_types) const;
  /// "Conv" for a standard operator, and "domain::Op" for any other.
  std::string qualified_type() const;
  /// The version imported for this node's domain, or 0.
  int opset() const;
  Graph& graph() const;
  /// Whether this node stands before `other`, a node of the same graph.
  bool precedes(const Node& other) const;

  std::size_t input_count() const;
  /// Null where the input is omitted, or past the end.
  Value input(std::size_t index) const;
  std::vector<Value> inputs() const;
  /// An index past the end adds inputs.
  void set_input(std::size_t index, Value value) const;
  void set_inputs(const std::vector<Value>& values) const;
  /// The outer values that this node's subgraphs read, each once.
  std::vector<Value> captures() const;

  std::size_t output_count() const;
  /// Null where the output is omitted, or past the end.
  Value output(std::size_t index = 0) const;
  std::vector<Value> outputs() const;
  /// Omits an optional output that nothing uses.
  void omit_output(std::size_t index) const;

  const Attributes& attributes() const;
  /// Null if absent; valid until the node is edited.
  const Attribute* attribute(std::string_view name) const;
  /// These throw if the attribute is of another kind.
  std::int64_t int_attribute(std::string_view name, std::int64_t fallback) const;
  float float_attribute(std::string_view name, float fallback) const;
  std::string string_attribute(std::string_view name, std::string_view fallback) const;
  std::optional<Ints> ints_attribute(std::string_view name) const;
  void set_attribute(Attribute attribute) const;
  void remove_attribute(std::string_view name) const;
  /// Whether an attribute refers to one of the enclosing function's, and so has no value yet.
  bool has_attribute_references() const;

  std::vector<Graph*> subgraphs() const;
  Graph& subgraph(std::string_view attribute) const;
  /// Adds an empty graph as a new attribute.
  Graph& add_subgraph(std::string attribute) const;

  /// Removes the node with its outputs and subgraphs. Throws while an output is in use.
  void erase() const;

  const Metadata& metadata() const;
  void set_metadata(Metadata metadata) const;

 private:
  friend struct detail::Access;
  friend struct std::hash<Node>;
  detail::NodeData* data_ = nullptr;
};

/// Input number `index` of `node`.
struct Use {
  Node node;
  std::size_t index = 0;
};

/// "node 'conv1' (Conv)"; an unnamed node is known by its output.
ONNX_SURGEON_API std::string describe(const Node& node);

/// The nodes that a graph had when it was asked. A loop over them skips those erased since, and
/// does not see new ones, so any edit is safe inside it.
class NodeList {
 public:
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = Node;
    using difference_type = std::ptrdiff_t;
    using pointer = const Node*;
    using reference = const Node&;

    Iterator() = default;
    Iterator(const Node* at, const Node* end) : at_(at), end_(end) {
      while (at_ != end_ && at_->is_erased()) ++at_;
    }
    const Node& operator*() const { return *at_; }
    const Node* operator->() const { return at_; }
    Iterator& operator++() { return *this = Iterator(at_ + 1, end_); }
    Iterator operator++(int) { return std::exchange(*this, Iterator(at_ + 1, end_)); }
    bool operator==(const Iterator&) const = default;

   private:
    const Node* at_ = nullptr;
    const Node* end_ = nullptr;
  };

  explicit NodeList(std::vector<Node> nodes) : nodes_(std::move(nodes)) {}
  Iterator begin() const { return {nodes_.data(), nodes_.data() + nodes_.size()}; }
  Iterator end() const { return {nodes_.data() + nodes_.size(), nodes_.data() + nodes_.size()}; }

 private:
  std::vector<Node> nodes_;
};

/// A model's main graph, a function's body, or the body of an If, Loop or Scan. Its model owns it.
class ONNX_SURGEON_API Graph {
 public:
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  const std::string& name() const;
  void rename(std::string name);
  Model& model() const;
  /// The node that holds this subgraph.
  std::optional<Node> owner() const;
  /// The function that this graph is in, at any depth, or null.
  Function* function() const;
  /// Whether this graph went with its owner or function.
  bool is_erased() const;
  /// The version that the enclosing function or model imports for `domain`, or 0.
  int opset(std::string_view domain = "") const;

  NodeList nodes() const;
  std::size_t node_count() const;
  /// The nodes with every producer before its readers, otherwise in their present order. Throws,
  /// naming the nodes, if there is a cycle.
  std::vector<Node> sorted_nodes() const;
  /// Puts the nodes in that order, and returns whether any moved. Saving an edited model sorts it.
  bool sort();

  /// What a caller may feed, including inputs that have a default.
  std::vector<Value> inputs() const;
  /// What a caller must feed.
  std::vector<Value> required_inputs() const;
  std::vector<Value> outputs() const;
  /// Weights, dense and sparse, including the defaults of inputs.
  std::vector<Value> initializers() const;

  /// Look-ups that throw, offering the nearest names.
  Value input(std::string_view name) const;
  Value output(std::string_view name) const;
  Value value(std::string_view name) const;
  Node node(std::string_view name) const;
  /// The value of this name here or in an enclosing graph, or null.
  Value find_value(std::string_view name) const;
  /// `stem`, with a suffix if any value around or inside this graph has that name.
  std::string unique_name(std::string_view stem) const;

  /// Throws if the name is taken.
  Value add_input(std::string name, Type type);
  /// An input with a default becomes a constant. Any other must be unused, and is erased.
  void remove_input(Value input);
  /// Gives the inputs another order; `inputs` must hold each exactly once.
  void reorder_inputs(const std::vector<Value>& inputs);

  /// An output with no declared type gets its inferred one when the model is saved.
  void add_output(Value value);
  void remove_output(Value value);
  void set_outputs(const std::vector<Value>& values);

  /// Adds a weight, named `unique_name(name)`. Function bodies cannot hold weights, so prefer
  /// `Builder::constant`, which works anywhere.
  Value add_initializer(std::string_view name, Tensor tensor);
  /// Erases a weight. Throws while it is in use or an input.
  void remove_initializer(Value value);

  const Metadata& metadata() const;
  void set_metadata(Metadata metadata);

 protected:
  Graph() = default;
  ~Graph() = default;
};

}  // namespace onnx_surgeon

template <>
struct std::hash<onnx_surgeon::Value> {
  std::size_t operator()(const onnx_surgeon::Value& value) const noexcept {
    return std::hash<const void*>()(value.data_);
  }
};

template <>
struct std::hash<onnx_surgeon::Node> {
  std::size_t operator()(const onnx_surgeon::Node& node) const noexcept {
    return std::hash<const void*>()(node.data_);
  }
};
