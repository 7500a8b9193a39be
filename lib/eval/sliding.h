#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "eval/call.h"
#include "onnx_surgeon/windows.h"

namespace onnx_surgeon::eval {

/// Where a window goes over an image. Each list has one entry for each spatial axis.
struct Sliding {
  /// What a tap covers when it is not in the image.
  static constexpr std::int64_t padding = -1;
  static constexpr std::int64_t beyond = -2;

  /// Over the call's first input, as its attributes say.
  static Sliding over(Call& call, const Ints& kernel, bool ceil_mode = false);
  /// Over the result of a ConvTranspose, with one position for each pixel of its input.
  static Sliding transposed(Call& call, const Ints& kernel);

  /// Calls `visit` for each element of the kernel, with the pixel that it covers in each position.
  void for_each_tap(Call& call,
                    const std::function<void(std::int64_t tap, const Ints& covered)>& visit) const;

  Ints image;
  Ints positions;
  Ints kernel;
  std::vector<WindowAxis> axes;
};

}  // namespace onnx_surgeon::eval
