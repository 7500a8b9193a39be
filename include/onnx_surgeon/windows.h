#pragma once

// The geometry of the window that a convolution or a pool slides over an image.

#include <cstdint>
#include <optional>
#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon {

/// A window along one spatial axis.
struct ONNX_SURGEON_API WindowAxis {
  /// Every member is below this, which keeps the arithmetic far from overflow.
  static constexpr std::int64_t limit = std::int64_t{1} << 30;

  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad_before = 0;
  std::int64_t pad_after = 0;

  /// The pixels from its first tap to its last.
  std::int64_t extent() const { return (kernel - 1) * dilation + 1; }
  /// How far it can move over an axis of `size` pixels; negative if it does not fit.
  std::int64_t travel(std::int64_t size) const { return size + pad_before + pad_after - extent(); }
  /// How many positions it takes, with `ceil_mode` counting one that overhangs the end. Nullopt if
  /// it does not fit, or the size is absurd.
  std::optional<std::int64_t> positions(std::int64_t size, bool ceil_mode) const;
  /// Whether the last position under `ceil_mode` starts past the image, or may for some size if
  /// none is given. Pools leave that position out from opset 22 on, and runtimes differ before.
  bool last_starts_in_padding(std::optional<std::int64_t> size) const;
};

/// The node's `strides`, `dilations` and `pads`, for a kernel of these sizes. The padding is 0 if
/// `auto_pad` is set. Throws `shape_mismatch` if a list has the wrong length or is out of range.
ONNX_SURGEON_API std::vector<WindowAxis> window_axes(const Node& node, const Ints& kernel);

}  // namespace onnx_surgeon
