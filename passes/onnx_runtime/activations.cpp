// Gelu, BiasGelu, FastGelu and QuickGelu.

#include <cmath>
#include <numbers>

#include "contrib.h"
#include "onnx_surgeon/version.h"

namespace onnx_surgeon::contrib {
namespace {

constexpr int first_opset_with_erf = 9;

Value gelu(Writer& w, Value x, bool by_tanh) {
  if (w.builder().opset() >= find_operator_row("Gelu")->since) {
    return by_tanh ? w.op("Gelu", {x}, {{"approximate", std::string("tanh")}}) : w.op("Gelu", {x});
  }
  const DataType dtype = w.float_type(x, "input");
  const auto number = [&](double value) { return w.real(value, dtype); };
  Value step;
  if (by_tanh) {
    const Value cube = w.op("Pow", {x, number(3)});
    const Value inner = w.add(x, w.mul(cube, number(0.044715)));
    step = w.op("Tanh", {w.mul(inner, number(std::sqrt(2 / std::numbers::pi)))});
  } else {
    step = w.op("Erf", {w.div(x, number(std::numbers::sqrt2))});
  }
  const Value half = w.mul(x, number(0.5));
  return w.mul(half, w.add(step, number(1)));
}

std::vector<Value> write_gelu(Writer& w) {
  w.require_form({0}, 1, {});
  return {gelu(w, w.node.input(0), false)};
}

std::vector<Value> write_bias_gelu(Writer& w) {
  w.require_form({0, 1}, 2, {});
  return {gelu(w, w.add(w.node.input(0), w.node.input(1)), false)};
}

std::vector<Value> write_fast_gelu(Writer& w) {
  w.require_form({0}, 2, {});
  return {gelu(w, w.plus(w.node.input(0), w.node.input(1)), true)};
}

std::vector<Value> write_quick_gelu(Writer& w) {
  w.require_form({0}, 1, {"alpha"});
  const Value x = w.node.input(0);
  const float alpha = w.node.float_attribute("alpha", 1.702F);
  const Value scaled = alpha == 1 ? x : w.mul(x, w.real(alpha, w.float_type(x, "input")));
  return {w.mul(x, w.op("Sigmoid", {scaled}))};
}

}  // namespace

void add_activations(Registry& registry) {
  for (CustomOperator custom :
       {contrib_operator("Gelu", first_opset_with_erf, write_gelu),
        contrib_operator("QuickGelu", first_opset_that_broadcasts, write_quick_gelu)}) {
    custom.traits = {Trait::elementwise | Trait::keeps_type | Trait::inexact};
    registry.add_operator(std::move(custom));
  }
  // The bias must stay a list along the last axis, so these do not broadcast as Add does.
  for (CustomOperator custom :
       {contrib_operator("BiasGelu", first_opset_with_erf, write_bias_gelu),
        contrib_operator("FastGelu", first_opset_that_broadcasts, write_fast_gelu)}) {
    custom.traits = {Trait::keeps_type | Trait::inexact};
    custom.batch_axes = batch_before_last_axis;
    registry.add_operator(std::move(custom));
  }
}

}  // namespace onnx_surgeon::contrib
