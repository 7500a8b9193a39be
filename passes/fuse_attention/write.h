#pragma once

// Writing a candidate as Attention.

#include <string>
#include <vector>

#include "mask_bounds.h"
#include "match.h"
#include "onnx_surgeon/passes/fuse_attention.h"
#include "shared_nodes.h"

namespace onnx_surgeon::attention {

/// What the layers of a model share.
struct Context {
  Context(const Inference& facts, const FuseAttentionOptions& chosen)
      : options(chosen),
        sizes(facts),
        bounds(sizes, MaskBounds::Layers::unbounded),
        likely_bounds(sizes, MaskBounds::Layers::ordinary) {}

  FuseAttentionOptions options;
  Sizes sizes;
  MaskBounds bounds;
  /// For telling whether a row can be wholly masked, which a learnt bias does not do.
  MaskBounds likely_bounds;
  MadeValues made;
};

struct Fusion {
  Outcome outcome;
  /// How the result changes for a row whose keys are all masked; empty if no such row changes.
  std::string masked_rows{};
  std::vector<std::string> notes{};
};

/// Replaces the candidate's second product, or declines.
Fusion write_attention(const Candidate& candidate, Patch& patch, Context& context);

}  // namespace onnx_surgeon::attention
