#pragma once

// Element-wise operators of two operands, with broadcasting.

#include <concepts>
#include <cstdint>
#include <span>

#include "eval/kernels.h"

namespace onnx_surgeon::eval {

/// Replaces each element of the left operand with the result.
template <class T>
using Row = void (*)(std::span<T> left, std::span<const T> right);

/// One operation in each compute type; null where it does not apply.
struct Binary {
  Row<double> real = nullptr;
  Row<std::int64_t> signed_whole = nullptr;
  /// Also takes booleans.
  Row<std::uint64_t> unsigned_whole = nullptr;
  /// Whether a signed result may lose its high bits. Otherwise it must fit.
  bool wraps = false;
};

template <class Operation, class T>
constexpr Row<T> row_of() {
  if constexpr (std::invocable<Operation, T, T>) {
    return [](std::span<T> left, std::span<const T> right) {
      for (std::size_t i = 0; i < left.size(); ++i) left[i] = Operation()(left[i], right[i]);
    };
  } else {
    return nullptr;
  }
}

/// Applies a stateless function to whichever compute types it accepts.
template <class Operation>
constexpr Binary binary_of(Operation /*operation*/, bool wraps = false) {
  return {row_of<Operation, double>(), row_of<Operation, std::int64_t>(),
          row_of<Operation, std::uint64_t>(), wraps};
}

/// `a` and `b` must have one element type.
Tensor combine(Call& call, const Tensor& a, const Tensor& b, const Binary& operation,
               DataType result);
/// Computes in doubles, whatever the element types.
Tensor combine_as_reals(Call& call, const Tensor& a, const Tensor& b, Row<double> row,
                        DataType result);

/// A kernel for two numeric inputs, whose result has their type.
Kernel numeric_kernel(Binary operation);

extern const Binary addition;
extern const Binary multiplication;
extern const Binary minimum;
extern const Binary maximum;

}  // namespace onnx_surgeon::eval
