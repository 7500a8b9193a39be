// Pad.

#include <algorithm>

#include "eval/elements.h"
#include "eval/kernels.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

/// What to add at each end of every axis; a negative number removes.
struct Margins {
  Ints before;
  Ints after;
};

Margins margins_of(Call& call, std::size_t rank) {
  const auto pads = call.moved_list("pads");
  const auto axes =
      axes_in(call.opset() >= 18 && call.has(3) ? call.list(3) : counting(rank), rank);
  require(pads && pads->size() == 2 * axes.size(), "there are not two pads for each axis");
  Margins margins{Ints(rank), Ints(rank)};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    margins.before[axes[i]] = (*pads)[i];
    margins.after[axes[i]] = (*pads)[axes.size() + i];
  }
  return margins;
}

/// Applies the negative margins, and leaves them zero.
Tensor cropped(Call& call, const Tensor& data, Margins& margins, bool may_mix) {
  Ints dims = data.dims();
  const Ints strides = strides_of(dims);
  std::int64_t offset = 0;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    std::int64_t& before = margins.before[i];
    std::int64_t& after = margins.after[i];
    require(may_mix || std::min(before, after) >= 0 || std::max(before, after) <= 0,
            "runtimes differ on padding and cropping one axis in this mode");
    for (std::int64_t* margin : {&before, &after}) {
      if (*margin >= 0) continue;
      require(*margin >= -dims[i], "it crops more than there is");
      dims[i] += *margin;
      if (margin == &before) offset -= before * strides[i];
      *margin = 0;
    }
  }
  return strided(call, data, std::move(dims), strides, offset);
}

Tensor padded_with(Call& call, const Tensor& data, const Ints& before, const Ints& dims,
                   const std::optional<Tensor>& value) {
  TensorBuilder result(call, data.dtype(), dims);
  require(value || data.dtype() != DataType::float8e8m0, "the element type has no zero");
  if (value) result.append(ElementView(*value).at(0), result.size(), 0);
  if (data.size() == 0) return result.finish();
  const ElementView cells(data);
  const Ints strides = strides_of(dims);
  const std::int64_t start = offset_of(before, strides);
  std::int64_t next = 0;
  for (Walk walk(data.dims(), {&strides}); walk; walk.next()) {
    for (std::int64_t i = 0; i < walk.run(); ++i) {
      result.set(start + walk.offset(0) + i * walk.step(0), cells.at(next++));
    }
  }
  return result.finish();
}

/// The index whose element stands at `at`, which may be outside an axis of `size`.
std::int64_t padding_source(std::string_view mode, std::int64_t at, std::int64_t size) {
  if (at >= 0 && at < size) return at;
  std::int64_t source = at < 0 ? 0 : size - 1;
  if (mode == "reflect") source = 2 * source - at;
  if (mode == "wrap") source = at < 0 ? at + size : at - size;
  require(source >= 0 && source < size, "runtimes differ on padding that is wider than the data");
  return source;
}

Results fold_pad(Call& call) {
  const std::string_view mode = call.text("mode", "constant");
  require(mode == "constant" || mode == "edge" || mode == "reflect" ||
              (mode == "wrap" && call.opset() >= 19),
          "the mode is unknown");
  const DataType dtype = call.input(0).dtype();
  std::optional<Tensor> value;
  if (call.opset() < 11) {
    value = from_reals(call, dtype, {}, {call.real("value", 0)});
  } else if (call.has(2)) {
    value = call.input_like_first(2);
    require(value->size() == 1, "the value is not one element");
  }
  Margins margins = margins_of(call, call.input(0).rank());
  Tensor data = cropped(call, call.input(0), margins, mode == "constant");
  Ints dims = data.dims();
  for (std::size_t i = 0; i < dims.size(); ++i) {
    dims[i] = checked_add(dims[i], checked_add(margins.before[i], margins.after[i]));
  }
  if (mode == "constant") return padded_with(call, data, margins.before, dims, value);
  call.reserve(dtype, dims);
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == data.dims()[axis]) continue;
    Ints sources = counting(dims[axis]);
    for (std::int64_t& at : sources) {
      at = padding_source(mode, at - margins.before[axis], data.dims()[axis]);
    }
    data = take_slices(call, data, axis, std::move(sources));
  }
  return data;
}

}  // namespace

void add_pad(Kernels& kernels) { kernels.add("Pad", {2}, fold_pad); }

}  // namespace onnx_surgeon::eval
