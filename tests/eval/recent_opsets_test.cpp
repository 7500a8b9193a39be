// What opsets 28 and 29 changed. ONNX Runtime does not run them, so the results are spelt out.

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <limits>

#include "cases.h"
#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/model.h"

namespace onnx_surgeon::test {
namespace {

using Doubles = std::vector<double>;

Doubles doubles_of(const Case& example) { return result_of(example).to_doubles(); }

bool is_near(double got, double want) { return std::abs(got - want) <= 1e-6 * std::abs(want); }

}  // namespace

TEST_CASE("from opset 28, Mod floors floats too") {
  const std::string inputs =
      "float[5] a = {5.5, -5.5, 5.5, 4, -1}, float[5] b = {2, 2, -2, -2, inf}";
  const Doubles rests = doubles_of({28, inputs, "y = Mod(a, b)"});
  CHECK(rests == Doubles{1.5, 0.5, -0.5, 0, std::numeric_limits<double>::infinity()});
  CHECK(std::signbit(rests[3]));
  CHECK_FALSE(evaluate_case({27, inputs, "y = Mod(a, b)"}));
}

TEST_CASE("from opset 28, BitShift takes signs and any amount") {
  const std::string inputs = "int8[5] a = {-8, -8, 8, 96, -8}, int8[5] n = {1, 8, 100, 1, -1}";
  const std::string left = R"(y = BitShift<direction = "LEFT">(a, n))";
  const std::string right = R"(y = BitShift<direction = "RIGHT">(a, n))";
  CHECK(doubles_of({28, inputs, right}) == Doubles{-4, -1, 0, 48, -1});
  CHECK(doubles_of({28, inputs, left}) == Doubles{-16, 0, 0, -64, 0});
  const std::string wide = "uint64[2] a = {1, 1}, uint64[2] n = {63, 64}";
  CHECK(doubles_of({28, wide, left}) == Doubles{0x1p63, 0});
  CHECK_FALSE(evaluate_case({27, wide, left}));
}

TEST_CASE("from opset 28, SpaceToDepth has two orders") {
  const std::string image = "float[1,2,2,2] x = {0, 1, 2, 3, 4, 5, 6, 7}";
  const std::string by_channel = R"(y = SpaceToDepth<blocksize = 2, mode = "CRD">(x))";
  CHECK(doubles_of({28, image, "y = SpaceToDepth<blocksize = 2>(x)"}) ==
        Doubles{0, 4, 1, 5, 2, 6, 3, 7});
  CHECK(doubles_of({28, image, by_channel}) == Doubles{0, 1, 2, 3, 4, 5, 6, 7});
  CHECK_FALSE(evaluate_case({27, image, by_channel}));
}

TEST_CASE("6-bit floats round to even, saturate, and lie across bytes") {
  const Tensor values = Tensor::of(std::vector<float>{100, -0.125F, 1.0625F, 1.1875F, 5});
  const auto cast = [](const Tensor& tensor, DataType to) {
    const Model model(28);
    Builder build = Builder::at_end(model.graph());
    const Value result = build.op("Cast", {build.constant(tensor)}, {{"to", to}});
    return evaluate(*result.producer(), {tensor}, ample_bytes).outputs.at(0).value();
  };
  const Tensor fine = cast(values, DataType::float6e2m3);
  // The codes are 1F, 21, 08, 0A and 1A.
  const std::vector<std::byte> packed{std::byte{0x5F}, std::byte{0x88}, std::byte{0x28},
                                      std::byte{0x1A}};
  CHECK(fine == Tensor(DataType::float6e2m3, {5}, packed));
  CHECK(cast(fine, DataType::float32).to_doubles() == Doubles{7.5, -0.125, 1, 1.25, 5});
  CHECK(cast(cast(values, DataType::float6e3m2), DataType::float32).to_doubles() ==
        Doubles{28, -0.125, 1, 1.25, 5});
}

TEST_CASE("from opset 29, Gemm takes a first operand of any rank") {
  const std::string rest = ", float[2,1] b = {1, 10}, float[2,1,1] c = {100, 200}";
  const Case stacked{29, "float[2,2,2] a = {1, 2, 3, 4, 5, 6, 7, 8}" + rest,
                     "y = Gemm<transA = 1>(a, b, c)"};
  CHECK(result_of(stacked) == Tensor::of<float>({2, 2, 1}, {131, 142, 275, 286}));
  CHECK_FALSE(evaluate_case({28, stacked.inputs, stacked.node}));
  CHECK(result_of({29, "float[2] a = {1, 2}, float[2,1] b = {1, 10}, float c = {nan}",
                   "y = Gemm<transA = 1, beta = 0.0>(a, b, c)"}) == Tensor::of<float>({1}, {21}));
}

TEST_CASE("from opset 29, a scatter takes means, and rounds integers down") {
  const std::string mean = R"(y = ScatterElements<reduction = "mean">(x, i, u))";
  const std::string reals =
      "float[3] x = {1, 2, 3}, int32[3] i = {0, -3, 1}, float[3] u = {3, 5, 3}";
  CHECK(doubles_of({29, reals, mean}) == Doubles{3, 2.5, 3});
  CHECK_FALSE(evaluate_case({28, reals, mean}));
  CHECK(doubles_of({29, "int8[2] x = {-1, 127}, int32[2,1] i = {0, 1}, int8[2] u = {-2, 126}",
                    R"(y = ScatterND<reduction = "mean">(x, i, u))"}) == Doubles{-2, 126});
}

TEST_CASE("Expm1, Log1p and LogCumSumExp keep what the plain formulas lose") {
  CHECK(is_near(doubles_of({29, "float[1] x = {1e-20}", "y = Expm1(x)"})[0], 1e-20));
  CHECK(is_near(doubles_of({29, "float[1] x = {-1e-20}", "y = Log1p(x)"})[0], -1e-20));
  const Doubles sums =
      doubles_of({29, "float[5] x = {-inf, -inf, 1000, 1000, inf}", "y = LogCumSumExp(x)"});
  CHECK(sums[1] == -std::numeric_limits<double>::infinity());
  CHECK(sums[2] == 1000);
  CHECK(is_near(sums[3], 1000 + std::log(2)));
  CHECK(sums[4] == std::numeric_limits<double>::infinity());
}

TEST_CASE("LogSoftmax keeps a probability that is all but 1") {
  CHECK(
      is_near(doubles_of({13, "double[2] x = {0, -40}", "y = LogSoftmax(x)"})[0], -std::exp(-40)));
}

TEST_CASE("an average over counted padding and beyond is not folded") {
  const Evaluation evaluation = evaluate_case({22, "float[1,1,3] x",
                                               "y = AveragePool<kernel_shape = [2], strides = [2], "
                                               "ceil_mode = 1, count_include_pad = 1>(x)"});
  CHECK(evaluation.refusal.find("overhangs") != std::string::npos);
}

}  // namespace onnx_surgeon::test
