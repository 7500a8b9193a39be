#pragma once

// Arithmetic on dimensions, axes and strides.

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "eval/call.h"

namespace onnx_surgeon::eval {

/// Refuses negative dimensions and absurd shapes, empty ones included. Once a shape has passed,
/// no product of its dimensions overflows, and a loop over some of them is bounded.
std::size_t element_count(const Ints& dims);

/// The product of the dimensions from `first` up to `last`, of a shape that has been counted.
std::int64_t product(const Ints& dims, std::size_t first, std::size_t last);
inline std::int64_t product_from(const Ints& dims, std::size_t first) {
  return product(dims, first, dims.size());
}

/// These refuse on overflow.
std::int64_t checked_add(std::int64_t a, std::int64_t b);
std::int64_t checked_multiply(std::int64_t a, std::int64_t b);

/// An axis in [-rank, rank), counted from the front.
std::size_t axis_in(std::int64_t axis, std::size_t rank);
/// The same for several, which must all differ.
std::vector<std::size_t> axes_in(const Ints& axes, std::size_t rank);
/// An index in [-size, size), counted from the front.
std::int64_t index_in(std::int64_t index, std::int64_t size);
/// 0, 1, ... count - 1.
Ints counting(std::size_t count);
/// The dimensions from `first` up to `last`.
Ints part(const Ints& dims, std::size_t first, std::size_t last);
Ints joined(Ints front, const Ints& back);

Ints strides_of(const Ints& dims);
Ints broadcast_dims(const Ints& a, const Ints& b);
/// The strides that read an array of `dims` as if it had been broadcast to `target`.
Ints broadcast_strides(const Ints& dims, const Ints& target);

inline std::int64_t offset_of(const Ints& index, const Ints& strides) {
  std::int64_t offset = 0;
  for (std::size_t i = 0; i < index.size(); ++i) offset += index[i] * strides[i];
  return offset;
}
/// Steps `index` to the next position in `dims`; after the last, returns false with it all zero.
bool advance(Ints& index, const Ints& dims);

/// An array seen as `outer` blocks of `length` rows of `inner` elements. A line runs along
/// `length`.
struct Lines {
  Lines(const Ints& dims, std::size_t axis) : Lines(dims, axis, axis + 1) {}
  /// Takes the axes from `first` up to `last` as one.
  Lines(const Ints& dims, std::size_t first, std::size_t last)
      : outer(product(dims, 0, first)),
        length(product(dims, first, last)),
        inner(product_from(dims, last)) {}

  std::int64_t count() const { return outer * inner; }
  std::int64_t at(std::int64_t line, std::int64_t position) const {
    return (line / inner * length + position) * inner + line % inner;
  }

  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

/// Visits a shape in order, in the longest runs over which every operand has a fixed step:
///
///     for (Walk walk(dims, {&strides}); walk; walk.next()) ...
class Walk {
 public:
  static constexpr std::size_t max_operands = 3;

  Walk(const Ints& dims, std::initializer_list<const Ints*> strides);

  explicit operator bool() const { return !done_; }
  void next();
  std::int64_t run() const { return inner_.size; }
  std::int64_t step(std::size_t operand) const { return inner_.strides[operand]; }
  std::int64_t offset(std::size_t operand) const { return offsets_[operand]; }

 private:
  struct Axis {
    std::int64_t size = 1;
    std::int64_t position = 0;
    std::array<std::int64_t, max_operands> strides{};
  };

  std::vector<Axis> outer_;
  Axis inner_;
  std::array<std::int64_t, max_operands> offsets_{};
  bool done_ = false;
};

}  // namespace onnx_surgeon::eval
