#pragma once

// Where a frame lies in a network's input.

#include "onnx_surgeon/descriptions.h"
#include "onnx_surgeon/formula.h"

namespace onnx_surgeon {

/// Where a frame lies in the network's input. Each is two whole numbers, y then x, and a constant
/// where the frame's size is fixed.
struct Placement {
  /// The frame's height and width in pixels.
  Value frame;
  /// The top left and the size of the part of the frame that is used: the crop, or else all.
  Value origin;
  Value region;
  /// The size to which the region is scaled.
  Value resized;
  /// Where the scaled region's top left lies in the network's input; negative where it is cut.
  Value offset;
  Value network;
};

/// Computes the placement of `frame_input`, a uint8 input that is as `description` says. The
/// arithmetic is in int64, so no change of precision touches it; the results are cast to `dtype`.
/// Needs opset 11 if the frame's size is open.
ONNX_SURGEON_API Placement place_frame(Formula& formula, Value frame_input,
                                       const InputDescription& description,
                                       DataType dtype = DataType::float32);

}  // namespace onnx_surgeon
