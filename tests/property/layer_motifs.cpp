// Motifs of layers, with the scales, shifts and spelt-out operators around them.

#include "sketch.h"

namespace onnx_surgeon::test {

Value affine_step(Sketch& s, Value x) {
  if (s.percent(15)) return s.op("Div", {x, s.percent(50) ? s.about(-2) : s.positive_weight({})});
  return s.commuted(s.pick({"Mul", "Mul", "Add", "Add", "Sub"}), x, s.weight_beside(x));
}

Value activation(Sketch& s, Value x) {
  if (s.percent(15)) return s.op("LeakyRelu", {x}, {{"alpha", s.pick({0.1, -0.5})}});
  if (s.percent(15)) {
    return s.op("Clip", {x, s.percent(80) ? s.scalar(s.pick({-0.5, 0.0, 0.3})) : Value(),
                         s.scalar(s.pick({0.6, 6.0}))});
  }
  if (s.rank(x) > 0 && s.percent(10)) {
    return s.op("Softmax", {x}, {{"axis", s.between(-s.rank(x), s.rank(x) - 1)}});
  }
  return s.op(s.pick({"Relu", "Relu", "Relu", "Sigmoid", "Tanh", "Neg", "Abs", "Erf"}), {x});
}

namespace {

bool has_channels(const Shape& shape) { return shape.size() >= 2 && shape[1].size() > 0; }

Value batch_norm(Sketch& s, Value x) {
  const Ints channels{*s.shape(x)[1].size()};
  return s.op(
      "BatchNormalization",
      {x, s.weight(channels), s.weight(channels), s.weight(channels), s.positive_weight(channels)},
      {{"epsilon", s.pick({1e-5, 0.3})}});
}

// What stands before and after layers.
Value dressed(Sketch& s, Value x) {
  while (s.percent(55)) {
    if (has_channels(s.shape(x)) && s.percent(25)) {
      x = batch_norm(s, x);
    } else {
      x = s.percent(25) ? activation(s, x) : affine_step(s, x);
    }
  }
  return x;
}

// The operand, dressed unless that would stop it from fitting.
Value dressed_operand(Sketch& s, const Sketch::Filter& fits) {
  const Value x = s.filled_operand(fits);
  const Value changed = dressed(s, x);
  return fits(s.shape(changed)) ? changed : x;
}

Value padded(Sketch& s, Value x) {
  Ints pads(2 * s.rank(x));
  for (std::int64_t i = 0; i < std::ssize(pads); ++i) {
    if (i % s.rank(x) >= 2 || s.percent(4)) pads[i] = s.between(0, 2);
  }
  const Value fill = s.percent(40) ? s.scalar(s.pick({0.0, 0.0, 0.5})) : Value();
  return s.op("Pad", {x, s.ints(pads), fill}, {{"mode", s.percent(85) ? "constant" : "edge"}});
}

Value convolved(Sketch& s, Value x) {
  const Shape shape = s.shape(x);
  const std::int64_t channels = *shape[1].size();
  const std::int64_t groups = s.pick({1L, 1L, channels, channels % 2 == 0 ? 2L : 1L});
  const std::int64_t each = s.between(1, 3);
  const bool transposed = s.percent(25);
  Ints dims = transposed ? Ints{channels, each} : Ints{groups * each, channels / groups};
  Ints pads;
  Ints strides;
  const bool has_pads = !transposed && s.percent(40);
  for (std::size_t axis = 2; axis < shape.size(); ++axis) {
    const std::int64_t room = shape[axis].size().value_or(1) + (has_pads ? 2 : 0);
    dims.push_back(s.between(1, transposed ? 2 : std::min(3L, room)));
    strides.push_back(s.pick({1, 1, 2}));
    pads.insert(pads.end(), 2, 1);
  }
  Attributes attributes{{"group", groups}, {"strides", strides}};
  if (has_pads && s.percent(70)) {
    attributes.emplace_back("pads", pads);
  } else if (has_pads || s.percent(10)) {
    attributes.emplace_back("auto_pad", has_pads ? s.pick({"SAME_UPPER", "SAME_LOWER"}) : "VALID");
  }
  std::vector inputs{x, s.weight(dims)};
  if (s.percent(50)) inputs.push_back(s.weight({groups * each}));
  return s.op(transposed ? "ConvTranspose" : "Conv", inputs, attributes);
}

Value convolution(Sketch& s) {
  Value x = dressed_operand(s, [](const Shape& shape) {
    return has_channels(shape) && shape.size() >= 3 && shape.size() <= 5;
  });
  if (s.percent(25)) x = padded(s, x);
  return dressed(s, convolved(s, x));
}

Value matrix(Sketch& s, std::int64_t rows, std::int64_t columns) {
  return s.percent(25) ? s.op("Transpose", {s.weight({columns, rows})}) : s.weight({rows, columns});
}

bool has_columns(const Shape& shape) { return !shape.empty() && shape.back().size() > 0; }

Value product(Sketch& s) {
  const Value x = dressed_operand(s, has_columns);
  const std::int64_t inner = *s.shape(x).back().size();
  if (s.rank(x) == 2 && s.percent(25)) {
    const Value turned = s.op("Transpose", {dressed(s, x)});
    if (s.rank(turned) == 2 && s.shape(turned)[0] == inner) {
      return dressed(s, s.op("MatMul", {x, turned}));
    }
  }
  if (s.percent(10)) return dressed(s, s.op("MatMul", {x, s.weight({inner})}));
  const std::int64_t columns = s.between(1, 4);
  const auto multiplied = [&] { return s.op("MatMul", {x, matrix(s, inner, columns)}); };
  if (s.percent(75)) return dressed(s, multiplied());
  return affine_step(s, s.op(s.pick({"Add", "Sub"}), {multiplied(), multiplied()}));
}

Value gemm(Sketch& s) {
  const Value x = dressed_operand(
      s, [](const Shape& shape) { return shape.size() == 2 && has_columns(shape); });
  const std::int64_t inner = *s.shape(x)[1].size();
  const std::int64_t columns = s.between(1, 4);
  const bool turns_a = s.percent(30);
  const bool turns_b = s.percent(50);
  std::vector inputs{turns_a ? s.op("Transpose", {x}) : x,
                     turns_b ? matrix(s, columns, inner) : matrix(s, inner, columns)};
  if (turns_a && s.percent(50)) {
    const Value scale = s.percent(50) ? s.weight({inner, 1}) : s.weight({});
    inputs[0] = s.commuted(s.pick({"Mul", "Add"}), inputs[0], scale);
  }
  const std::int64_t rows = s.shape(x)[0].size().value_or(1);
  if (s.percent(60)) {
    inputs.push_back(
        s.weight(s.pick<Ints>({{columns}, {1, columns}, {}, {rows, 1}, {rows, columns}})));
  }
  return dressed(s, s.op("Gemm", inputs,
                         {{"transA", turns_a},
                          {"transB", turns_b},
                          {"alpha", s.pick({1.0, 1.0, -0.5})},
                          {"beta", s.pick({1.0, 1.0, 2.0, 0.0})}}));
}

Value normalization(Sketch& s) {
  const Value x = dressed_operand(s, has_channels);
  if (s.rank(x) < 3 || s.percent(60)) return dressed(s, batch_norm(s, x));
  const Ints channels{*s.shape(x)[1].size()};
  return dressed(s, s.op("InstanceNormalization", {x, s.weight(channels), s.weight(channels)},
                         {{"epsilon", 0.1}}));
}

Value arithmetic(Sketch& s) { return dressed(s, affine_step(s, affine_step(s, s.operand()))); }

Value hard_swish(Sketch& s) {
  const Value x = s.op("Mul", {s.operand(), s.scalar(3)});
  const Value shifted = s.percent(85) ? s.commuted("Add", x, s.about(3)) : s.op("Relu", {x});
  const Value clipped = s.op("Clip", {shifted, s.scalar(s.percent(90) ? 0 : -1), s.scalar(6)});
  const auto sixth = [&](Value v) {
    return s.percent(50) ? s.op("Div", {v, s.about(6)}) : s.commuted("Mul", v, s.about(1.0 / 6));
  };
  const Value gated = s.percent(85) ? x : s.op("Neg", {x});
  if (s.percent(30)) return sixth(s.commuted("Mul", gated, clipped));
  if (s.percent(30)) return s.commuted("Mul", sixth(gated), clipped);
  return s.percent(30) ? sixth(clipped) : s.commuted("Mul", gated, sixth(clipped));
}

Value gelu(Sketch& s) {
  const Value x = s.operand();
  const auto times = [&](Value v, double factor) { return s.commuted("Mul", v, s.about(factor)); };
  Value curve;
  if (s.percent(50)) {
    curve =
        s.op("Erf", {s.percent(50) ? s.op("Div", {x, s.about(1.41421356)}) : times(x, 0.70710678)});
  } else {
    const Value cube = s.percent(50) ? s.op("Pow", {x, s.scalar(s.percent(90) ? 3 : 2)})
                                     : s.commuted("Mul", x, s.op("Mul", {x, x}));
    curve = s.op("Tanh", {times(s.commuted("Add", x, times(cube, 0.044715)), 0.79788456)});
  }
  const Value gate = s.commuted("Add", curve, s.about(1));
  if (s.percent(33)) return times(s.commuted("Mul", x, gate), 0.5);
  return s.percent(50) ? s.commuted("Mul", times(x, 0.5), gate)
                       : s.commuted("Mul", x, times(gate, 0.5));
}

Value layer_norm(Sketch& s) {
  const Value x = s.operand(has_columns);
  const std::int64_t rank = s.rank(x);
  Ints axes{s.spelt(s.percent(90) ? rank - 1 : 0, rank)};
  if (rank > 2 && s.percent(25)) axes.push_back(s.spelt(rank - 2, rank));
  const auto mean = [&](Value v) {
    return s.op("ReduceMean", {v}, {{"axes", s.percent(93) ? axes : Ints{0}}});
  };
  const Value centred = s.op("Sub", {x, mean(x)});
  const Value square =
      s.percent(50) ? s.op("Mul", {centred, centred}) : s.op("Pow", {centred, s.scalar(2)});
  const Value spread = s.op("Sqrt", {s.commuted("Add", mean(square), s.about(0.1))});
  Value y = s.percent(70) ? s.op("Div", {centred, spread})
                          : s.commuted("Mul", centred, s.op("Reciprocal", {spread}));
  const Ints columns{*s.shape(x).back().size()};
  while (s.percent(65)) y = s.commuted(s.pick({"Mul", "Add"}), y, s.weight(columns));
  return y;
}

Value pooling(Sketch& s) {
  const Value x = s.filled_operand([](const Shape& shape) { return shape.size() == 4; });
  if (s.percent(30)) return s.op("GlobalAveragePool", {x});
  if (s.percent(30)) {
    const Value none = s.constant(Tensor::of(std::vector<float>()));
    const Tensor scales = Tensor::of(std::vector<float>{1, 1, 2, s.pick({1.0F, 1.5F})});
    return s.op("Resize", {x, none, s.constant(scales)}, {{"mode", s.pick({"nearest", "linear"})}});
  }
  return s.op(
      s.pick({"MaxPool", "AveragePool"}), {x},
      {{"kernel_shape", {2, 3}}, {"pads", {1, 1, 0, 1}}, {"strides", {s.between(1, 2), 2}}});
}

// With a state that is built for the batch, of zeros or not.
Value recurrence(Sketch& s) {
  const Value rows =
      s.filled_operand([](const Shape& shape) { return shape.size() == 2 && has_columns(shape); });
  const Value x = s.op("Unsqueeze", {rows}, {{"axes", {0}}});
  const Value batch = s.op("Gather", {s.op("Shape", {x}), s.ints({1})});
  const Value sizes = s.op("Concat", {s.ints({1}), batch, s.ints({2})}, {{"axis", 0}});
  const auto state = [&] { return s.op("Expand", {s.scalar(s.pick({0.0, 0.0, 0.5})), sizes}); };
  const bool has_cell = s.percent(50);
  const std::int64_t gates = has_cell ? 8 : 6;
  std::vector<Value> inputs{
      x, s.weight({1, gates, *s.shape(x)[2].size()}), s.weight({1, gates, 2}), {}, {}, state()};
  if (has_cell) inputs.push_back(state());
  return s.op(has_cell ? "LSTM" : "GRU", inputs, {{"hidden_size", 2}});
}

}  // namespace

std::vector<Motif> layer_motifs() {
  return {convolution, convolution, convolution, product, product,    gemm,      normalization,
          arithmetic,  hard_swish,  gelu,        pooling, layer_norm, recurrence};
}

}  // namespace onnx_surgeon::test
