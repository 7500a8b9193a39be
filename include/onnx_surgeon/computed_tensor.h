#pragma once

// Weights that are computed as they are saved, and so need little memory.

#include <cstddef>
#include <functional>

#include "onnx_surgeon/tensor.h"

namespace onnx_surgeon {

/// Writes `count` elements of a result, from element `first` on. `out` may not be aligned.
using ChunkFunction = std::function<void(std::size_t first, std::size_t count, std::byte* out)>;

/// A tensor of a plain type that, if it is large, is computed only as it is read or saved.
/// `compute` must own what it reads, and may be called from several threads at once.
ONNX_SURGEON_API Tensor computed_tensor(DataType dtype, Ints dims, ChunkFunction compute);

}  // namespace onnx_surgeon
