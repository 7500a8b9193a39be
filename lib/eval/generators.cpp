// Operators that make a tensor from a few numbers.

#include <algorithm>
#include <cmath>

#include "eval/elements.h"
#include "eval/kernels.h"
#include "eval/layout.h"
#include "eval/numbers.h"
#include "onnx_surgeon/graph.h"

namespace onnx_surgeon::eval {
namespace {

Results fold_constant(Call& call) {
  require(call.node().attributes().size() == 1, "it does not have exactly one value");
  const auto value = call.node().output().constant();
  require(value.has_value(), "its value is sparse or malformed");
  call.accept_attributes();
  return *value;
}

Results fold_constant_of_shape(Call& call) {
  require(call.input(0).rank() == 1, "the shape is not a list");
  Ints dims = call.list(0);
  const auto given = call.tensor("value");
  const Tensor value = given ? *given : Tensor::scalar(0, DataType::float32);
  require(value.size() == 1, "the value is not one element");
  const Ints strides(dims.size(), 0);
  return strided(call, value, std::move(dims), strides);
}

Tensor whole_range(Call& call, DataType dtype) {
  const std::int64_t start = call.single_int(0);
  const std::int64_t delta = call.single_int(2);
  require(delta != 0, "the step is zero");
  const std::int64_t distance = checked_add(call.single_int(1), checked_multiply(start, -1));
  const std::int64_t ahead = checked_multiply(distance, delta < 0 ? -1 : 1);
  const std::int64_t step = checked_multiply(delta, delta < 0 ? -1 : 1);
  const Ints dims{ahead > 0 ? (ahead - 1) / step + 1 : 0};
  Ints values(call.reserve(dtype, dims));
  for (std::int64_t i = 0; i < dims[0]; ++i) values[i] = start + i * delta;
  return from_wholes(call, dtype, dims, values);
}

/// Runtimes count the elements in either precision, and either multiply the step or keep adding
/// it. The range folds where that makes no difference beyond rounding.
Tensor real_range(Call& call, DataType dtype) {
  const double start = call.single_real(0);
  const double limit = call.single_real(1);
  const double delta = call.single_real(2);
  const double count = std::max(std::ceil((limit - start) / delta), 0.0);
  require(delta != 0 && std::isfinite(delta) && count < exact_integer_limit, "it has no end");
  const double distance = rounded_to(dtype, limit - start);
  for (const double steps : {distance / delta, rounded_to(dtype, distance / delta)}) {
    require(std::max(std::ceil(steps), 0.0) == count, "its length depends on rounding");
  }
  const Ints dims{static_cast<std::int64_t>(count)};
  Reals values = zeros_for(call, dtype, dims);
  const double tolerance = 1e-6 * std::max(std::abs(start), std::abs(limit));
  double sum = start;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double multiplied = rounded_to(dtype, start + static_cast<double>(i) * delta);
    require(std::abs(sum - multiplied) <= tolerance, "its values depend on rounding");
    values[i] = sum;
    sum = rounded_to(dtype, sum + delta);
  }
  return from_reals(call, dtype, dims, values);
}

Results fold_range(Call& call) {
  const DataType dtype = call.input_like_first(1).dtype();
  call.input_like_first(2);
  call.ignore("stash_type");
  if (is_whole(dtype)) return whole_range(call, dtype);
  require(is_real(dtype), "it takes numbers");
  return real_range(call, dtype);
}

Results fold_eye_like(Call& call) {
  const Tensor& like = call.input(0);
  require(like.rank() == 2, "the input is not a matrix");
  const DataType dtype = call.dtype("dtype", like.dtype());
  const std::int64_t rows = like.dims()[0];
  const std::int64_t columns = like.dims()[1];
  const std::int64_t diagonal = std::clamp(call.integer("k", 0), -rows, columns);
  TensorBuilder result(call, dtype, like.dims());
  const double one = 1;
  for (std::int64_t row = std::max<std::int64_t>(0, -diagonal);
       row < std::min(rows, columns - diagonal); ++row) {
    narrow(dtype, std::span(&one, 1), result.at(row * columns + row + diagonal));
  }
  return result.finish();
}

Results fold_one_hot(Call& call) {
  const Tensor& indices = call.input(0);
  const Tensor& values = call.input(2);
  require(values.dims() == Ints{2}, "the values are not a pair");
  const double depth = std::trunc(call.single_real(1));
  require(depth >= 1 && depth < exact_integer_limit, "the depth is out of range");
  const std::size_t axis = axis_in(call.integer("axis", -1), indices.rank() + 1);
  Ints dims = indices.dims();
  dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(axis), static_cast<std::int64_t>(depth));
  TensorBuilder result(call, values.dtype(), dims);
  const ElementView cells(values);
  result.append(cells.at(0), result.size(), 0);
  const Lines lines(dims, axis);
  const Reals positions = as_doubles(indices);
  for (std::int64_t line = 0; line < lines.count(); ++line) {
    const double position = positions[line];
    require(position == std::trunc(position), "an index is not a whole number");
    require(position >= 0 || call.opset() >= 11, "an index is negative before opset 11");
    if (position < -depth || position >= depth) continue;
    result.set(lines.at(line, index_in(static_cast<std::int64_t>(position), lines.length)),
               cells.at(1));
  }
  return result.finish();
}

}  // namespace

void add_generators(Kernels& kernels) {
  kernels.add("Constant", {1}, fold_constant);
  kernels.add("ConstantOfShape", {9}, fold_constant_of_shape);
  kernels.add("Range", {11}, fold_range);
  kernels.add("EyeLike", {9}, fold_eye_like);
  kernels.add("OneHot", {9}, fold_one_hot);
}

}  // namespace onnx_surgeon::eval
