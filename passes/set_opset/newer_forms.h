#pragma once

// Nodes that use what a revision of their operator added, and so must be written out for the
// opsets before it. They are written in their own opset, and then converted like any other.

#include <optional>
#include <vector>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::opset {

/// Whether `target` may have the node's operator, but not in the form that the node uses.
bool has_newer_form(const Node& node, const Inference& facts, int target);

/// The node in primitives, where ONNX has no body for it or only a wasteful one. Otherwise null.
Value write_out_arithmetic(const Node& node, const Inference& facts, Builder& build);

/// Whether every amount of a BitShift is known to be less than the width of its type.
bool shifts_within_width(const Node& shift, const Inference& facts);

/// What HammingWindow's coefficients were until opset 29 made them attributes with other defaults.
Attributes first_hamming_coefficients();
bool has_first_hamming_coefficients(const Node& window);

}  // namespace onnx_surgeon::opset
