#pragma once

// Rules that take tensors out of what holds them, where that is known before the model runs.
// Each is the `apply` of a `Rule`, and does not match other nodes than those named.

#include "onnx_surgeon/rewrite.h"

namespace onnx_surgeon {

/// On a node that makes or reads a sequence: SequenceAt, SequenceLength and ConcatFromSequence read
/// the tensors that went into it instead.
ONNX_SURGEON_API Outcome unwrap_sequence(const Node& node, Patch& patch);

/// A SequenceMap over known elements becomes one copy of its body for each.
ONNX_SURGEON_API Outcome unroll_sequence_map(const Node& node, Patch& patch);

/// On a Loop that only appends to an empty sequence, or on the node before or after it: the tensors
/// become a scan output, which the sequence's readers read instead.
ONNX_SURGEON_API Outcome scan_appended_tensors(const Node& node, Patch& patch);

/// On Optional, OptionalHasElement or OptionalGetElement.
ONNX_SURGEON_API Outcome unwrap_optional(const Node& node, Patch& patch);

/// An If whose condition is known becomes the branch that it takes.
ONNX_SURGEON_API Outcome inline_taken_branch(const Node& node, Patch& patch);

}  // namespace onnx_surgeon
