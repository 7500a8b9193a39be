// Results that must be right to the bit.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <numeric>

#include "cases.h"
#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/model.h"

namespace onnx_surgeon::test {
namespace {

Tensor apply(const std::string& op_type, const std::vector<Tensor>& tensors,
             Attributes attributes = {}) {
  const Model model(26);
  Builder build = Builder::at_end(model.graph());
  std::vector<Value> inputs;
  inputs.reserve(tensors.size());
  for (const Tensor& tensor : tensors) inputs.push_back(build.constant(tensor));
  const Node node = *build.op(op_type, inputs, std::move(attributes)).producer();
  const Evaluation evaluation = evaluate(node, {tensors.begin(), tensors.end()}, ample_bytes);
  INFO(evaluation.refusal);
  REQUIRE(evaluation);
  return *evaluation.outputs.front();
}

Tensor cast_to(const Tensor& tensor, DataType dtype) {
  return apply("Cast", {tensor}, {{"to", dtype}});
}

}  // namespace

TEST_CASE("64-bit integers never pass through a double") {
  constexpr std::int64_t odd = 9007199254740993;  // 2^53 + 1
  const Tensor a = Tensor::of(Ints{odd, odd - 1});
  const Tensor one = Tensor::of(Ints{1});
  CHECK(apply("Mul", {a, one}) == a);
  CHECK(apply("Div", {a, one}) == a);
  CHECK(apply("Add", {a, one}).to_ints() == Ints{odd + 1, odd});
  CHECK(apply("ReduceSum", {a}).to_ints() == Ints{2 * odd - 1});
  CHECK(apply("ArgMin", {a}).to_ints() == Ints{1});
  CHECK(apply("Greater", {a, Tensor::of(Ints{odd - 1})}).to_ints() == Ints{1, 0});
  const Tensor huge = Tensor::of(std::vector<std::uint64_t>{~std::uint64_t{0}});
  CHECK(apply("Max", {huge, Tensor::of(std::vector<std::uint64_t>{1})}) == huge);
  // Rounded to a double first, this would be a tie and go down.
  const std::int64_t above_tie = (std::int64_t{1} << 60) + (std::int64_t{1} << 36) + 1;
  CHECK(cast_to(Tensor::of(Ints{above_tie}), DataType::float32).to_doubles()[0] == 0x1p60 + 0x1p37);
}

TEST_CASE("float32 arithmetic rounds at every step") {
  const Tensor large = Tensor::scalar(0x1p24, DataType::float32);
  const Tensor one = Tensor::scalar(1, DataType::float32);
  CHECK(apply("Sum", {large, one, one}) == large);
}

TEST_CASE("a computed NaN has the same bits on every processor") {
  for (const DataType dtype : {DataType::float16, DataType::float32, DataType::float64}) {
    const Tensor zero = Tensor::scalar(0, dtype);
    CHECK(apply("Div", {zero, zero}) == Tensor::scalar(std::nan(""), dtype));
  }
}

TEST_CASE("a matrix product adds its terms in order, across tiles") {
  constexpr std::int64_t rows = 3;
  constexpr std::int64_t depth = 141;
  constexpr std::int64_t columns = 259;
  std::vector<double> a(rows * depth);
  std::vector<double> b(depth * columns);
  std::ranges::generate(a, [n = 2.0]() mutable { return 1 / ++n; });
  std::ranges::generate(b, [n = 0.0]() mutable { return std::sqrt(++n) - 99; });
  std::vector<double> sums(rows * columns);
  for (std::int64_t at = 0; at < rows * columns; ++at) {
    for (std::int64_t k = 0; k < depth; ++k) {
      sums[at] += a[at / columns * depth + k] * b[k * columns + at % columns];
    }
  }
  CHECK(apply("MatMul",
              {Tensor::of<double>({rows, depth}, a), Tensor::of<double>({depth, columns}, b)}) ==
        Tensor::of<double>({rows, columns}, sums));
}

TEST_CASE("every 16-bit float is read and rounded as Tensor::cast does") {
  std::vector<std::uint16_t> codes(0x7C00);
  std::iota(codes.begin(), codes.end(), 0);
  for (const DataType dtype : {DataType::float16, DataType::bfloat16}) {
    const Tensor all = apply("BitCast", {Tensor::of(codes)}, {{"to", dtype}});
    for (const double factor : {1.0, -1.5, 0.375}) {
      std::vector<double> products = all.to_doubles();
      for (double& product : products) product *= factor;
      CHECK(apply("Mul", {all, Tensor::scalar(factor, dtype)}) ==
            Tensor::of_doubles(dtype, all.dims(), products));
    }
  }
}

TEST_CASE("tiny floats saturate, or else overflow") {
  const Tensor values = Tensor::of(std::vector<float>{1e6F, -0.75F, 2.5F});
  const auto through = [&](DataType dtype, bool saturate) {
    const Tensor tiny = apply("Cast", {values}, {{"to", dtype}, {"saturate", saturate}});
    return cast_to(tiny, DataType::float32).to_doubles();
  };
  CHECK(through(DataType::float8e4m3fn, true) == std::vector<double>{448, -0.75, 2.5});
  CHECK(through(DataType::float4e2m1, true) == std::vector<double>{6, -1, 2});
  CHECK(std::isnan(through(DataType::float8e4m3fn, false)[0]));
  CHECK(std::isinf(through(DataType::float8e5m2, false)[0]));
}

TEST_CASE("packed integers keep their signs and places") {
  const Tensor values = Tensor::of<std::int64_t>({3, 3}, {-2, -1, 0, 1, -2, 1, 0, 0, -1});
  for (const DataType dtype : {DataType::int4, DataType::int2}) {
    const Tensor moved = apply("Transpose", {cast_to(values, dtype)});
    CHECK(cast_to(moved, DataType::int64).to_ints() == Ints{-2, 1, 0, -1, -2, 0, 0, 1, -1});
  }
}

TEST_CASE("a change of shape shares the bytes") {
  const Tensor weight = Tensor::of<float>({1, 1000}, std::vector<float>(1000));
  for (const char* op_type : {"Identity", "Flatten", "Squeeze", "Transpose"}) {
    CHECK(apply(op_type, {weight}).bytes().data() == weight.bytes().data());
  }
}

TEST_CASE("operators that ONNX Runtime lacks follow their specification") {
  CHECK(result_of({26, "int64[3] a = {2,3,4}, int64 x = {0}", "y = CumProd(a, x)"}).to_ints() ==
        Ints{2, 6, 24});
  CHECK(result_of({6, "int64[2] a = {2,3}", "y = Add(a, a)"}).to_ints() == Ints{4, 6});
}

}  // namespace onnx_surgeon::test
