#pragma once

// A shape rule gives a node's output facts from its input facts. It leaves out whatever it
// cannot be sure of, and throws `shape_mismatch` if the node cannot run.

#include <string_view>

#include "infer/engine.h"

namespace onnx_surgeon::detail {

/// A node that is being inferred.
class InferenceContext {
 public:
  InferenceContext(Engine& owner, Node at)
      : engine(owner), symbols(owner.symbols()), node(at), outputs(at.output_count()) {}

  /// Nothing is known of an omitted input.
  const Facts& input(std::size_t index) const { return engine.facts(node.input(index)); }
  DataType dtype(std::size_t index) const { return input(index).type.dtype(); }
  const std::optional<Shape>& shape(std::size_t index) const { return input(index).type.shape(); }
  std::optional<Elements> elements(std::size_t index) const { return elements_of(input(index)); }

  /// An integer list from an attribute or an input; empty if omitted. Elements may be unknown.
  std::optional<Elements> list(std::string_view name) const;
  /// The same, if every element is a number.
  std::optional<Ints> ints(std::string_view name) const;

  /// Whether the node is in the main graph, so that what it needs holds in every run that succeeds.
  bool always_runs() const { return &node.graph() == &engine.library().graph(); }
  /// The one size that two must both be.
  Dim common_size(const Dim& a, const Dim& b) const;

  /// Sets the first output's type.
  void result(DataType dtype, std::optional<Shape> shape = std::nullopt) {
    outputs.front().type = {dtype, std::move(shape)};
  }
  void result_elements(std::optional<Elements> elements) {
    outputs.front().elements = std::move(elements);
  }

  Engine& engine;
  Symbols& symbols;
  Node node;
  std::vector<Facts> outputs;
};

/// Lists of sizes may be long, but weights are never read.
bool is_list(const Tensor& tensor);
[[noreturn]] void throw_misfit(const std::string& cause);
/// Counts a negative axis from the end, and throws if it is out of range.
std::size_t axis_within(std::int64_t axis, std::size_t rank);
/// Marks the given axes, and throws if one is repeated.
std::vector<bool> axis_mask(const Ints& axes, std::size_t rank);
Shape broadcast_shapes(Symbols& symbols, const Shape& a, const Shape& b);
std::optional<Ints> numbers_in(const std::optional<Elements>& elements);

using ShapeRules = std::unordered_map<std::string_view, ShapeRule>;
void add_elementwise_rules(ShapeRules& table);
void add_layout_rules(ShapeRules& table);
void add_indexing_rules(ShapeRules& table);
void add_network_rules(ShapeRules& table);
void add_control_flow_rules(ShapeRules& table);

/// Our own rule for a standard operator, or null. These carry symbols where ONNX's lose them,
/// and spare common models the start-up of its registry.
ShapeRule find_shape_rule(std::string_view op_type);
void infer_from_schema(InferenceContext& context);
void infer_call(InferenceContext& context, const Function& function);

}  // namespace onnx_surgeon::detail
