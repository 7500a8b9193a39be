// Operators that read or change a shape, and never the elements.

#include <algorithm>

#include "eval/elements.h"
#include "eval/kernels.h"
#include "eval/layout.h"

namespace onnx_surgeon::eval {
namespace {

Results fold_shape(Call& call) {
  const Ints& dims = call.input(0).dims();
  if (call.opset() < 15) return Tensor::of(dims);
  const std::int64_t rank = std::ssize(dims);
  const auto clamped = [rank](std::int64_t axis) {
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const std::int64_t start = clamped(call.integer("start", 0));
  const std::int64_t end = clamped(call.integer("end", rank));
  return Tensor::of(part(dims, start, std::max(start, end)));
}

Results fold_size(Call& call) {
  return Tensor::of<std::int64_t>({}, {static_cast<std::int64_t>(call.input(0).size())});
}

Results fold_reshape(Call& call) {
  const Tensor& data = call.input(0);
  require(call.input(1).rank() == 1, "the shape is not a list");
  Ints dims = call.list(1);
  const bool allow_zero = call.opset() >= 14 && call.flag("allowzero");
  std::optional<std::size_t> inferred;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] == 0 && !allow_zero) {
      require(i < data.rank(), "a 0 in the shape has no dimension to copy");
      dims[i] = data.dims()[i];
    } else if (dims[i] == -1 && !inferred) {
      inferred = i;
      dims[i] = 1;
    }
  }
  std::size_t count = element_count(dims);
  if (inferred) {
    require(count != 0, "the -1 in the shape could be any size");
    dims[*inferred] = static_cast<std::int64_t>(data.size() / count);
    count = element_count(dims);
  }
  require(count == data.size(), "the shape has another number of elements");
  return data.reshaped(std::move(dims));
}

Results fold_flatten(Call& call) {
  const Tensor& data = call.input(0);
  const std::int64_t axis = call.integer("axis", 1);
  const std::size_t cut =
      axis == std::ssize(data.dims()) ? data.rank() : axis_in(axis, data.rank());
  return data.reshaped({product(data.dims(), 0, cut), product_from(data.dims(), cut)});
}

Results fold_squeeze(Call& call) {
  const Tensor& data = call.input(0);
  Ints dims = data.dims();
  const auto axes = call.moved_list("axes");
  if (!axes || axes->empty()) {
    const std::size_t removed = std::erase(dims, 1);
    require(!axes || removed == 0, "runtimes differ on an empty list of axes");
    return data.reshaped(std::move(dims));
  }
  for (const std::size_t axis : axes_in(*axes, data.rank())) {
    require(dims[axis] == 1, "a squeezed dimension is not 1");
    dims[axis] = -1;
  }
  std::erase(dims, -1);
  return data.reshaped(std::move(dims));
}

Results fold_unsqueeze(Call& call) {
  const Tensor& data = call.input(0);
  const auto axes = call.moved_list("axes");
  require(axes.has_value(), "the axes are missing");
  Ints dims(data.rank() + axes->size(), -1);
  for (const std::size_t axis : axes_in(*axes, dims.size())) dims[axis] = 1;
  auto kept = data.dims().begin();
  for (std::int64_t& dim : dims) {
    if (dim == -1) dim = *kept++;
  }
  return data.reshaped(std::move(dims));
}

Results fold_dropout(Call& call) {
  const Tensor& data = call.input(0);
  call.ignore("ratio");
  call.ignore("seed");
  if (call.has(1)) call.input(1);
  const bool training = call.opset() < 7 ? !call.flag("is_test")  //
                                         : call.has(2) && call.single_int(2) != 0;
  require(!training, "in training mode its result is random");
  if (!call.wants(1)) return data;
  require(call.opset() >= 12, "the mask is unspecified before opset 12");
  const Tensor kept(DataType::boolean, {}, {std::byte{1}});
  return {data, strided(call, kept, data.dims(), Ints(data.rank(), 0))};
}

}  // namespace

void add_shapes(Kernels& kernels) {
  kernels.add("Identity", {1}, +[](Call& call) -> Results { return call.input(0); });
  kernels.add("Shape", {1}, fold_shape);
  kernels.add("Size", {1}, fold_size);
  kernels.add("Reshape", {5}, fold_reshape);
  kernels.add("Flatten", {1}, fold_flatten);
  kernels.add("Squeeze", {1}, fold_squeeze);
  kernels.add("Unsqueeze", {1}, fold_unsqueeze);
  kernels.add("Dropout", {1}, fold_dropout);
}

}  // namespace onnx_surgeon::eval
