#pragma once

#include "onnx_surgeon/samples.h"

namespace onnx_surgeon {

/// `sample_inputs` for two graphs: a dimension that `reference` leaves open takes its size from
/// `candidate` before it is guessed.
NamedTensors sample_for_both(const Graph& reference, const Graph& candidate,
                             const SampleOptions& options);

}  // namespace onnx_surgeon
