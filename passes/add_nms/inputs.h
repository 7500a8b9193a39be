#pragma once

// The size of a detector's inputs.

#include <cstdint>

#include "concrete_facts.h"

namespace onnx_surgeon::nms {

inline constexpr std::int64_t largest_side = 16384;

/// The height and width that the network's first layer sees, after any preprocessing inside the
/// model; -1 where it is left open.
Size picture_size(const Graph& graph);

/// Gives an open size its value. Throws if the model has fixed another.
void fix_picture_size(Graph& graph, const Size& size);

}  // namespace onnx_surgeon::nms
