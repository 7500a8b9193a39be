#include "grid.h"

#include "inputs.h"
#include "onnx_surgeon/spelling.h"

namespace onnx_surgeon::nms {
namespace {

std::int64_t cells_along(std::int64_t side, std::int64_t stride) {
  return (side + stride - 1) / stride;
}

}  // namespace

Size network_size(const HeadContext& context) {
  const Size size = picture_size(context.graph);
  if (size[0] <= 0 || size[1] <= 0) {
    throw Error(ErrorCode::invalid_argument,
                "the boxes are not decoded yet, and that needs the picture's size, which the model "
                "leaves open")
        .hint("give it with " + spell_option("img-size"));
  }
  return size;
}

std::int64_t cell_count(const Size& picture, std::int64_t stride) {
  return cells_along(picture[0], stride) * cells_along(picture[1], stride);
}

std::vector<Cell> cells_of(const Size& picture, const Ints& strides) {
  std::vector<Cell> cells;
  for (const std::int64_t stride : strides) {
    for (std::int64_t y = 0; y < cells_along(picture[0], stride); ++y) {
      for (std::int64_t x = 0; x < cells_along(picture[1], stride); ++x) {
        cells.push_back(
            {static_cast<double>(x), static_cast<double>(y), static_cast<double>(stride)});
      }
    }
  }
  return cells;
}

}  // namespace onnx_surgeon::nms
