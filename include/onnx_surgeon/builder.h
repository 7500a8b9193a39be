#pragma once

// Adding nodes and constants to a graph.

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon {

/// Everything about a new node. Only `op_type` is needed.
struct NodeSpec {
  std::string op_type;
  std::vector<Value> inputs{};
  Attributes attributes{};
  std::size_t output_count = 1;
  /// Imported at version 1, unless it is imported already.
  std::string domain{};
  std::string name{};
  std::string overload{};
  /// Adds it even if the opset lacks its operator or an attribute.
  bool unchecked = false;
};

/// Which value stands for which in a copy. Values that are not in it stand for themselves.
using ValueMap = std::unordered_map<Value, Value>;

/// Adds nodes at one place in a graph, each after the last. New values get unique names.
class ONNX_SURGEON_API Builder {
 public:
  /// New nodes go before all those of `graph`.
  static Builder at_start(Graph& graph);
  /// New nodes go after all those of `graph`.
  static Builder at_end(Graph& graph);
  /// New nodes go just before `node`.
  static Builder before(const Node& node);
  /// New nodes go just after `node`.
  static Builder after(const Node& node);

  Graph& graph() const { return *graph_; }
  /// The standard opset in force here.
  int opset() const { return graph_->opset(); }

  /// Adds a standard operator and returns its first result.
  Value op(std::string op_type, std::vector<Value> inputs, Attributes attributes = {});

  /// Adds any node. In ONNX's own domain, it throws if the opset lacks the operator or one of the
  /// attributes, unless a plugin or a function of the model defines the operator. Integer lists
  /// that ONNX has moved from attributes to inputs may always be given as attributes, and go where
  /// this opset wants them: `axes` (Squeeze, Unsqueeze, Reduce*), `starts`, `ends`, `axes` and
  /// `steps` (Slice), `split`, `pads` (Pad), `k` (TopK), `shape` (Reshape, Expand) and `repeats`
  /// (Tile).
  Node node(NodeSpec spec);

  /// A weight, or a Constant node where weights are not allowed.
  Value constant(Tensor tensor, std::string_view name = "const");
  /// A constant of rank 0.
  Value scalar(double value, DataType dtype) { return constant(Tensor::scalar(value, dtype)); }
  /// An int64 list.
  Value ints(const Ints& values) { return constant(Tensor::of(values)); }

  /// Copies a node of any model, with its subgraphs and metadata, reading inputs through `values`
  /// and adding its outputs there. Names are kept where they are free.
  Node copy(const Node& source, ValueMap& values);
  /// Copies the weights and nodes of `source`, whose inputs must be in `values` (those with a
  /// default become constants otherwise). Returns what stands for its outputs.
  std::vector<Value> splice(const Graph& source, ValueMap& values);

 private:
  friend struct detail::Access;
  Builder(Graph& graph, detail::NodeData* last) : graph_(&graph), last_(last) {}

  Node add(NodeSpec spec);

  Graph* graph_;
  detail::NodeData* last_;
  bool checks_nodes_ = true;
};

}  // namespace onnx_surgeon
