#pragma once

// Weights that are quantised in blocks.

#include <cstddef>
#include <optional>
#include <vector>

#include "contrib.h"

namespace onnx_surgeon::contrib {

/// The node's attribute, which must be a power of two from 16 on.
std::size_t block_size(const Writer& w, std::int64_t fallback);
/// Likewise `bits`, which must be 2, 4 or 8.
std::size_t code_bits(const Writer& w);

/// MatMulNBits' weight. Each of N columns is K codes in blocks, packed from the lowest bit on, and
/// each block has a scale and a zero point. The sizes of the tensors have been checked.
struct QuantizedBlocks {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t bits = 0;
  std::size_t block_size = 0;
  Tensor codes;
  Tensor scales;
  /// Packed like the codes, or else floats. Without them, zero is the middle code.
  std::optional<Tensor> zero_points{};
  /// The block whose scale each row has, if that is not its own.
  Ints groups{};

  /// In each column.
  std::size_t block_count() const { return (rows + block_size - 1) / block_size; }
  /// The bytes that `count` codes take.
  std::size_t packed_size(std::size_t count) const { return ((count * bits) + 7) / 8; }
};

/// The weight [K,N] in the type of the scales, which is computed only as it is read or saved.
Tensor dequantized(const QuantizedBlocks& blocks);

/// The inputs of a DequantizeLinear in blocks along the first axis of [K,N].
struct LinearBlocks {
  Tensor codes;
  Tensor scales;
  std::optional<Tensor> zero_points{};
};

/// Nullopt unless it has 4 or 8 bits, whole zero points and no groups.
std::optional<LinearBlocks> as_linear_blocks(const QuantizedBlocks& blocks);

/// GatherBlockQuantized's table, whose rows are cut into blocks. Codes and zero points are packed
/// from the lowest bit on. The sizes of the tensors have been checked.
struct QuantizedTable {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t bits = 0;
  std::size_t block_size = 0;
  Tensor codes;
  Tensor scales;
  /// Without them, zero is the middle code in bytes, and 0 in a 4-bit type.
  std::optional<Tensor> zero_points{};
};

Tensor dequantized(const QuantizedTable& table);

}  // namespace onnx_surgeon::contrib
