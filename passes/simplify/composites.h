#pragma once

// Operators that exporters spell out in primitives. Each has a file of its own.

#include "rules.h"

namespace onnx_surgeon::rules {

void add_hard_swish(Rules& rules, const std::shared_ptr<StepFinder>& steps);
void add_gelu(Rules& rules);
void add_swish(Rules& rules);
void add_mish(Rules& rules);
void add_layer_norm(Rules& rules);
void add_rms_norm(Rules& rules);
void add_group_norm(Rules& rules);
void add_rotary_embedding(Rules& rules);

/// Whether `node` is a Gelu's 0.5, or the scale or bias of a normalisation in primitives. Runtimes
/// fuse those patterns themselves, but only whole, so a rule must not take the node away.
bool ends_fusable_pattern(const Node& node, const Inference& facts);
bool ends_gelu(const Node& node, const Inference& facts);

/// Before this, GroupNormalization has a scale for each group, and is deprecated.
inline constexpr int per_channel_group_norm_opset = 21;

/// Runtimes have these operators for the two types, and not all have them for doubles.
inline bool is_common_float(DataType dtype) {
  return dtype == DataType::float32 || dtype == DataType::float16;
}

/// A one-element constant that leaves the rank of `x` as it is.
std::optional<double> scalar_beside(const Inference& facts, const Value& constant, const Value& x);

/// How many of the last axes a ReduceMean averages over and keeps; 0 if it does anything else.
std::int64_t trailing_axes(const Node& mean, const Inference& facts);

/// x / sqrt(mean(x * x) + epsilon), the heart of both RMS and layer normalisation.
struct RmsDivision {
  Value x;
  /// The square root; null where the sum is raised to -0.5 instead.
  Value divisor;
  /// The `trailing_axes` of the mean.
  std::int64_t axes = 0;
  /// Absent unless it is one constant.
  std::optional<double> epsilon;
  /// Whether nothing else reads `x`.
  bool is_sole_reader = false;
};
std::optional<RmsDivision> root_mean_square_division(const Node& root, const Inference& facts);

/// Ones for the last `axes` axes of `x`; null unless their sizes are fixed and small.
Value scale_of_ones(const Value& x, std::int64_t axes, Patch& patch);

}  // namespace onnx_surgeon::rules
