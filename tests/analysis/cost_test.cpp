#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "onnx_surgeon/inspect.h"
#include "support/support.h"

namespace onnx_surgeon::test {

TEST_CASE("each operator's multiply-adds follow from its shapes") {
  struct Row {
    const char* inputs;
    const char* node;
    int multiply_adds;
  };
  for (const auto& [inputs, node, expected] : std::vector<Row>{
           {"float[2,4,8,8] a, float[6,2,3,3] b", "Conv<group = 2>(a, b)", 2 * 6 * 36 * 2 * 9},
           {"float[1,4,5,5] a, float[4,3,2,2] b", "ConvTranspose<strides = [2,2]>(a, b)", 100 * 12},
           {"uint8[1,2,4] a, float s, uint8 z, uint8[3,2,2] b",
            "QLinearConv(a, s, z, b, s, z, s, z)", 9 * 4},
           {"float[7,1,2,3] a, float[5,3,4] b", "MatMul(a, b)", 7 * 5 * 2 * 3 * 4},
           {"float[3] a, float[3] b", "MatMul(a, b)", 3},
           {"float[3,2] a, float[5,3] b", "Gemm<transA = 1, transB = 1>(a, b)", 2 * 3 * 5},
           {"float[7,2,3] a, float[1,3,5] b", R"(Einsum<equation = "...ij,...jk->...ik">(a, b))",
            210},
           {"float[2,3] a", R"(Einsum<equation = "ij->ji">(a))", 0},
           {"float[5,2,3] a, float[1,16,3] w, float[1,16,4] r", "LSTM<hidden_size = 4>(a, w, r)",
            10 * 16 * 7},
           {"float[1,4,3,8] q, float[1,2,5,8] k, float[1,2,5,6] v", "Attention(q, k, v)",
            4 * 3 * 5 * (8 + 6)},
           {"float[2,3] a", "Softmax(a)", 0}}) {
    INFO(node);
    const Cost cost =
        estimate_cost(parse(std::string("g (") + inputs + ") => (y) { y = " + node + " }", 23));
    CHECK(cost.multiply_adds == static_cast<std::uint64_t>(expected));
    CHECK(cost.uncounted.empty());
    CHECK(cost.failure.empty());
  }
}

TEST_CASE("the peak holds what is still to be read, and no weights") {
  const Cost cost = estimate_cost(parse(R"(
    g (float[10] x) => (float[10] y) <int64[2] big = {9, 1000}, int64[1] thrice = {3}> {
      table = ConstantOfShape(big)
      skip = Relu(x)
      wide = Tile(skip, thrice)
      [busiest] half = Cast<to = 10>(wide)
      back = Cast<to = 1>(half)
      top = ReduceMax(back)
      y = Add(skip, top)
    })"));
  CHECK(cost.peak_activation_bytes == 40 + 120 + 60);
  CHECK(cost.peak_node.find("busiest") != std::string::npos);
  CHECK(cost.unsized_values == 0);
}

TEST_CASE("the cost says what it took open sizes to be, and what it could not count") {
  const Model model = parse(R"(
    <ir_version: 8, opset_import: ["" : 17, "vendor" : 1]>
    g (float[N,L,4] x, float[4,5] w) => (y) { a = MatMul(x, w)  y = vendor.Secret(a) })");
  const Cost open = estimate_cost(model);
  CHECK(to_string(open.inputs.at(0).second) == "float32[1,L,4]");
  CHECK(open.multiply_adds == 0);
  CHECK(open.uncounted.at(0).reason == "open sizes");
  CHECK(open.uncounted.at(1).op_type == "vendor::Secret");
  CHECK(open.unsized_values == 3);
  CHECK(estimate_cost(model, {.dims = {{"L", 3}}}).multiply_adds == 60);
  CHECK(estimate_cost(model, {.shapes = {{"x", {2, 3, 4}}}}).multiply_adds == 120);
  CHECK(estimate_cost(model, {.shapes = {{"x", {1LL << 31, 1LL << 31, 4}}}}).multiply_adds ==
        UINT64_MAX);
  CHECK(to_string(model.graph().input("x").type()) == "float32[N,L,4]");
  CHECK(error_of([&] { estimate_cost(model, {.dims = {{"M", 3}}}); }).code() ==
        ErrorCode::not_found);
  CHECK(error_of([&] { estimate_cost(model, {.shapes = {{"x", {2, 3, 5}}}}); }).code() ==
        ErrorCode::shape_mismatch);
}

TEST_CASE("the cost counts each call, each iteration and the dearer branch") {
  const auto cost_of = [](const std::string& nodes) {
    return estimate_cost(parse(R"(
      <ir_version: 8, opset_import: ["" : 17, "mine" : 1]>
      g (float[2,2] x, bool which, int64 trips, float[7,2,2] rows) => (y) <int64 five = {5}> {)" +
                               nodes + R"(}
      <domain: "mine", opset_import: ["" : 17]> Square (a) => (b) { b = MatMul(a, a) })"));
  };
  const std::string body =
      R"(<body = b (int64 i, bool go, float[2,2] v) => (bool more, float[2,2] n) {
    more = Identity(go)  n = MatMul(v, v) }>)";
  CHECK(cost_of("a = mine.Square(x)  y = mine.Square(a)").multiply_adds == 16);
  CHECK(cost_of(R"(y = Loop(five, "", x))" + body).multiply_adds == 40);
  const Cost endless = cost_of(R"(y = Loop(trips, "", x))" + body);
  CHECK(endless.multiply_adds == 0);
  CHECK(endless.uncounted.at(0).op_type == "Loop");
  CHECK(cost_of(R"(y = Scan<num_scan_inputs = 1, body = b (float[2,2] r) => (float[2,2] o) {
    o = MatMul(r, x) }>(rows))")
            .multiply_adds == 56);
  CHECK(cost_of(R"(y = If(which) <then_branch = t () => (float[2,2] p) { p = MatMul(x, x) },
    else_branch = e () => (float[2,2] q) { s = MatMul(x, x)  q = MatMul(s, x) }>)")
            .multiply_adds == 16);
}

TEST_CASE("small constants are spelt exactly") {
  CHECK(elements_text(Tensor::of<float>({0.1F, -INFINITY})) == "{0.1,-inf}");
  CHECK(elements_text(Tensor::of(Ints{INT64_MAX, -1})) == "{9223372036854775807,-1}");
  CHECK(elements_text(Tensor::scalar(1, DataType::boolean)) == "{true}");
  CHECK(elements_text(Tensor::of_strings({1}, {"\x1b"})).find('\x1b') == std::string::npos);

  const Model model = parse(R"(
    g (float[3,9] x, float[1] given) => (y) <float[9] w = {1,2,3,4,5,6,7,8,9}, float[1] given = {1}> {
      s = Shape(x)  y = Mul(x, w) })");
  const Inference facts(model);
  CHECK(small_constant(model.graph().value("s"), facts)->to_ints() == Ints{3, 9});
  CHECK_FALSE(small_constant(model.graph().value("w"), facts));
  CHECK_FALSE(small_constant(model.graph().value("given"), facts));
}

}  // namespace onnx_surgeon::test
