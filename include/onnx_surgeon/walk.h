#pragma once

// Finding nodes and values. Nothing here recurses along edges.

#include <functional>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

/// What a node's subgraphs read from outside it, then the inputs that it does not omit.
ONNX_SURGEON_API std::vector<Value> values_read_by(const Node& node);

/// The same, less the inputs of which only the type or shape is read.
ONNX_SURGEON_API std::vector<Value> elements_read_by(const Node& node);

/// `root` and every graph inside it, each after the one around it.
ONNX_SURGEON_API std::vector<Graph*> graphs_under(Graph& root);

/// The nodes of those graphs, in order within each.
ONNX_SURGEON_API std::vector<Node> nodes_under(Graph& root);

/// The domains of the model's nodes, in every graph and function.
ONNX_SURGEON_API std::set<std::string> domains_in_use(const Model& model);

/// The values that `graph` itself defines, each once.
ONNX_SURGEON_API std::vector<Value> values_of(const Graph& graph);

/// The first value, going back along first inputs, whose producer is not one to look through.
ONNX_SURGEON_API Value look_through(Value value, const std::function<bool(const Node&)>& skips);
ONNX_SURGEON_API Value look_through(Value value, std::initializer_list<std::string_view> op_types);

/// `sources` and all that is computed from their elements. Reading a shape does not count.
ONNX_SURGEON_API std::unordered_set<Value> downstream_of(const Graph& graph,
                                                         const std::vector<Value>& sources);

/// The nodes whose elements go into `values`, nearest first. Reading a shape does not count.
ONNX_SURGEON_API std::vector<Node> upstream_of(const std::vector<Value>& values);

}  // namespace onnx_surgeon
