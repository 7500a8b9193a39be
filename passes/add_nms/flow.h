#pragma once

// Questions about where the data in a graph comes from.

#include <initializer_list>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon::nms {

using ValueSet = std::unordered_set<Value>;
using OpTypes = std::initializer_list<std::string_view>;

bool is_one_of(const Node& node, OpTypes op_types);

/// The first value, going back along first inputs, that none of these operators computes.
Value look_through(Value value, OpTypes op_types);

/// The inputs that carry pictures or features, and the small ones beside them, as scale_factor is.
std::vector<Value> picture_inputs(const Graph& graph);
std::vector<Value> side_inputs(const Graph& graph);

/// `sources` and all that is computed from their elements. Reading a shape does not count.
ValueSet downstream_of(const Graph& graph, const std::vector<Value>& sources);

/// The nodes whose elements go into `values`, nearest first. Reading a shape does not count.
std::vector<Node> upstream_of(const std::vector<Value>& values);

}  // namespace onnx_surgeon::nms
