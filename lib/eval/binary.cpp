#include "eval/binary.h"

#include <algorithm>
#include <array>

#include "eval/elements.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

/// Widens part of the walk's run. Broadcasting leaves only steps of 0 and 1.
template <class T>
void widen_run(DataType dtype, const ElementView& cells, std::int64_t offset, std::int64_t step,
               std::span<T> values) {
  widen(dtype, cells.at(offset), step == 0 ? values.first(1) : values);
  if (step == 0) std::fill(values.begin() + 1, values.end(), values.front());
}

template <class T>
Tensor combine_rows(Call& call, const Tensor& a, const Tensor& b, Row<T> row, DataType dtype,
                    bool wraps = true) {
  if (!row) refuse("it does not take elements of type " + to_string(a.dtype()));
  TensorBuilder result(call, dtype, broadcast_dims(a.dims(), b.dims()));
  const Ints a_strides = broadcast_strides(a.dims(), result.dims());
  const Ints b_strides = broadcast_strides(b.dims(), result.dims());
  const ElementView a_cells(a);
  const ElementView b_cells(b);
  std::array<T, chunk_size> a_buffer;
  std::array<T, chunk_size> b_buffer;
  for (Walk walk(result.dims(), {&a_strides, &b_strides}); walk; walk.next()) {
    for (std::int64_t done = 0; done < walk.run(); done += chunk_size) {
      const std::int64_t count = std::min(chunk_size, walk.run() - done);
      const std::span<T> left(a_buffer.data(), count);
      const std::span<T> right(b_buffer.data(), count);
      widen_run(a.dtype(), a_cells, walk.offset(0) + done * walk.step(0), walk.step(0), left);
      widen_run(b.dtype(), b_cells, walk.offset(1) + done * walk.step(1), walk.step(1), right);
      row(left, right);
      if constexpr (std::signed_integral<T>) {
        if (!wraps) require_fit(a.dtype(), left);
      }
      narrow(dtype, left, result.take(count));
    }
  }
  return result.finish();
}

}  // namespace

Tensor combine(Call& call, const Tensor& a, const Tensor& b, const Binary& operation,
               DataType result) {
  const DataType dtype = a.dtype();
  require(dtype == b.dtype(), "the inputs' element types differ");
  if (is_real(dtype)) return combine_rows(call, a, b, operation.real, result);
  require(is_whole(dtype) || dtype == DataType::boolean, "it does not take this element type");
  if (!is_signed_integer(dtype)) return combine_rows(call, a, b, operation.unsigned_whole, result);
  return combine_rows(call, a, b, operation.signed_whole, result, operation.wraps);
}

Tensor combine_as_reals(Call& call, const Tensor& a, const Tensor& b, Row<double> row,
                        DataType result) {
  return combine_rows(call, a, b, row, result);
}

Kernel numeric_kernel(Binary operation) {
  return [operation](Call& call) -> Results {
    const Tensor& a = call.input(0);
    require(a.dtype() != DataType::boolean, "it does not take booleans");
    return combine(call, a, call.input(1), operation, a.dtype());
  };
}

}  // namespace onnx_surgeon::eval
