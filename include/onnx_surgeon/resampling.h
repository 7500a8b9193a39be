#pragma once

// What a Resize does to each axis, as numbers.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon {

struct ResampledAxis {
  std::size_t axis = 0;
  /// For the nearest pixel, int64[new length]: the pixel that each takes. Otherwise
  /// float64[new length, old length]: how much each pixel counts for each new one.
  Tensor table;
};

/// The axes that change, those that shrink first; or why they cannot be given.
struct Resampling {
  std::vector<ResampledAxis> axes{};
  /// Empty on success.
  std::string refusal{};
};

/// `inputs` are as for `evaluate`, but the first is left out, and has the sizes `dims`. It refuses
/// where runtimes differ, or a table would have more than `max_elements`.
ONNX_SURGEON_API Resampling resampling_of(const Node& resize, const Ints& dims,
                                          const std::vector<std::optional<Tensor>>& inputs,
                                          std::size_t max_elements);

}  // namespace onnx_surgeon
