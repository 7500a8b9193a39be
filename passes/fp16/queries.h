#pragma once

// Small questions about nodes and values.

#include <cstddef>
#include <optional>
#include <vector>

#include "onnx_surgeon/graph.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon::mixed_precision {

/// A weight up to this size may be stored in both types, or in float32 at no cost to speak of.
inline constexpr std::size_t max_small_weight = 1024;

/// A weight, an input's default or a Constant's result.
std::optional<Tensor> stored_tensor(Value value);

/// Whether an input stays float32 though its node computes in 16 bits, as Resize's scales do.
bool must_stay_exact(const Node& node, std::size_t input);

/// Whether the node does no arithmetic.
bool only_moves_data(const Node& node);

/// Whether it sums products, which is where a network spends its time.
bool sums_products(const Node& node);

/// What the node reads and writes, and what passes in and out of its subgraphs. Inputs come first.
std::vector<Value> boundary(const Node& node);

}  // namespace onnx_surgeon::mixed_precision
