#pragma once

// Elements in whole bytes, so that one routine moves every element type: a packed element
// gets a byte of its own, and a string is a pointer to it (null for the empty one).

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "eval/call.h"

namespace onnx_surgeon::eval {

/// A tensor's elements, for reading. They may not be aligned.
class ElementView {
 public:
  explicit ElementView(Tensor tensor);
  ElementView(const ElementView&) = delete;
  ElementView& operator=(const ElementView&) = delete;

  const std::byte* at(std::int64_t index) const { return data_ + index * width_; }
  std::int64_t width() const { return width_; }

 private:
  Tensor tensor_;
  std::vector<std::byte> unpacked_;
  const std::byte* data_ = nullptr;
  std::int64_t width_;
};

/// A result under construction, at first all zero. Making one checks the budget.
class TensorBuilder {
 public:
  TensorBuilder(Call& call, DataType dtype, Ints dims);

  const Ints& dims() const { return dims_; }
  std::int64_t size() const { return size_; }
  std::byte* at(std::int64_t index) { return bytes_.data() + index * width_; }
  /// The next `count` elements, for the caller to fill.
  std::byte* take(std::int64_t count) {
    filled_ += count;
    return at(filled_ - count);
  }
  void append(const std::byte* elements, std::int64_t count = 1) {
    if (count > 0) std::memcpy(take(count), elements, count * width_);
  }
  /// Appends `count` elements that lie `step` apart.
  void append(const std::byte* elements, std::int64_t count, std::int64_t step);
  void set(std::int64_t index, const std::byte* element) {
    std::memcpy(at(index), element, width_);
  }

  Tensor finish();

 private:
  DataType dtype_;
  Ints dims_;
  std::int64_t size_;
  std::int64_t width_;
  std::size_t max_bytes_;
  std::int64_t filled_ = 0;
  std::vector<std::byte> bytes_;
};

/// The array of `dims` whose element at an index is `source[offset + index · strides]`.
Tensor strided(Call& call, const Tensor& source, Ints dims, const Ints& strides,
               std::int64_t offset = 0);
/// `source`, seen as an array of `dims`, with its axes in another order.
Tensor permuted(Call& call, const Tensor& source, const Ints& dims, const Ints& permutation);
/// The slices of `source` along `axis` that `indices` name; they are checked here.
Tensor take_slices(Call& call, const Tensor& source, std::size_t axis, Ints indices);
Tensor concatenated(Call& call, const std::vector<Tensor>& pieces, std::size_t axis);

}  // namespace onnx_surgeon::eval
