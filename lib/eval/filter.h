#pragma once

#include <algorithm>
#include <cmath>

namespace onnx_surgeon::eval {

/// Linear or cubic interpolation.
struct Filter {
  bool cubic = false;
  double coefficient = -0.75;

  /// How much a pixel counts for a sample that is `distance` away.
  double weight(double distance) const {
    const double x = std::abs(distance);
    if (!cubic) return std::max(1 - x, 0.0);
    if (x <= 1) return ((coefficient + 2) * x - (coefficient + 3)) * x * x + 1;
    return x < 2 ? coefficient * (((x - 5) * x + 8) * x - 4) : 0;
  }
};

}  // namespace onnx_surgeon::eval
