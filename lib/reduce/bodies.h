#pragma once

// The bodies of If, Loop and Scan.

#include <unordered_set>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/model.h"

namespace onnx_surgeon::reduction {

/// Whether the two functions below can write this graph out.
bool can_unroll(const Graph& body);

/// Copies a branch, or a body's first iteration, to `build`, reading its owner's inputs through
/// `values`. Returns what stands for its outputs.
std::vector<Value> copy_first_iteration(const Graph& body, Builder& build, ValueMap& values);

/// Puts that copy in its owner's place, and returns what now stands for the owner's results.
std::vector<Value> replace_owner(const Graph& body);

/// The nodes inside a Loop that decide when it ends. Without one of them it might never.
std::unordered_set<Node> loop_controls(const Model& model);

}  // namespace onnx_surgeon::reduction
