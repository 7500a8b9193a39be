// MatMul and Gemm.

#include <algorithm>

#include "eval/elements.h"
#include "eval/kernels.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

/// Adds `terms` rows of `right`, each times its factor, to `width` sums.
template <std::int64_t terms>
void add_terms(double* __restrict sums, std::int64_t width, const double* factors,
               const double* right, std::int64_t stride) {
  for (std::int64_t j = 0; j < width; ++j) {
    double sum = sums[j];
    for (std::int64_t k = 0; k < terms; ++k) sum += factors[k] * right[k * stride + j];
    sums[j] = sum;
  }
}

/// Adds the product of two row-major matrices to `result`, each element's terms in their order. A
/// library's order follows the processor's vectors and caches, and its rounding with that.
void add_product(double* result, const double* left, const double* right, std::int64_t rows,
                 std::int64_t depth, std::int64_t columns) {
  // A tile of `right` stays in the cache while every row uses it.
  constexpr std::int64_t tile_rows = 64;
  constexpr std::int64_t tile_columns = 256;
  constexpr std::int64_t unrolled = 8;
  for (std::int64_t top = 0; top < depth; top += tile_rows) {
    const std::int64_t bottom = std::min(top + tile_rows, depth);
    for (std::int64_t j = 0; j < columns; j += tile_columns) {
      const std::int64_t width = std::min(tile_columns, columns - j);
      for (std::int64_t i = 0; i < rows; ++i) {
        double* sums = result + i * columns + j;
        std::int64_t k = top;
        for (; k + unrolled <= bottom; k += unrolled) {
          add_terms<unrolled>(sums, width, left + i * depth + k, right + k * columns + j, columns);
        }
        for (; k < bottom; ++k) {
          add_terms<1>(sums, width, left + i * depth + k, right + k * columns + j, columns);
        }
      }
    }
  }
}

/// The products of two stacks of matrices, whose batch dimensions broadcast.
Reals matrix_products(Call& call, const Tensor& a, const Tensor& b, Ints& dims) {
  require(is_real(a.dtype()) || is_whole(a.dtype()), "it takes numbers");
  const std::int64_t rows = a.dims()[a.rank() - 2];
  const std::int64_t depth = a.dims().back();
  const std::int64_t columns = b.dims().back();
  require(b.dims()[b.rank() - 2] == depth, "the inner dimensions differ");
  const Ints a_batch = part(a.dims(), 0, a.rank() - 2);
  const Ints b_batch = part(b.dims(), 0, b.rank() - 2);
  const Ints batch = broadcast_dims(a_batch, b_batch);
  dims = joined(batch, {rows, columns});
  call.spend(static_cast<double>(element_count(dims)) * static_cast<double>(depth));
  Reals result = zeros_for(call, a.dtype(), dims);
  if (result.empty() || depth == 0) return result;

  const std::vector<Reals> factors = exact_factors({a, b}, static_cast<double>(depth));
  const Ints a_strides = broadcast_strides(a_batch, batch);
  const Ints b_strides = broadcast_strides(b_batch, batch);
  double* next = result.data();
  for (Walk walk(batch, {&a_strides, &b_strides}); walk; walk.next()) {
    for (std::int64_t i = 0; i < walk.run(); ++i, next += rows * columns) {
      const double* left = &factors[0][(walk.offset(0) + i * walk.step(0)) * rows * depth];
      const double* right = &factors[1][(walk.offset(1) + i * walk.step(1)) * depth * columns];
      add_product(next, left, right, rows, depth, columns);
    }
  }
  return result;
}

Results fold_mat_mul(Call& call) {
  const Tensor& a = call.input(0);
  const Tensor& b = call.input_like_first(1);
  require(a.rank() > 0 && b.rank() > 0, "it does not take scalars");
  Ints dims;
  const Reals result = matrix_products(call, a.rank() == 1 ? a.reshaped({1, a.dims()[0]}) : a,
                                       b.rank() == 1 ? b.reshaped({b.dims()[0], 1}) : b, dims);
  if (a.rank() == 1) dims.erase(dims.end() - 2);
  if (b.rank() == 1) dims.pop_back();
  return from_reals(call, a.dtype(), std::move(dims), result);
}

/// The operand with its last two axes swapped, if the attribute `transposed` says so.
Tensor gemm_operand(Call& call, std::size_t index, const char* transposed) {
  const Tensor& operand = call.input_like_first(index);
  const std::size_t rank = operand.rank();
  const bool takes_any_rank = index == 0 && call.opset() >= 29;
  require((takes_any_rank ? rank > 0 : rank == 2) && is_real(operand.dtype()),
          "it takes floating-point matrices");
  if (!call.flag(transposed) || rank == 1) return operand;
  Ints order = counting(rank);
  std::swap(order[rank - 2], order[rank - 1]);
  Call scratch = call.with_budget(operand.byte_size());
  return permuted(scratch, operand, operand.dims(), order);
}

Results fold_gemm(Call& call) {
  const Tensor a = gemm_operand(call, 0, "transA");
  Ints dims;
  Reals result = matrix_products(call, a.rank() == 1 ? a.reshaped({1, a.dims()[0]}) : a,
                                 gemm_operand(call, 1, "transB"), dims);
  if (a.rank() == 1) dims.erase(dims.begin());
  const double alpha = call.real("alpha", 1);
  const double beta = call.real("beta", 1);
  for (double& value : result) value *= alpha;
  if (call.has(2)) {
    const Reals c = reals(call.input_like_first(2));
    if (beta == 0 && call.opset() < 29) require_finite(c);
    const Ints strides = broadcast_strides(call.input(2).dims(), dims);
    auto next = result.begin();
    for (Walk walk(dims, {&strides}); walk && beta != 0; walk.next()) {
      for (std::int64_t i = 0; i < walk.run(); ++i) {
        *next++ += beta * c[walk.offset(0) + i * walk.step(0)];
      }
    }
  }
  return from_reals(call, a.dtype(), std::move(dims), result);
}

}  // namespace

void add_matrices(Kernels& kernels) {
  kernels.add("MatMul", {1}, fold_mat_mul);
  kernels.add("Gemm", {7}, fold_gemm);
}

}  // namespace onnx_surgeon::eval
