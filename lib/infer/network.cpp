// Matrix products, sliding windows, resizing and the layers of transformers.

#include <algorithm>
#include <cmath>

#include "infer/context.h"
#include "onnx_surgeon/windows.h"

namespace onnx_surgeon::detail {
namespace {

void mat_mul(InferenceContext& context) {
  const DataType dtype = context.dtype(context.dtype(0) != DataType::undefined ? 0 : 1);
  context.result(dtype);
  if (!context.shape(0) || !context.shape(1)) return;
  const Shape& a = *context.shape(0);
  const Shape& b = *context.shape(1);
  if (a.empty() || b.empty()) throw_misfit("a scalar has no matrix product");
  context.common_size(a.back(), b[b.size() - std::min<std::size_t>(b.size(), 2)]);
  const auto batch_of = [](const Shape& shape) {
    return Shape(shape.begin(), shape.end() - std::min<std::ptrdiff_t>(std::ssize(shape), 2));
  };
  Shape shape = broadcast_shapes(context.symbols, batch_of(a), batch_of(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  context.result(dtype, std::move(shape));
}

void gemm(InferenceContext& context) {
  const DataType dtype = context.dtype(context.dtype(0) != DataType::undefined ? 0 : 1);
  context.result(dtype);
  const bool takes_any_rank = context.node.opset() >= 29;
  if (takes_any_rank && !context.shape(0)) return;
  const auto operand = [&](std::size_t index, const char* flag) {
    Shape shape = context.shape(index).value_or(Shape(2));
    if (index == 0 && takes_any_rank ? shape.empty() : shape.size() != 2) {
      throw_misfit("shape " + to_string(shape) + " is not a matrix");
    }
    if (shape.size() > 1 && context.node.int_attribute(flag, 0) != 0) {
      std::swap(shape[shape.size() - 2], shape.back());
    }
    return shape;
  };
  Shape shape = operand(0, "transA");
  const Shape b = operand(1, "transB");
  context.common_size(shape.back(), b[0]);
  shape.back() = b[1];
  context.result(dtype, std::move(shape));
}

Dim window_count(Symbols& symbols, const Dim& size, const WindowAxis& window, bool rounds_up) {
  const Dim travel = symbols.add(size, window.travel(0));
  if (window.stride == 1) return symbols.add(travel, 1);
  if (!size.number()) {
    return symbols.opaque(rounds_up ? "window up" : "window",
                          {travel, window.stride, window.pad_after, window.extent()});
  }
  const auto count = window.positions(*size.number(), rounds_up);
  return !count || (rounds_up && window.last_starts_in_padding(size.number())) ? Dim()
                                                                               : Dim(*count);
}

Shape slide(InferenceContext& context, Shape shape, const Shape& kernel) {
  const Node& node = context.node;
  if (kernel.size() + 2 != shape.size()) {
    throw_misfit("the kernel does not fit shape " + to_string(shape));
  }
  const auto is_usable = [](const Dim& dim) {
    return dim.size() >= 1 && dim.size() < WindowAxis::limit;
  };
  Ints sizes;
  for (const Dim& dim : kernel) sizes.push_back(is_usable(dim) ? *dim.size() : 1);
  const std::vector<WindowAxis> windows = window_axes(node, sizes);
  const std::string mode = node.string_attribute("auto_pad", "NOTSET");
  const bool is_same = mode.starts_with("SAME");
  const bool rounds_up = node.int_attribute("ceil_mode", 0) != 0;
  for (std::size_t i = 0; i < windows.size(); ++i) {
    const WindowAxis& window = windows[i];
    Dim& dim = shape[i + 2];
    // Runtimes disagree on automatic padding with dilation or rounding up.
    const bool is_disputed =
        (is_same && window.dilation > 1) || (rounds_up && (is_same || mode == "VALID"));
    if (!is_usable(kernel[i]) || is_disputed) {
      dim = {};
    } else if (is_same) {
      dim = context.symbols.divide(context.symbols.add(dim, window.stride - 1), window.stride);
    } else {
      dim = window_count(context.symbols, dim, window, rounds_up);
    }
  }
  return shape;
}

const Shape& image_shape(const InferenceContext& context) {
  const Shape& shape = *context.shape(0);
  if (shape.size() < 3) throw_misfit("shape " + to_string(shape) + " has no spatial axis");
  return shape;
}

void conv(InferenceContext& context) {
  const DataType dtype = context.node.is("ConvInteger") ? DataType::int32 : context.dtype(0);
  context.result(dtype);
  if (!context.shape(1)) return;
  const Shape& weight = *context.shape(1);
  Shape shape = context.shape(0).value_or(Shape(weight.size()));
  if (shape.size() != weight.size() || shape.size() < 3) {
    throw_misfit("weight " + to_string(weight) + " does not fit shape " + to_string(shape));
  }
  context.common_size(shape[1],
                      context.symbols.multiply(weight[1], context.node.int_attribute("group", 1)));
  shape[1] = weight[0];
  shape = slide(context, std::move(shape), {weight.begin() + 2, weight.end()});
  // Runtimes refuse a convolution that has no place for its kernel.
  for (std::size_t axis = 2; context.always_runs() && axis < shape.size(); ++axis) {
    context.symbols.note_positive(shape[axis]);
  }
  context.result(dtype, std::move(shape));
}

void pool(InferenceContext& context) {
  context.result(context.dtype(0));
  if (context.outputs.size() > 1) context.outputs[1].type = DataType::int64;
  const Ints kernel = context.node.ints_attribute("kernel_shape").value_or(Ints());
  if (!context.shape(0)) return;
  const Shape shape = slide(context, image_shape(context), {kernel.begin(), kernel.end()});
  for (Facts& output : context.outputs) output.type = output.type.with_shape(shape);
}

void global_pool(InferenceContext& context) {
  context.result(context.dtype(0));
  if (!context.shape(0)) return;
  Shape shape = image_shape(context);
  std::fill(shape.begin() + 2, shape.end(), 1);
  context.result(context.dtype(0), std::move(shape));
}

Dim scaled_size(Symbols& symbols, const Dim& size, double scale) {
  if (!(scale > 0 && scale < 1 << 20)) return {};
  if (scale == std::floor(scale)) return symbols.multiply(size, static_cast<std::int64_t>(scale));
  if (!size.number() || size.number() > 1 << 24) return {};
  // Runtimes round the product in float or in double.
  const double exact = std::floor(static_cast<double>(*size.number()) * scale);
  const float rounded = std::floor(static_cast<float>(*size.number()) * static_cast<float>(scale));
  return exact == rounded ? Dim(static_cast<std::int64_t>(exact)) : Dim();
}

void resize(InferenceContext& context) {
  const Node& node = context.node;
  context.result(context.dtype(0));
  if (!context.shape(0)) return;
  const Shape& old = *context.shape(0);
  Shape shape(old.size());
  context.result(context.dtype(0), shape);
  if (node.string_attribute("keep_aspect_ratio_policy", "stretch") != "stretch" ||
      node.string_attribute("coordinate_transformation_mode", "") == "tf_crop_and_resize") {
    return;
  }
  std::vector<std::size_t> axes;
  axes.reserve(old.size());
  for (std::size_t axis = 0; axis < old.size(); ++axis) axes.push_back(axis);
  if (const auto given = node.ints_attribute("axes")) {
    shape = old;
    axes.clear();
    for (const std::int64_t axis : *given) axes.push_back(axis_within(axis, old.size()));
  }
  const auto sizes = context.elements(3);
  const auto& scales = context.input(node.opset() >= 11 ? 2 : 1).constant;
  const bool has_scales =
      scales && scales->size() == axes.size() && scales->dtype() == DataType::float32;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    Dim& dim = shape[axes[i]] = {};
    if (sizes && sizes->size() == axes.size()) {
      dim = (*sizes)[i];
    } else if (has_scales) {
      dim = scaled_size(context.symbols, old[axes[i]], scales->to_doubles()[i]);
    }
  }
  context.result(context.dtype(0), std::move(shape));
}

void rms_normalization(InferenceContext& context) {
  context.result(context.dtype(1), context.shape(0));
}

void rotary_embedding(InferenceContext& context) {
  context.result(context.dtype(0), context.shape(0));
}

}  // namespace

void add_network_rules(ShapeRules& table) {
  table.insert({{"AveragePool", pool},
                {"Conv", conv},
                {"ConvInteger", conv},
                {"Gemm", gemm},
                {"GlobalAveragePool", global_pool},
                {"GlobalMaxPool", global_pool},
                {"LpPool", pool},
                {"MatMul", mat_mul},
                {"MaxPool", pool},
                {"RMSNormalization", rms_normalization},
                {"Resize", resize},
                {"RotaryEmbedding", rotary_embedding},
                {"Upsample", resize}});
}

}  // namespace onnx_surgeon::detail
