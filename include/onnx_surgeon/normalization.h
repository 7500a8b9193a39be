#pragma once

// Normalisations over the last axes of a tensor, for lowerings and for opsets that lack them.

#include <cstdint>

#include "onnx_surgeon/builder.h"

namespace onnx_surgeon {

struct Normalization {
  Value x;
  DataType dtype = DataType::float32;
  /// How many axes, from the last, it works on.
  std::int64_t axes = 1;
  float epsilon = 1e-5F;
  /// An RMS normalisation does not subtract the mean.
  bool centres = true;
};

struct Standardized {
  /// (x - mean) / deviation, in the type of x.
  Value result;
  /// These have float32 at least, as all the arithmetic has. There is no mean unless it centres.
  Value mean;
  Value deviation;
};

/// Writes it in primitives.
ONNX_SURGEON_API Standardized standardize(Builder& build, const Normalization& how);

/// That times `scale`, plus `bias` unless it is null: one LayerNormalization where that fits.
ONNX_SURGEON_API Value normalize(Builder& build, const Normalization& how, Value scale, Value bias);

}  // namespace onnx_surgeon
