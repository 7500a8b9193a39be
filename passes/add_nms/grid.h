#pragma once

// The cells of a feature pyramid, for heads that leave decoding to their caller.

#include <cstdint>
#include <vector>

#include "head.h"

namespace onnx_surgeon::nms {

struct Cell {
  double x = 0;
  double y = 0;
  double stride = 0;
};

/// The size of the picture that the network's first layer sees. Throws if it is not fixed.
Size network_size(const HeadContext& context);

std::int64_t cell_count(const Size& picture, std::int64_t stride);

/// Level by level, and row by row.
std::vector<Cell> cells_of(const Size& picture, const Ints& strides);

}  // namespace onnx_surgeon::nms
