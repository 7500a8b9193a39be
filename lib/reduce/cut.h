#pragma once

// Taking any set of nodes out of a graph, so that what is left is a model.

#include <vector>

#include "reduce/values.h"

namespace onnx_surgeon::reduction {

/// What the nodes that stay read, in place of a value whose producer goes.
enum class Feed {
  /// A new input of the model; but a constant for a setting, and for what no input's elements
  /// reach.
  input,
  constant,
  /// The float of the same type from which the value was computed, so that the path stays whole.
  bypass,
};

/// Removes `nodes`, which are of one graph, and the weights, inputs and functions that only they
/// use. In the main graph, a node that loses its last reader becomes an output. Returns false if
/// there is no such cut; the caller's transaction must then undo the edits.
bool cut_out(Case& subject, const std::vector<Node>& nodes, Feed feed, bool run);

/// Declares the main graph's outputs anew, for inputs or nodes that have changed.
void redeclare_outputs(Case& subject, bool run);

}  // namespace onnx_surgeon::reduction
