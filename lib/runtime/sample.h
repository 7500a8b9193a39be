#pragma once

#include <cstdint>

#include "onnx_surgeon/verify.h"

namespace onnx_surgeon::runtime {

/// One guess at inputs that a model accepts.
struct Guess {
  /// The size of an image's dynamic height and width, and of other axes after the batch.
  std::int64_t side;
  std::int64_t length;
  /// Floats lie in (0, 1], where roots and logarithms are numbers, instead of in (-1, 1].
  bool positive;
  /// The middle axis of three is the batch, as in a recurrent network's state.
  bool batch_second = false;
};

/// The given inputs, and seeded ones for the rest of what `reference` requires. A dimension that
/// `reference` leaves open takes its size from `candidate` before it is guessed.
NamedTensors sample_inputs(const Graph& reference, const Graph& candidate,
                           const VerifyOptions& options, const Guess& guess);

}  // namespace onnx_surgeon::runtime
