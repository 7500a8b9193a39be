#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon::cli {

/// What a model does with the pixels of an input before its network sees them.
struct Camera {
  /// The input is [B,1,H,3W], with the three channels of a pixel side by side.
  bool packed = false;
  bool bgr = false;
  /// Left, top, width and height.
  std::optional<std::array<std::int64_t, 4>> crop{};
  /// The height and width that the crop is resized to.
  std::optional<std::array<std::int64_t, 2>> target{};
};

/// Reads it from a PreProc node, or from the standard operators that one was lowered to.
Camera camera_of(const Value& input);

}  // namespace onnx_surgeon::cli
