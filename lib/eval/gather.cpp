// Operators that read or write elements by index.

#include <algorithm>
#include <cmath>
#include <utility>

#include "eval/binary.h"
#include "eval/elements.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

Ints index_values(const Tensor& indices) {
  require(indices.dtype() == DataType::int64 || indices.dtype() == DataType::int32,
          "the indices are neither int32 nor int64");
  return wholes(indices);
}

/// The parts of a tensor that indices name: `run` elements from each offset.
struct Selection {
  Ints offsets;
  std::int64_t run = 1;
  /// The shape of all the parts together.
  Ints dims;
};

Selection select_elements(Call& call) {
  const Ints& dims = call.input(0).dims();
  const Tensor& indices = call.input(1);
  const std::size_t axis = axis_in(call.integer("axis", 0), dims.size());
  require(indices.rank() == dims.size(), "the indices and the data differ in rank");
  for (std::size_t i = 0; i < dims.size(); ++i) {
    require(i == axis || indices.dims()[i] <= dims[i], "the indices are larger than the data");
  }
  Selection selection{.offsets = index_values(indices), .dims = indices.dims()};
  Ints strides = strides_of(dims);
  const std::int64_t stride = std::exchange(strides[axis], 0);
  auto offset = selection.offsets.begin();
  for (Walk walk(indices.dims(), {&strides}); walk; walk.next()) {
    for (std::int64_t i = 0; i < walk.run(); ++i, ++offset) {
      *offset = walk.offset(0) + i * walk.step(0) + index_in(*offset, dims[axis]) * stride;
    }
  }
  return selection;
}

Selection select_slices(Call& call, std::int64_t batch_dims) {
  const Ints& dims = call.input(0).dims();
  const Tensor& indices = call.input(1);
  require(batch_dims >= 0 && batch_dims < std::ssize(indices.dims()), "batch_dims is out of range");
  const std::int64_t depth = indices.dims().back();
  require(depth >= 1 && batch_dims + depth <= std::ssize(dims), "the indices do not fit the data");
  require(part(dims, 0, batch_dims) == part(indices.dims(), 0, batch_dims),
          "the batch dimensions differ");
  Selection selection{.offsets = {},
                      .run = product_from(dims, batch_dims + depth),
                      .dims = joined(part(indices.dims(), 0, indices.rank() - 1),
                                     part(dims, batch_dims + depth, dims.size()))};
  const Ints values = index_values(indices);
  const std::int64_t per_batch = product_from(indices.dims(), batch_dims);
  for (std::int64_t start = 0; start < std::ssize(values); start += depth) {
    std::int64_t offset = start / per_batch;
    for (std::int64_t i = 0; i < depth; ++i) {
      const std::int64_t size = dims[batch_dims + i];
      offset = offset * size + index_in(values[start + i], size);
    }
    selection.offsets.push_back(offset * selection.run);
  }
  return selection;
}

Tensor gather_selection(Call& call, const Selection& selection) {
  TensorBuilder result(call, call.input(0).dtype(), selection.dims);
  const ElementView cells(call.input(0));
  for (const std::int64_t offset : selection.offsets) {
    result.append(cells.at(offset), selection.run);
  }
  return result.finish();
}

/// Null for plain assignment.
const Binary* scatter_reduction(Call& call) {
  const std::string_view name = call.opset() >= 16 ? call.text("reduction", "none") : "none";
  if (name == "none") return nullptr;
  if (name == "add") return &addition;
  if (name == "mul") return &multiplication;
  require(call.opset() >= 18 && (name == "min" || name == "max"), "the reduction is unknown");
  return name == "min" ? &minimum : &maximum;
}

template <class T>
void reduce_cell(Row<T> row, DataType dtype, std::byte* target, const std::byte* update) {
  T left{};
  T right{};
  widen(dtype, target, std::span(&left, 1));
  widen(dtype, update, std::span(&right, 1));
  row({&left, 1}, {&right, 1});
  narrow(dtype, std::span(&left, 1), target);
}

/// Each element that is written to becomes the mean of itself and its updates.
Tensor scatter_means(Call& call, const Selection& selection) {
  const Tensor& data = call.input(0);
  const bool is_exact = is_whole(data.dtype());
  require(is_exact || is_real(data.dtype()), "a reduction takes numbers");
  call.reserve(data.dtype(), data.dims());
  Reals sums = as_doubles(data);
  Reals counts(sums.size(), 1);
  const Reals updates = as_doubles(call.input(2));
  auto next = updates.begin();
  for (const std::int64_t offset : selection.offsets) {
    for (std::int64_t at = offset; at < offset + selection.run; ++at, ++next) {
      const double sum = sums[at] + *next;
      require(is_exact ? std::abs(sum) < exact_integer_limit
                       : !std::isinf(sum) || std::isinf(sums[at]) || std::isinf(*next),
              "a sum is too large to compute");
      sums[at] = sum;
      ++counts[at];
    }
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums[i] = is_exact ? std::floor(sums[i] / counts[i]) : sums[i] / counts[i];
  }
  return from_reals(call, data.dtype(), data.dims(), sums);
}

