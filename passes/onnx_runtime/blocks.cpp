#include "blocks.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "onnx_surgeon/computed_tensor.h"
#include "onnx_surgeon/raw_elements.h"

namespace onnx_surgeon::contrib {
namespace {

unsigned code_at(const std::byte* packed, std::size_t index, std::size_t bits) {
  const std::size_t bit = index * bits;
  return (std::to_integer<unsigned>(packed[bit / 8]) >> (bit % 8)) & ((1U << bits) - 1);
}

unsigned middle_code(std::size_t bits) { return 1U << (bits - 1); }

Ints dims_of(std::size_t rows, std::size_t columns) {
  return {static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns)};
}

/// Elements `first`, `first + stride` and so on, as float32.
std::vector<float> strided_floats(const Tensor& tensor, std::size_t first, std::size_t stride,
                                  std::size_t count) {
  const std::size_t width = bit_width(tensor.dtype()) / 8;
  const std::byte* source = tensor.bytes().data();
  std::vector<std::byte> picked(count * width);
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(picked.data() + (i * width), source + ((first + (i * stride)) * width), width);
  std::vector<float> floats(count);
  convert_elements(tensor.dtype(), picked.data(), DataType::float32,
                   std::as_writable_bytes(std::span(floats)).data(), count);
  return floats;
}

/// The zero points of one block in `count` columns from `first` on.
std::vector<float> zeros_of(const QuantizedBlocks& blocks, std::size_t block, std::size_t first,
                            std::size_t count) {
  const std::size_t stride = blocks.block_count();
  if (blocks.zero_points && is_floating(blocks.zero_points->dtype()))
    return strided_floats(*blocks.zero_points, (first * stride) + block, stride, count);
  std::vector<float> zeros(count, static_cast<float>(middle_code(blocks.bits)));
  if (!blocks.zero_points) return zeros;
  const std::byte* packed = blocks.zero_points->bytes().data();
  for (std::size_t i = 0; i < count; ++i) {
    const std::byte* column = packed + ((first + i) * blocks.packed_size(stride));
    zeros[i] = static_cast<float>(code_at(column, block, blocks.bits));
  }
  return zeros;
}

/// Writes `count` elements of one row, from column `first` on.
void dequantize_run(const QuantizedBlocks& blocks, std::size_t row, std::size_t first,
                    std::size_t count, std::byte* out) {
  const std::size_t stride = blocks.block_count();
  const std::size_t block = blocks.groups.empty() ? row / blocks.block_size
                                                  : static_cast<std::size_t>(blocks.groups[row]);
  std::vector<float> weights =
      strided_floats(blocks.scales, (first * stride) + block, stride, count);
  const std::vector<float> zeros = zeros_of(blocks, block, first, count);
  const std::size_t column_bytes = blocks.packed_size(stride * blocks.block_size);
  const std::byte* column = blocks.codes.bytes().data() + (first * column_bytes);
  for (std::size_t i = 0; i < count; ++i, column += column_bytes)
    weights[i] *= static_cast<float>(code_at(column, row, blocks.bits)) - zeros[i];
  convert_elements(DataType::float32, std::as_bytes(std::span(weights)).data(),
                   blocks.scales.dtype(), out, count);
}

/// Turns columns of packed codes into a tensor [rows, columns] of `dtype`, flipping some bits.
Tensor by_rows(const Tensor& packed, std::size_t rows, std::size_t columns, DataType dtype,
               unsigned flipped) {
  // A few columns at a time stay in the cache.
  constexpr std::size_t tile = 64;
  const std::size_t bits = bit_width(dtype);
  const std::size_t column_bytes = packed.byte_size() / columns;
  std::vector<std::byte> bytes(((rows * columns * bits) + 7) / 8);
  std::vector<std::byte> source(tile * column_bytes);
  for (std::size_t first = 0; first < columns; first += tile) {
    const std::size_t count = std::min(tile, columns - first);
    packed.read(first * column_bytes, std::span(source).first(count * column_bytes));
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < count; ++i) {
        const unsigned code = code_at(source.data() + (i * column_bytes), row, bits) ^ flipped;
        const std::size_t bit = ((row * columns) + first + i) * bits;
        bytes[bit / 8] |= static_cast<std::byte>(code << (bit % 8));
      }
    }
  }
  return {dtype, dims_of(rows, columns), std::move(bytes)};
}

