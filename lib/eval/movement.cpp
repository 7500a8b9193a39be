// Operators that copy elements in a regular pattern.

#include <algorithm>
#include <limits>

#include "eval/elements.h"
#include "eval/kernels.h"
#include "eval/layout.h"
#include "onnx_surgeon/shapes.h"

namespace onnx_surgeon::eval {
namespace {

Results fold_transpose(Call& call) {
  const Tensor& data = call.input(0);
  auto permutation = call.ints("perm");
  if (!permutation) {
    permutation = counting(data.rank());
    std::reverse(permutation->begin(), permutation->end());
  }
  for (const std::int64_t axis : *permutation) require(axis >= 0, "an axis is out of range");
  return permuted(call, data, data.dims(), *permutation);
}

Results fold_concat(Call& call) {
  const std::size_t axis = axis_in(call.integer("axis"), call.input(0).rank());
  std::vector<Tensor> pieces;
  pieces.reserve(call.input_count());
  for (std::size_t i = 0; i < call.input_count(); ++i) pieces.push_back(call.input(i));
  return concatenated(call, pieces, axis);
}

SliceBounds checked_bounds(std::int64_t start, std::int64_t end, std::int64_t step,
                           std::int64_t size) {
  require(step != 0, "a step is zero");
  // ONNX Runtime reads the largest integer as "to the far end"; ONNX clamps it.
  require(size == 0 || step > 0 ||
              (end != std::numeric_limits<std::int64_t>::max() &&
               end != std::numeric_limits<std::int32_t>::max()),
          "runtimes differ on a backward slice that ends at the largest integer");
  return slice_bounds(size, start, end, step);
}

Results fold_slice(Call& call) {
  const Tensor& data = call.input(0);
  const auto starts = call.moved_list("starts");
  const auto ends = call.moved_list("ends");
  require(starts && ends, "the starts or ends are missing");
  const std::size_t count = starts->size();
  const auto given_axes = call.moved_list("axes");
  const auto axes = axes_in(given_axes ? *given_axes : counting(count), data.rank());
  const Ints steps = call.opset() >= 10 && call.has(4) ? call.list(4) : Ints(count, 1);
  require(ends->size() == count && axes.size() == count && steps.size() == count,
          "the starts, ends, axes and steps differ in length");
  Ints dims = data.dims();
  Ints strides = strides_of(dims);
  std::int64_t offset = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const SliceBounds extent = checked_bounds((*starts)[i], (*ends)[i], steps[i], dims[axes[i]]);
    dims[axes[i]] = extent.count;
    offset += extent.first * strides[axes[i]];
    if (extent.count > 1) strides[axes[i]] *= steps[i];
  }
  return strided(call, data, std::move(dims), strides, offset);
}

Ints split_sizes(Call& call, std::int64_t length) {
  const auto count = static_cast<std::int64_t>(call.output_count());
  require(count > 0, "it has no outputs");
  if (auto sizes = call.moved_list("split")) return *std::move(sizes);
  if (call.opset() >= 18) {
    require(call.integer("num_outputs") == count, "num_outputs is not the number of outputs");
  } else {
    require(length % count == 0, "the axis does not divide evenly");
  }
  Ints sizes(count, (length + count - 1) / count);
  sizes.back() = length - sizes.front() * (count - 1);
  return sizes;
}

Results fold_split(Call& call) {
  const Tensor& data = call.input(0);
  const std::size_t axis = axis_in(call.integer("axis", 0), data.rank());
  const std::int64_t length = data.dims()[axis];
  const Ints sizes = split_sizes(call, length);
  require(sizes.size() == call.output_count(), "there is not one size for each output");
  call.reserve(data.dtype(), data.dims());
  const Ints strides = strides_of(data.dims());
  Results results;
  std::int64_t start = 0;
  for (const std::int64_t size : sizes) {
    require(size >= 0 && size <= length - start, "the sizes do not add up to the axis");
    Ints dims = data.dims();
    dims[axis] = size;
    results.add(strided(call, data, std::move(dims), strides, start * strides[axis]));
    start += size;
  }
  require(start == length, "the sizes do not add up to the axis");
  return results;
}

Results fold_expand(Call& call) {
  const Tensor& data = call.input(0);
  Ints dims = broadcast_dims(data.dims(), call.list(1));
  const Ints strides = broadcast_strides(data.dims(), dims);
  return strided(call, data, std::move(dims), strides);
}

Results fold_tile(Call& call) {
  const Tensor& data = call.input(0);
  const Ints repeats = call.list(1);
  require(repeats.size() == data.rank(), "there is not one repeat for each axis");
  const Ints strides = strides_of(data.dims());
  Ints dims;
  Ints paired_dims;
  Ints paired_strides;
  for (std::size_t i = 0; i < repeats.size(); ++i) {
    dims.push_back(checked_multiply(repeats[i], data.dims()[i]));
    paired_dims.insert(paired_dims.end(), {repeats[i], data.dims()[i]});
    paired_strides.insert(paired_strides.end(), {0, strides[i]});
  }
  return strided(call, data, std::move(paired_dims), paired_strides).reshaped(std::move(dims));
}

std::int64_t block_size_of(Call& call) {
  require(call.input(0).rank() == 4, "the input does not have four dimensions");
  const std::int64_t block = call.integer("blocksize");
  require(block > 0 && block < (1 << 15), "the block size is out of range");
  return block;
}

Results fold_depth_to_space(Call& call) {
  const std::int64_t block = block_size_of(call);
  const Tensor& data = call.input(0);
  const Ints& dims = data.dims();
  const std::string_view mode = call.opset() >= 11 ? call.text("mode", "DCR") : "DCR";
  require(mode == "DCR" || mode == "CRD", "the mode is unknown");
  require(dims[1] % (block * block) == 0, "the channels do not divide into blocks");
  const std::int64_t depth = dims[1] / (block * block);
  const Tensor moved = mode == "DCR"
                           ? permuted(call, data, {dims[0], block, block, depth, dims[2], dims[3]},
                                      {0, 3, 4, 1, 5, 2})
                           : permuted(call, data, {dims[0], depth, block, block, dims[2], dims[3]},
                                      {0, 1, 4, 2, 5, 3});
  return moved.reshaped({dims[0], depth, dims[2] * block, dims[3] * block});
}

Results fold_space_to_depth(Call& call) {
  const std::int64_t block = block_size_of(call);
  const Tensor& data = call.input(0);
  const Ints& dims = data.dims();
  require(dims[2] % block == 0 && dims[3] % block == 0, "the image does not divide into blocks");
  const std::int64_t height = dims[2] / block;
  const std::int64_t width = dims[3] / block;
  const std::string_view mode = call.opset() >= 28 ? call.text("mode", "DCR") : "DCR";
  require(mode == "DCR" || mode == "CRD", "the mode is unknown");
  const Ints order = mode == "DCR" ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4};
  return permuted(call, data, {dims[0], dims[1], height, block, width, block}, order)
      .reshaped({dims[0], dims[1] * block * block, height, width});
}

