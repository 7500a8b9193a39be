#include "eval/elements.h"

#include <algorithm>
#include <string>
#include <utility>

#include "eval/layout.h"
#include "onnx_surgeon/raw_elements.h"

namespace onnx_surgeon::eval {
namespace {

std::int64_t cell_width(DataType dtype) {
  if (dtype == DataType::string) return sizeof(const std::string*);
  require(bit_width(dtype) != 0, "the element type is unknown");
  return static_cast<std::int64_t>((bit_width(dtype) + 7) / 8);
}

template <std::int64_t Width>
void copy_spaced(std::byte* to, const std::byte* from, std::int64_t count, std::int64_t step) {
  for (std::int64_t i = 0; i < count; ++i) {
    std::memcpy(to + i * Width, from + i * step * Width, Width);
  }
}

void copy_cells(std::byte* to, const std::byte* from, std::int64_t count, std::int64_t step,
                std::int64_t width) {
  if (step == 1) {
    std::memcpy(to, from, count * width);
  } else if (width == 1) {
    copy_spaced<1>(to, from, count, step);
  } else if (width == 2) {
    copy_spaced<2>(to, from, count, step);
  } else if (width == 4) {
    copy_spaced<4>(to, from, count, step);
  } else if (width == 8) {
    copy_spaced<8>(to, from, count, step);
  } else {
    copy_spaced<16>(to, from, count, step);
  }
}

constexpr std::int64_t tile_side = 32;

/// Copies in square tiles of the last axis and `across`, the axis along which the source is
/// contiguous, so that both sides stay in the cache.
void copy_tiled(TensorBuilder& result, const ElementView& elements, const Ints& strides,
                std::int64_t offset, std::size_t across) {
  Ints planes = result.dims();
  const Ints targets = strides_of(planes);
  const std::int64_t rows = std::exchange(planes[across], 1);
  const std::int64_t columns = std::exchange(planes.back(), 1);
  const auto copy_plane = [&](std::int64_t from, std::int64_t to) {
    for (std::int64_t top = 0; top < rows; top += tile_side) {
      for (std::int64_t left = 0; left < columns; left += tile_side) {
        for (std::int64_t row = top; row < std::min(rows, top + tile_side); ++row) {
          copy_cells(result.at(to + row * targets[across] + left),
                     elements.at(from + row + left * strides.back()),
                     std::min(tile_side, columns - left), strides.back(), elements.width());
        }
      }
    }
  };
  for (Walk walk(planes, {&strides, &targets}); walk; walk.next()) {
    for (std::int64_t i = 0; i < walk.run(); ++i) {
      copy_plane(offset + walk.offset(0) + i * walk.step(0), walk.offset(1) + i * walk.step(1));
    }
  }
}

std::optional<std::size_t> axis_to_tile(const Ints& dims, const Ints& strides) {
  if (dims.empty() || dims.back() < tile_side || strides.back() < tile_side) return std::nullopt;
  for (std::size_t axis = 0; axis + 1 < dims.size(); ++axis) {
    if (strides[axis] == 1 && dims[axis] > 1) return axis;
  }
  return std::nullopt;
}

}  // namespace

ElementView::ElementView(Tensor tensor)
    : tensor_(std::move(tensor)), width_(cell_width(tensor_.dtype())) {
  const std::size_t bits = bit_width(tensor_.dtype());
  if (bits >= 8) {
    data_ = tensor_.bytes().data();
    return;
  }
  if (tensor_.dtype() == DataType::string) {
    unpacked_.resize(tensor_.size() * width_);
    for (std::size_t i = 0; i < tensor_.size(); ++i) {
      const std::string* text = &tensor_.strings()[i];
      std::memcpy(&unpacked_[i * width_], static_cast<const void*>(&text), width_);
    }
  } else {
    unpacked_ = unpack_elements(tensor_.bytes(), bits, tensor_.size());
  }
  data_ = unpacked_.data();
}

TensorBuilder::TensorBuilder(Call& call, DataType dtype, Ints dims)
    : dtype_(dtype),
      dims_(std::move(dims)),
      size_(static_cast<std::int64_t>(call.reserve(dtype, dims_))),
      width_(cell_width(dtype)),
      max_bytes_(call.max_bytes()),
      bytes_(size_ * width_) {}

void TensorBuilder::append(const std::byte* elements, std::int64_t count, std::int64_t step) {
  if (count > 0) copy_cells(take(count), elements, count, step, width_);
}

Tensor TensorBuilder::finish() {
  if (dtype_ == DataType::string) {
    std::vector<std::string> strings(size_);
    std::size_t total = 0;
    for (std::int64_t i = 0; i < size_; ++i) {
      const std::string* text = nullptr;
      std::memcpy(static_cast<void*>(&text), at(i), width_);
      if (!text) continue;
      total += text->size();
      require(total <= max_bytes_, "the result would exceed the size budget");
      strings[i] = *text;
    }
    return Tensor::of_strings(std::move(dims_), std::move(strings));
  }
  if (bit_width(dtype_) < 8) bytes_ = pack_elements(bytes_, bit_width(dtype_));
  return {dtype_, std::move(dims_), std::move(bytes_)};
}

Tensor strided(Call& call, const Tensor& source, Ints dims, const Ints& strides,
               std::int64_t offset) {
  // What keeps every element in its place need not read a weight at all.
  if (const std::size_t count = element_count(dims); count == source.size() && offset == 0) {
    const Walk walk(dims, {&strides});
    if (count <= 1 || (walk.step(0) == 1 && std::cmp_equal(walk.run(), count))) {
      return source.reshaped(std::move(dims));
    }
  }
  TensorBuilder result(call, source.dtype(), std::move(dims));
  if (result.size() == 0) return result.finish();
  const ElementView elements(source);
  if (const auto across = axis_to_tile(result.dims(), strides)) {
    copy_tiled(result, elements, strides, offset, *across);
    return result.finish();
  }
  for (Walk walk(result.dims(), {&strides}); walk; walk.next()) {
    result.append(elements.at(offset + walk.offset(0)), walk.run(), walk.step(0));
  }
  return result.finish();
}

Tensor permuted(Call& call, const Tensor& source, const Ints& dims, const Ints& permutation) {
  require(permutation.size() == dims.size(), "the permutation does not match the rank");
  const Ints strides = strides_of(dims);
  Ints new_dims;
  Ints new_strides;
  for (const std::size_t axis : axes_in(permutation, dims.size())) {
    new_dims.push_back(dims[axis]);
    new_strides.push_back(strides[axis]);
  }
  return strided(call, source, std::move(new_dims), new_strides);
}

Tensor take_slices(Call& call, const Tensor& source, std::size_t axis, Ints indices) {
  const Lines lines(source.dims(), axis);
  for (std::int64_t& index : indices) index = index_in(index, lines.length);
  Ints dims = source.dims();
  dims[axis] = std::ssize(indices);
  TensorBuilder result(call, source.dtype(), std::move(dims));
  if (result.size() == 0) return result.finish();
  const ElementView elements(source);
  for (std::int64_t block = 0; block < lines.outer; ++block) {
    for (const std::int64_t index : indices) {
      result.append(elements.at((block * lines.length + index) * lines.inner), lines.inner);
    }
  }
  return result.finish();
}

Tensor concatenated(Call& call, const std::vector<Tensor>& pieces, std::size_t axis) {
  Ints dims = pieces.front().dims();
  dims[axis] = 0;
  for (const Tensor& piece : pieces) {
    require(piece.dtype() == pieces.front().dtype(), "the inputs' element types differ");
    require(piece.rank() == dims.size(), "the inputs' ranks differ");
    for (std::size_t i = 0; i < dims.size(); ++i) {
      require(i == axis || piece.dims()[i] == dims[i], "the inputs' shapes differ");
    }
    dims[axis] = checked_add(dims[axis], piece.dims()[axis]);
  }
  TensorBuilder result(call, pieces.front().dtype(), std::move(dims));
  const Lines lines(result.dims(), axis);
  std::int64_t start = 0;
  for (const Tensor& piece : pieces) {
    if (piece.size() == 0) continue;
    const ElementView elements(piece);
    const std::int64_t run = piece.dims()[axis] * lines.inner;
    for (std::int64_t block = 0; block < lines.outer; ++block) {
      std::memcpy(result.at(block * lines.length * lines.inner + start), elements.at(block * run),
                  run * elements.width());
    }
    start += run;
  }
  return result.finish();
}

}  // namespace onnx_surgeon::eval
