#pragma once

#include "contrib.h"

namespace onnx_surgeon::contrib {

/// Turns pairs of a head's elements by the angles of each token's position.
class Rotation {
 public:
  /// The caches are [positions, pairs], and `positions` is [B or 1, S]. A pair is two neighbours if
  /// `interleaved`, and else one element from each half.
  Rotation(Writer& writer, Value cos_cache, Value sin_cache, Value positions, bool interleaved);

  /// Of [B,H,S,D]. What lies beyond the pairs stays as it is.
  Value apply(Value heads) const;

 private:
  Writer* writer_;
  std::int64_t pairs_;
  bool interleaved_;
  Value cos_;
  Value sin_;
};

}  // namespace onnx_surgeon::contrib