Results fold_trilu(Call& call) {
  const Tensor& data = call.input(0);
  require(data.rank() >= 2, "the input is not a matrix");
  const bool upper = call.flag("upper", true);
  const std::int64_t rows = data.dims()[data.rank() - 2];
  const std::int64_t columns = data.dims().back();
  const std::int64_t diagonal = std::clamp(call.has(1) ? call.single_int(1) : 0, -rows, columns);
  TensorBuilder result(call, data.dtype(), data.dims());
  const ElementView cells(data);
  for (std::int64_t start = 0; start < result.size(); start += columns) {
    const std::int64_t edge = start / columns % rows + diagonal;
    const std::int64_t first = upper ? std::max<std::int64_t>(edge, 0) : 0;
    const std::int64_t last = upper ? columns : std::min(edge + 1, columns);
    if (first >= last) continue;
    std::memcpy(result.at(start + first), cells.at(start + first), (last - first) * cells.width());
  }
  return result.finish();
}

Results fold_reverse_sequence(Call& call) {
  const Tensor& data = call.input(0);
  const bool batch_second = call.flag("batch_axis", true);
  require(call.flag("time_axis") != batch_second && data.rank() >= 2, "the axes are invalid");
  const Ints& dims = data.dims();
  const Ints lengths = call.list(1);
  require(std::ssize(lengths) == dims[batch_second ? 1 : 0], "there is not one length a sequence");
  for (const std::int64_t length : lengths) {
    require(length >= 0 && length <= dims[batch_second ? 0 : 1], "a length is out of range");
  }
  TensorBuilder result(call, data.dtype(), dims);
  const ElementView cells(data);
  const std::int64_t inner = product_from(dims, 2);
  for (std::int64_t i = 0; i < dims[0] * dims[1]; ++i) {
    std::int64_t row = i / dims[1];
    std::int64_t column = i % dims[1];
    const std::int64_t length = lengths[batch_second ? column : row];
    std::int64_t& time = batch_second ? row : column;
    if (time < length) time = length - 1 - time;
    result.append(cells.at((row * dims[1] + column) * inner), inner);
  }
  return result.finish();
}

}  // namespace

void add_movement(Kernels& kernels) {
  kernels.add("Transpose", {1}, fold_transpose);
  kernels.add("Concat", {4}, fold_concat);
  kernels.add("Slice", {1}, fold_slice);
  kernels.add("Split", {2}, fold_split);
  kernels.add("Expand", {8}, fold_expand);
  kernels.add("Tile", {6}, fold_tile);
  kernels.add("DepthToSpace", {1}, fold_depth_to_space);
  kernels.add("SpaceToDepth", {1}, fold_space_to_depth);
  kernels.add("Trilu", {14}, fold_trilu);
  kernels.add("ReverseSequence", {10}, fold_reverse_sequence);
}

}  // namespace onnx_surgeon::eval
