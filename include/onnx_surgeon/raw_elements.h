#pragma once

// Runs of elements outside any tensor, laid out as in ONNX's `raw_data`. No pointer needs to be
// aligned.

#include <cstddef>
#include <span>
#include <vector>

#include "onnx_surgeon/data_type.h"

namespace onnx_surgeon {

/// Converts as `Tensor::cast` does. Throws unless both types are plain; see `Tensor::is_plain`.
ONNX_SURGEON_API void convert_elements(DataType from, const std::byte* in, DataType to,
                                       std::byte* out, std::size_t count);

/// Gives each of the first `count` elements, of fewer than 8 `bits`, a byte of its own.
ONNX_SURGEON_API std::vector<std::byte> unpack_elements(std::span<const std::byte> packed,
                                                        std::size_t bits, std::size_t count);

/// The reverse: the low `bits` of each byte, one after the other from the lowest bit on.
ONNX_SURGEON_API std::vector<std::byte> pack_elements(std::span<const std::byte> elements,
                                                      std::size_t bits);

}  // namespace onnx_surgeon
