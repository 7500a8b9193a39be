#pragma once

// Adding arithmetic to a graph in few words.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/inference.h"

namespace onnx_surgeon {

/// Writes a computation in few words. A small result that follows from constants alone becomes a
/// constant, so one formula serves fixed sizes and open ones.
///
/// Compilers evaluate a call's arguments in different orders. Where two of them add nodes, use
/// `op`, whose list is evaluated in order, so that the model is the same bytes everywhere.
class ONNX_SURGEON_API Formula {
 public:
  explicit Formula(Builder& build) : build_(&build) {}

  Builder& builder() const { return *build_; }

  /// As `Builder::op`.
  Value op(std::string op_type, std::vector<Value> inputs, Attributes attributes = {});

  Value constant(Tensor tensor, std::string_view name = "const");
  /// Scalars, and lists of rank 1.
  Value real(double number, DataType dtype = DataType::float32);
  Value reals(const std::vector<double>& numbers, DataType dtype = DataType::float32);
  Value integer(std::int64_t number);
  Value integers(const Ints& numbers);

  Value add(Value a, Value b) { return op("Add", {a, b}); }
  Value sub(Value a, Value b) { return op("Sub", {a, b}); }
  Value mul(Value a, Value b) { return op("Mul", {a, b}); }
  Value div(Value a, Value b) { return op("Div", {a, b}); }
  /// Min and Max for integers, which those operators take only from opset 12 on.
  Value least(Value a, Value b) { return op("Where", {op("Less", {a, b}), a, b}); }
  Value most(Value a, Value b) { return op("Where", {op("Less", {a, b}), b, a}); }
  Value cast(Value value, DataType dtype) { return op("Cast", {value}, {{"to", dtype}}); }
  Value reshape(Value value, const Ints& shape) {
    return op("Reshape", {value}, {{"shape", shape}});
  }
  Value unsqueeze(Value value, const Ints& axes) {
    return op("Unsqueeze", {value}, {{"axes", axes}});
  }
  Value transpose(Value value, const Ints& perm) {
    return op("Transpose", {value}, {{"perm", perm}});
  }
  Value concat(const std::vector<Value>& parts, std::int64_t axis);
  /// From `start` up to `end` along one axis.
  Value slice(Value value, std::int64_t axis, std::int64_t start, std::int64_t end);
  Value gather(Value value, std::int64_t axis, const Ints& indices);

  /// The sizes of these axes, as a list: a constant if `facts` know them all.
  Value sizes(const Inference& facts, Value value, const Ints& axes);
  /// 0, 1, ... up to the one element of `count`. It needs opset 11.
  Value range(Value count);
  /// Resizes the axes after the first two to the int64 list `size`, linearly. It needs opset 11.
  Value stretch(const Inference& facts, Value planes, Value size);

  /// Erases what it has made that nothing uses, such as the steps to a constant. Call it last,
  /// when all results are in use; a rule need not.
  void finish();

 private:
  Builder* build_;
  std::vector<Value> made_;
};

}  // namespace onnx_surgeon
