// MatMul and Gemm. This is the only file that includes Eigen.

#include <Eigen/Core>
#include <algorithm>

#include "eval/elements.h"
#include "eval/kernels.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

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
      Eigen::Map<RowMajorMatrix>(next, rows, columns).noalias() +=
          Eigen::Map<const RowMajorMatrix>(left, rows, depth) *
          Eigen::Map<const RowMajorMatrix>(right, depth, columns);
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
