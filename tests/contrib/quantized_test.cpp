#include <fmt/format.h>

#include "cases.h"
#include "onnx_surgeon/passes/lower.h"

namespace onnx_surgeon::test {
namespace {

Case nbits_case(std::int64_t rows, std::int64_t columns, std::int64_t bits,
                const std::string& more_operands, const std::string& attributes = "") {
  const std::int64_t blocks = (rows + 15) / 16;
  Ints groups;
  for (std::int64_t row = 0; row < rows; ++row) groups.push_back(row * 7 % blocks);
  const auto small = [](const Tensor& tensor) { return tensor.scaled({1.0 / 64}, 1); };
  return {.inputs = fmt::format("float[B,S,{}] x", rows),
          .outputs = "y",
          .nodes = fmt::format(
              "y = ms.MatMulNBits<K = {}, N = {}, bits = {}, block_size = 16{}>(x, w, scales{})",
              rows, columns, bits, attributes, more_operands),
          .weights = {
              {"w", random_tensor(DataType::uint8, {columns, blocks, 2 * bits}, 1)},
              {"scales", small(random_tensor(DataType::float32, {columns, blocks}, 2))},
              {"packed", random_tensor(DataType::uint8, {columns, ((blocks * bits) + 7) / 8}, 3)},
              {"floats", random_tensor(DataType::float32, {columns, blocks}, 4)},
              {"groups", Tensor::of(groups).cast(DataType::int32)},
              {"bias", random_tensor(DataType::float32, {columns}, 5)}}};
}

TEST_CASE("MatMulNBits is lowered") {
  for (const std::int64_t rows : {64, 41}) {
    for (const std::int64_t bits : {2, 4, 8}) {
      check_lowered(nbits_case(rows, 5, bits, ""));
      check_lowered(nbits_case(rows, 5, bits, R"(, packed, "", bias)"));
    }
  }
  check_lowered(nbits_case(48, 5, 4, ", floats"));
  check_lowered(nbits_case(64, 5, 4, ", floats, groups"));
  check_refused(nbits_case(64, 5, 4, ", packed, groups"), "g_idx");
  check_rebatched(nbits_case(64, 5, 4, ""));
  check_halved(nbits_case(64, 5, 4, R"(, packed, "", bias)"));
}

TEST_CASE("a weight that is computed in chunks has no seams") {
  check_lowered(nbits_case(200, 331, 4, ", packed"));
}

TEST_CASE("the weight stays quantised from opset 21 on") {
  for (const int opset : {20, 21}) {
    Model model = nbits_case(64, 8, 4, "").model(opset);
    lower(model);
    CHECK(op_counts(model).contains("DequantizeLinear") == (opset == 21));
  }
}

TEST_CASE("lower warns that the input is no longer rounded") {
  Model exact = nbits_case(64, 8, 4, "").model();
  CHECK(lower(exact).warnings.empty());
  Model rounding = nbits_case(64, 8, 4, "", ", accuracy_level = 4").model();
  CHECK(lower(rounding).warnings.size() == 1);
}

TEST_CASE("MatMulNBits is refused unless its weights are known and fit") {
  check_refused(nbits_case(64, 8, 3, ""), "bits");
  check_refused(nbits_case(64, 8, 4, ", bias"), "zero_points");
  check_refused(nbits_case(64, 8, 4, ", x"), "not a constant");
  check_refused(nbits_case(64, 8, 4, R"(, "", w)"), "g_idx");
  check_refused(nbits_case(64, 8, 4, "", ", weight_prepacked = 1"), "weight_prepacked");
  Case cut_short = nbits_case(64, 8, 4, "");
  cut_short.weights[0].second = random_tensor(DataType::uint8, {8, 3, 8}, 1);
  check_refused(cut_short, "does not fit");
}

Case table_case(DataType dtype, std::int64_t bits, const std::string& operands) {
  // The last block is half full. Older releases misread an odd number of packed zero points.
  const bool is_bytes = dtype == DataType::uint8;
  const std::int64_t blocks = is_bytes ? 4 : 3;
  const auto codes = [&](std::int64_t count, unsigned seed) {
    if (is_bytes) return random_tensor(dtype, {6, ((count * bits) + 7) / 8}, seed);
    const Tensor packed = random_tensor(DataType::uint8, {3 * count}, seed);
    return Tensor(dtype, {6, count}, {packed.bytes().begin(), packed.bytes().end()});
  };
  return {.inputs = "int64[B,S] ids",
          .outputs = "y",
          .nodes = fmt::format("y = ms.GatherBlockQuantized<bits = {}, block_size = 16>({})", bits,
                               operands),
          .integers = {{"ids", {5, 0, 3, 1, -2, 1}}},
          .weights = {{"table", codes((16 * blocks) - 8, 1)},
                      {"zeros", codes(blocks, 2)},
                      {"scales", random_tensor(DataType::float32, {6, blocks}, 3)}}};
}

TEST_CASE("GatherBlockQuantized is lowered") {
  for (const std::string operands : {"table, ids, scales", "table, ids, scales, zeros"}) {
    for (const DataType dtype : {DataType::int4, DataType::uint4, DataType::uint8})
      check_lowered(table_case(dtype, 4, operands), {21});
    check_lowered(table_case(DataType::uint8, 8, operands));
  }
  check_rebatched(table_case(DataType::uint8, 8, "table, ids, scales"));
  check_refused(table_case(DataType::uint8, 8, "table, ids, table"), "scale");
}

TEST_CASE("an embedding may be a reshaped weight") {
  Case tied = table_case(DataType::uint8, 4, "matrix, ids, scales");
  tied.weights[0].second = tied.weights[0].second.reshaped({6, 2, 14});
  tied.nodes =
      "rows = Constant<value = int64[2] {6, -1}>() matrix = Reshape(table, rows) " + tied.nodes;
  check_lowered(tied);
}

}  // namespace
}  // namespace onnx_surgeon::test
