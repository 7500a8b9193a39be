#pragma once

// Per-channel scales and shifts, and the layers whose weights can take them in.

#include "rules.h"

namespace onnx_surgeon::rules {

/// One number for each channel, or one for all.
struct Channels {
  std::vector<double> values;

  double operator[](std::size_t channel) const { return values[values.size() == 1 ? 0 : channel]; }
  bool all(double number) const;
  bool fits(std::int64_t count) const { return values.size() == 1 || std::ssize(values) == count; }
};

/// y = x * scale + shift, where y has the shape of x.
struct Affine {
  Value x{};
  Channels scale{{1.0}};
  Channels shift{{0.0}};
  /// The channels' axis, counted from the end as -1, -2...; 0 if all channels are alike.
  std::int64_t axis = 0;
  /// For a BatchNormalization in half precision, its `cancellation_in`.
  double cancellation = 0;

  bool runs_along(std::int64_t wanted, std::int64_t count) const {
    return (axis == 0 || axis == wanted) && scale.fits(count) && shift.fits(count);
  }
};

/// What an inference-mode BatchNormalization, or an Add, Sub, Mul or Div with a constant, does to
/// its floating-point input.
std::optional<Affine> affine_of(const Node& node, const Inference& facts);

/// Builds a Conv, ConvTranspose, Gemm, MatMul or normalisation that does `affine` after `layer`'s
/// work. Returns null if there is none; where that is for safety, `refusal` says why.
Value absorb_after(const Node& layer, const Affine& affine, Patch& patch, std::string& refusal);

/// The same for a Conv, Gemm or MatMul that does `affine` to `affine.x` before its work.
Value absorb_before(const Node& layer, const Affine& affine, Patch& patch, std::string& refusal);

}  // namespace onnx_surgeon::rules