/// Calls `write(row, first column, count, out)` for each row's part of a chunk of a matrix.
template <class WriteRun>
Tensor computed_matrix(DataType dtype, std::size_t rows, std::size_t columns, WriteRun write) {
  const std::size_t width = bit_width(dtype) / 8;
  return computed_tensor(dtype, dims_of(rows, columns),
                         [=](std::size_t first, std::size_t count, std::byte* out) {
                           for (std::size_t done = 0; done < count;) {
                             const std::size_t column = (first + done) % columns;
                             const std::size_t run = std::min(count - done, columns - column);
                             write((first + done) / columns, column, run, out + (done * width));
                             done += run;
                           }
                         });
}

Tensor scales_by_rows(const QuantizedBlocks& blocks) {
  const auto write = [scales = blocks.scales, stride = blocks.block_count()](
                         std::size_t block, std::size_t first, std::size_t count, std::byte* out) {
    const auto floats = strided_floats(scales, (first * stride) + block, stride, count);
    convert_elements(DataType::float32, std::as_bytes(std::span(floats)).data(), scales.dtype(),
                     out, count);
  };
  return computed_matrix(blocks.scales.dtype(), blocks.block_count(), blocks.columns, write);
}

void dequantize_run(const QuantizedTable& table, std::size_t row, std::size_t first,
                    std::size_t count, std::byte* out) {
  const std::size_t bits = table.bits;
  const std::size_t blocks = table.scales.size() / table.rows;
  const std::vector<float> scales = strided_floats(table.scales, row * blocks, 1, blocks);
  // With its top bit flipped, a signed code is an unsigned one, and so is its zero point.
  const unsigned flipped = table.codes.dtype() == DataType::int4 ? middle_code(bits) : 0;
  const bool is_bytes = table.codes.dtype() == DataType::uint8;
  const std::size_t zeros_per_row = is_bytes ? ((blocks * bits) + 7) / 8 * 8 / bits : blocks;
  const std::byte* zeros = table.zero_points ? table.zero_points->bytes().data() : nullptr;
  const unsigned usual_zero = is_bytes ? middle_code(bits) : 0;
  const std::byte* codes = table.codes.bytes().data();
  std::vector<float> weights(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t block = (first + i) / table.block_size;
    const unsigned code = code_at(codes, (row * table.columns) + first + i, bits);
    const unsigned zero = zeros ? code_at(zeros, (row * zeros_per_row) + block, bits) : usual_zero;
    weights[i] =
        (static_cast<float>(code ^ flipped) - static_cast<float>(zero ^ flipped)) * scales[block];
  }
  convert_elements(DataType::float32, std::as_bytes(std::span(weights)).data(),
                   table.scales.dtype(), out, count);
}

template <class Quantized>
Tensor dequantized_matrix(const Quantized& source) {
  return computed_matrix(source.scales.dtype(), source.rows, source.columns,
                         [source](auto... run) { dequantize_run(source, run...); });
}

}  // namespace

std::size_t block_size(const Writer& w, std::int64_t fallback) {
  const std::int64_t size = w.node.int_attribute("block_size", fallback);
  if (size < 16 || size > (1 << 30) || !std::has_single_bit(static_cast<std::uint64_t>(size)))
    refuse("its block_size is not a power of two from 16 on");
  return static_cast<std::size_t>(size);
}

std::size_t code_bits(const Writer& w) {
  const std::int64_t bits = w.node.int_attribute("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) refuse("it does not have 2, 4 or 8 bits");
  return static_cast<std::size_t>(bits);
}

Tensor dequantized(const QuantizedBlocks& blocks) { return dequantized_matrix(blocks); }
Tensor dequantized(const QuantizedTable& table) { return dequantized_matrix(table); }

std::optional<LinearBlocks> as_linear_blocks(const QuantizedBlocks& blocks) {
  const bool has_float_zeros = blocks.zero_points && is_floating(blocks.zero_points->dtype());
  if (blocks.bits == 2 || has_float_zeros || !blocks.groups.empty()) return std::nullopt;
  if (!blocks.zero_points) {
    // Flipping the top bit subtracts the middle code, which leaves no zero point to write.
    const DataType dtype = blocks.bits == 4 ? DataType::int4 : DataType::int8;
    return LinearBlocks{
        by_rows(blocks.codes, blocks.rows, blocks.columns, dtype, middle_code(blocks.bits)),
        scales_by_rows(blocks)};
  }
  const DataType dtype = blocks.bits == 4 ? DataType::uint4 : DataType::uint8;
  return LinearBlocks{by_rows(blocks.codes, blocks.rows, blocks.columns, dtype, 0),
                      scales_by_rows(blocks),
                      by_rows(*blocks.zero_points, blocks.block_count(), blocks.columns, dtype, 0)};
}

}  // namespace onnx_surgeon::contrib
