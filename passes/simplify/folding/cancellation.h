#pragma once

// A BatchNormalization whose mean is many deviations from 0 subtracts two large numbers, and so
// magnifies whatever rounding has done to them.

#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::folding {

/// Up to here, rounding to float16 moves a normalised result by about 0.4%.
inline constexpr double most_float16_cancellation = 4;

/// The largest mean of a BatchNormalization, in deviations; 0 if its statistics are not constants.
double cancellation_in(const Node& norm, const Inference& facts);

/// Whether the node rounds such a mean to half precision, or a weight of the layer before it.
/// ONNX Runtime's CPU provider skips that Cast, so storing its result would change what it gives.
bool is_magnified_cast(const Node& node, const Inference& facts);

}  // namespace onnx_surgeon::folding
