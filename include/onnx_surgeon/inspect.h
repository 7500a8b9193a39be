#pragma once

// Choosing nodes, and describing them to other tools.

#include <optional>
#include <string>
#include <vector>

#include "onnx_surgeon/cost.h"
#include "onnx_surgeon/inference.h"

namespace onnx_surgeon {

/// A node must pass each list that is not empty, and any one entry of a list.
struct NodeFilter {
  /// Globs, in any letter case, for the type with or without its domain.
  std::vector<std::string> operators{};
  /// Globs for the name of the node, or of one of its inputs or outputs.
  std::vector<std::string> names{};
  /// Nodes or values, from which the node is at most `depth` steps upstream or downstream.
  std::vector<std::string> around{};
  unsigned depth = 2;
};

/// The nodes, of every graph, that pass. If the filter leaves none, it throws `not_found` and
/// offers the nearest names.
ONNX_SURGEON_API std::vector<Node> select_nodes(const Model& model, const NodeFilter& filter = {});

/// Where a graph is, as "node 'if' (If) then_branch"; empty for the main graph.
ONNX_SURGEON_API std::string graph_place(const Graph& graph);

/// The inferred type, or the declared one in a graph that is too broken to infer.
ONNX_SURGEON_API Type best_known_type(const Value& value, const Inference& facts);

/// Whether a tensor is worth showing in full: at most 8 strings or `is_plain` numbers.
ONNX_SURGEON_API bool is_small(const Tensor& tensor);

/// What a value holds, if that is small, and is stored or follows from constants and known shapes.
ONNX_SURGEON_API std::optional<Tensor> small_constant(const Value& value, const Inference& facts);

/// The elements of such a tensor, as "{1,-1}". Strings are made printable.
ONNX_SURGEON_API std::string elements_text(const Tensor& tensor);

/// These nodes of `model` in Graphviz's language.
ONNX_SURGEON_API std::string to_dot(const Model& model, const std::vector<Node>& nodes);

/// The interface, the census, the cost and any `nodes` as JSON in ASCII. docs/cli.md lists the
/// keys.
ONNX_SURGEON_API std::string summary_json(const Model& model,
                                          const std::optional<std::vector<Node>>& nodes = {});
ONNX_SURGEON_API std::string summary_json(const Model& model,
                                          const std::optional<std::vector<Node>>& nodes,
                                          const CostOptions& sizes);

}  // namespace onnx_surgeon
