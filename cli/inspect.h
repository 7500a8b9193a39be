#pragma once

// What the text, JSON and DOT forms of `inspect` share.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "commands.h"
#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::cli {

struct WeightTotal {
  std::size_t tensors = 0;
  std::uint64_t elements = 0;
  std::uint64_t bytes = 0;
};

struct Weight {
  Value value;
  Tensor tensor;
};

/// Totals over every graph of a model. Constant nodes count as weights too.
struct Census {
  std::size_t nodes = 0;
  std::map<std::string, std::size_t> operators{};
  WeightTotal weights{};
  std::map<std::string, WeightTotal> weights_by_type{};
  std::vector<Weight> largest_weights{};
};

Census take_census(const Model& model);

/// "Conv", or outside ONNX's own domain "domain::Op".
std::string operator_name(const Node& node);

/// The nodes, of every graph, that pass all the command's filters. Throws if none does.
std::vector<Node> select_nodes(const Model& model, const InspectCommand& command);

/// Where a graph is, as "node 'if' (If) then_branch"; empty for the main graph.
std::string graph_place(const Graph& graph);

/// The inferred type, or the declared one in a graph that is too broken to infer.
Type shown_type(const Value& value, const Inference& facts);

/// `nodes` is null unless they were asked for.
void print_json(const Model& model, const std::vector<Node>* nodes, Terminal& terminal);
void print_dot(const Model& model, const std::vector<Node>& nodes, Terminal& terminal);

}  // namespace onnx_surgeon::cli
