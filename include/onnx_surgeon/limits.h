#pragma once

// The core's limits. docs/limits.md states them for users.

#include <cstddef>

namespace onnx_surgeon::limits {

/// Graphs inside graphs, types inside types, and functions inside functions.
inline constexpr int nesting = 64;
inline constexpr std::size_t rank = 256;
/// Small enough that a count of bits cannot overflow.
inline constexpr std::size_t elements = std::size_t{1} << 48U;
/// The nodes that inlining functions may add to a model.
inline constexpr std::size_t expanded_nodes = 2'000'000;

}  // namespace onnx_surgeon::limits
