// Operators that compare elements with each other: ArgMax, ArgMin, TopK and Unique.

#include <algorithm>
#include <functional>

#include "eval/elements.h"
#include "eval/kernels.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

/// About what sorting costs for each element.
constexpr double sorting_work = 100;

Results fold_arg_extreme(Call& call, bool largest) {
  const Tensor& data = call.input(0);
  const std::size_t axis = axis_in(call.integer("axis", 0), data.rank());
  const bool last = call.opset() >= 12 && call.flag("select_last_index");
  const Lines lines(data.dims(), axis);
  require(lines.length > 0, "the axis is empty");
  Ints dims = part(data.dims(), 0, axis);
  if (call.flag("keepdims", true)) dims.push_back(1);
  dims = joined(std::move(dims), part(data.dims(), axis + 1, data.rank()));
  Ints result(call.reserve(DataType::int64, dims));
  call.spend(static_cast<double>(data.size()));
  const Ints keys = order_keys(data);
  for (std::int64_t line = 0; line < lines.count(); ++line) {
    for (std::int64_t i = 1; i < lines.length; ++i) {
      const std::int64_t key = keys[lines.at(line, i)];
      const std::int64_t best = keys[lines.at(line, result[line])];
      if (key == best ? last : (key > best) == largest) result[line] = i;
    }
  }
  return Tensor::of(std::move(dims), result);
}

/// 0, 1, ... count - 1 in the order of `less`; equals keep theirs.
Ints sorted_positions(std::int64_t count,
                      const std::function<bool(std::int64_t, std::int64_t)>& less) {
  Ints positions = counting(count);
  std::stable_sort(positions.begin(), positions.end(), std::cref(less));
  return positions;
}

Results fold_top_k(Call& call) {
  const Tensor& data = call.input(0);
  const std::size_t axis = axis_in(call.integer("axis", -1), data.rank());
  const std::int64_t k = call.opset() < 10 ? call.integer("k") : call.single_int(1);
  const bool largest = call.opset() < 11 || call.flag("largest", true);
  require(call.opset() < 11 || call.flag("sorted", true) || k <= 1,
          "the order of an unsorted result is undefined");
  const Lines from(data.dims(), axis);
  require(k >= 0 && k <= from.length, "k is out of range");
  Ints dims = data.dims();
  dims[axis] = k;
  const Lines to(dims, axis);
  TensorBuilder values(call, data.dtype(), dims);
  Ints indices(call.reserve(DataType::int64, dims));
  call.spend(sorting_work * static_cast<double>(data.size()));
  const Ints keys = order_keys(data);
  const ElementView cells(data);
  for (std::int64_t line = 0; k > 0 && line < from.count(); ++line) {
    const std::int64_t* first = &keys[from.at(line, 0)];
    const Ints order = sorted_positions(from.length, [&](std::int64_t a, std::int64_t b) {
      return first[(largest ? b : a) * from.inner] < first[(largest ? a : b) * from.inner];
    });
    for (std::int64_t i = 0; i < k; ++i) {
      values.set(to.at(line, i), cells.at(from.at(line, order[i])));
      indices[to.at(line, i)] = order[i];
    }
  }
  return {values.finish(), Tensor::of(std::move(dims), indices)};
}

Results fold_unique(Call& call) {
  Tensor data = call.input(0);
  require(data.size() > 0, "the input is empty");
  if (!call.attribute("axis")) data = data.reshaped({static_cast<std::int64_t>(data.size())});
  const std::size_t axis = axis_in(call.integer("axis", 0), data.rank());
  const Lines lines(data.dims(), axis);
  call.spend(sorting_work * static_cast<double>(data.size()));
  const Ints keys = order_keys(data);
  const auto less = [&](std::int64_t a, std::int64_t b) {
    for (std::int64_t line = 0; line < lines.count(); ++line) {
      const std::int64_t left = keys[lines.at(line, a)];
      const std::int64_t right = keys[lines.at(line, b)];
      if (left != right) return left < right;
    }
    return false;
  };
  Ints firsts;
  Ints first_of(lines.length);
  for (const std::int64_t position : sorted_positions(lines.length, less)) {
    if (firsts.empty() || less(firsts.back(), position)) firsts.push_back(position);
    first_of[position] = firsts.back();
  }
  if (!call.flag("sorted", true)) std::sort(firsts.begin(), firsts.end());
  Ints inverse(lines.length);
  Ints counts(firsts.size());
  for (std::int64_t i = 0; i < std::ssize(firsts); ++i) inverse[firsts[i]] = i;
  for (std::int64_t i = 0; i < lines.length; ++i) {
    inverse[i] = inverse[first_of[i]];
    ++counts[inverse[i]];
  }
  Results results(take_slices(call, data, axis, firsts), Tensor::of(firsts));
  results.add(Tensor::of(inverse));
  results.add(Tensor::of(counts));
  return results;
}

}  // namespace

void add_ordering(Kernels& kernels) {
  kernels.add("ArgMax", {1}, +[](Call& call) { return fold_arg_extreme(call, true); });
  kernels.add("ArgMin", {1}, +[](Call& call) { return fold_arg_extreme(call, false); });
  kernels.add("TopK", {1}, fold_top_k);
  kernels.add("Unique", {11}, fold_unique);
}

}  // namespace onnx_surgeon::eval