Tensor scatter_selection(Call& call, const Selection& selection) {
  const Tensor& data = call.input(0);
  const Tensor& updates = call.input_like_first(2);
  const DataType dtype = data.dtype();
  require(updates.dims() == selection.dims, "the updates do not match the indices");
  if (call.opset() >= 29 && call.text("reduction", "none") == "mean") {
    return scatter_means(call, selection);
  }
  const Binary* reduction = scatter_reduction(call);
  require(!reduction || is_real(dtype) || is_whole(dtype), "a reduction takes numbers");
  TensorBuilder result(call, dtype, data.dims());
  const ElementView originals(data);
  const ElementView cells(updates);
  result.append(originals.at(0), result.size());
  std::vector<bool> written(result.size());
  std::int64_t next = 0;
  for (const std::int64_t offset : selection.offsets) {
    for (std::int64_t at = offset; at < offset + selection.run; ++at) {
      const std::byte* update = cells.at(next++);
      if (!reduction) {
        require(!written[at] || std::memcmp(result.at(at), update, cells.width()) == 0,
                "an index is repeated, so the result depends on the order of writing");
        written[at] = true;
        result.set(at, update);
      } else if (is_real(dtype)) {
        reduce_cell(reduction->real, dtype, result.at(at), update);
      } else if (is_signed_integer(dtype)) {
        reduce_cell(reduction->signed_whole, dtype, result.at(at), update);
      } else {
        reduce_cell(reduction->unsigned_whole, dtype, result.at(at), update);
      }
    }
  }
  return result.finish();
}

Results fold_gather(Call& call) {
  const Tensor& data = call.input(0);
  const Tensor& indices = call.input(1);
  const std::size_t axis = axis_in(call.integer("axis", 0), data.rank());
  Tensor slices = take_slices(call, data, axis, index_values(indices));
  if (indices.rank() == 1) return slices;
  return slices.reshaped(joined(joined(part(data.dims(), 0, axis), indices.dims()),
                                part(data.dims(), axis + 1, data.rank())));
}

Results fold_gather_elements(Call& call) { return gather_selection(call, select_elements(call)); }

Results fold_gather_nd(Call& call) {
  const std::int64_t batch_dims = call.opset() >= 12 ? call.integer("batch_dims", 0) : 0;
  return gather_selection(call, select_slices(call, batch_dims));
}

Results fold_scatter_elements(Call& call) { return scatter_selection(call, select_elements(call)); }

Results fold_scatter_nd(Call& call) { return scatter_selection(call, select_slices(call, 0)); }

Results fold_compress(Call& call) {
  Tensor data = call.input(0);
  const Tensor& condition = call.input(1);
  require(condition.dtype() == DataType::boolean && condition.rank() == 1,
          "the condition is not a list of booleans");
  if (!call.attribute("axis")) data = data.reshaped({static_cast<std::int64_t>(data.size())});
  const Ints chosen = wholes(condition);
  Ints indices;
  for (std::int64_t i = 0; i < std::ssize(chosen); ++i) {
    if (chosen[i] != 0) indices.push_back(i);
  }
  return take_slices(call, data, axis_in(call.integer("axis", 0), data.rank()), std::move(indices));
}

Results fold_non_zero(Call& call) {
  const Tensor& data = call.input(0);
  require(data.rank() > 0, "runtimes differ on the result's shape for a scalar");
  const Reals values = as_doubles(data);
  const std::int64_t count = std::ssize(values) - std::count(values.begin(), values.end(), 0.0);
  const Ints dims{std::ssize(data.dims()), count};
  Ints result(call.reserve(DataType::int64, dims));
  Ints index(data.rank());
  std::int64_t found = 0;
  for (const double value : values) {
    if (value != 0) {
      for (std::int64_t axis = 0; axis < dims[0]; ++axis)
        result[axis * count + found] = index[axis];
      ++found;
    }
    advance(index, data.dims());
  }
  return Tensor::of(dims, result);
}

}  // namespace

void add_gathers(Kernels& kernels) {
  kernels.add("Gather", {1}, fold_gather);
  kernels.add("GatherElements", {11}, fold_gather_elements);
  kernels.add("GatherND", {11}, fold_gather_nd);
  kernels.add("Scatter", {9, 10}, fold_scatter_elements);
  kernels.add("ScatterElements", {11}, fold_scatter_elements);
  kernels.add("ScatterND", {11}, fold_scatter_nd);
  kernels.add("Compress", {9}, fold_compress);
  kernels.add("NonZero", {9}, fold_non_zero);
}

}  // namespace onnx_surgeon::eval
