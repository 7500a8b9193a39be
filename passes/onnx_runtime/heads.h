#pragma once

// What the attention operators share. B is the batch, H the heads, S the queries, T the keys, and D
// the size of a head.

#include "contrib.h"

namespace onnx_surgeon::contrib {

/// [B,S,H*D] to [B,H,S,D], and back.
Value split_heads(Writer& w, Value hidden, std::int64_t heads);
Value merge_heads(Writer& w, Value heads);

/// D, given H*D; unknown unless it divides.
Dim head_size(const Dim& hidden, std::int64_t heads);

/// Q K' [B,H,S,T], times the node's `scale`. It is float32 at least, so that a 16-bit model can add
/// the lowest float32 as a mask, and have no row of infinities.
Value attention_scores(Writer& w, Value query, Value key);

/// The result [B,S,H*D], from the probabilities [B,H,S,T].
Value weigh_values(Writer& w, Value probabilities, Value value);

/// The scalar of `dtype` that rules a key out.
Value lowest_score(Writer& w, DataType dtype);

}  // namespace onnx_surgeon::contrib
