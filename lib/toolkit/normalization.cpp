#include "onnx_surgeon/normalization.h"

#include <numeric>

#include "onnx_surgeon/traits.h"

namespace onnx_surgeon {

Standardized standardize(Builder& build, const Normalization& how) {
  const DataType wide = how.dtype == DataType::float64 ? how.dtype : DataType::float32;
  Ints axes(static_cast<std::size_t>(how.axes));
  std::iota(axes.begin(), axes.end(), -how.axes);
  Value x = wide == how.dtype ? how.x : build.op("Cast", {how.x}, {{"to", wide}});
  Standardized made;
  if (how.centres) {
    made.mean = build.op("ReduceMean", {x}, {{"axes", axes}});
    x = build.op("Sub", {x, made.mean});
  }
  const Value variance =
      build.op("ReduceMean", {build.op("Pow", {x, build.scalar(2, wide)})}, {{"axes", axes}});
  made.deviation = build.op("Sqrt", {build.op("Add", {variance, build.scalar(how.epsilon, wide)})});
  made.result = build.op("Div", {x, made.deviation});
  if (wide != how.dtype) made.result = build.op("Cast", {made.result}, {{"to", how.dtype}});
  return made;
}

Value normalize(Builder& build, const Normalization& how, Value scale, Value bias) {
  // RMSNormalization is not used, as few runtimes have it.
  if (how.centres && build.opset() >= find_operator_row("LayerNormalization")->since) {
    std::vector<Value> inputs{how.x, scale};
    if (bias) inputs.push_back(bias);
    return build.op("LayerNormalization", inputs, {{"axis", -how.axes}, {"epsilon", how.epsilon}});
  }
  const Value scaled = build.op("Mul", {standardize(build, how).result, scale});
  return bias ? build.op("Add", {scaled, bias}) : scaled;
}

}  // namespace onnx_surgeon
