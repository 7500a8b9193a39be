#pragma once

// How integers stand for real numbers, and that relation written in float arithmetic.

#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::repairs {

/// real = (integer - zero_point) * scale. A null scale is 1, and a null zero point 0.
struct Quantization {
  Value scale{};
  Value zero_point{};
  /// Where a list of scales runs. Those of a higher rank broadcast, unless they are for blocks.
  std::int64_t axis = 1;
  std::int64_t block_size = 0;

  /// That of a QuantizeLinear or DequantizeLinear.
  static Quantization of(const Node& node);

  bool is_per_tensor(const Inference& facts) const;
  /// Whether both are constants, and every scale is positive.
  bool is_fixed(const Inference& facts) const;
  bool equals(const Quantization& other, const Inference& facts) const;
};

/// Whether the node is this operator of ONNX's, or ONNX Runtime's private one of the same name.
bool is_either(const Node& node, std::string_view op_type);

/// The integer type that a QuantizeLinear gives.
DataType quantized_type(const Node& quantize, const Inference& facts);

/// Builds before a node. Whatever follows from constants becomes one, however large. It throws
/// where the shapes that it needs are unknown.
class QuantizationWriter {
 public:
  QuantizationWriter(const Node& place, const Inference& facts)
      : build_(Builder::before(place)), facts_(facts) {}

  Builder& builder() { return build_; }
  Value op(std::string op_type, std::vector<Value> inputs, Attributes attributes = {});
  Value cast(Value value, DataType dtype);
  /// A scale or zero point in a shape that broadcasts against `data`.
  Value lined_up(Value parameter, const Quantization& quantization, Value data);

  /// To the nearest whole number. Ties go to the even one, but in opset 10 upwards.
  Value rounded(Value value);

  /// The reals, in float32, that these integers of any type stand for.
  Value dequantized(Value integers, const Quantization& quantization);
  /// The integers that a QuantizeLinear gives, in float32.
  Value quantized(const Node& quantize);
  /// Its input in `dtype`, held to the range that its integers cover, and not rounded.
  Value saturated(const Node& quantize, DataType dtype);

 private:
  Value clipped(Value value, Value lowest, Value highest);

  Builder build_;
  const Inference& facts_;
};

}  // namespace onnx_surgeon::repairs
