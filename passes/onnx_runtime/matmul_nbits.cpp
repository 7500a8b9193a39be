// MatMulNBits: a product with a weight that is quantised in blocks.

#include <algorithm>

#include "blocks.h"
#include "onnx_surgeon/version.h"

namespace onnx_surgeon::contrib {
namespace {

namespace nbits {
enum Input : std::size_t { input, codes, scales, zero_points, groups, bias, input_count };
}

void require_elements(const Tensor& tensor, bool has_type, std::size_t count,
                      const std::string& what) {
  if (has_type && tensor.size() == count) return;
  refuse("its input " + what + ", " + to_string(tensor.type()) +
         ", does not fit K, N, bits and block_size");
}

QuantizedBlocks read_blocks(const Writer& w) {
  using namespace nbits;
  const Node& node = w.node;
  w.require_form({input, codes, scales}, input_count,
                 {"K", "N", "bits", "block_size", "accuracy_level", "weight_prepacked"});
  if (node.int_attribute("weight_prepacked", 0) != 0) refuse("weight_prepacked is not supported");
  const auto count = [&](std::string_view name) { return static_cast<std::size_t>(w.count(name)); };
  QuantizedBlocks blocks{.rows = count("K"),
                         .columns = count("N"),
                         .bits = code_bits(w),
                         .block_size = block_size(w, 0),
                         .codes = w.weight(codes, "B"),
                         .scales = w.weight(scales, "scales")};
  const std::size_t per_column = blocks.block_count();
  const std::size_t all_blocks = blocks.columns * per_column;
  require_elements(blocks.codes, blocks.codes.dtype() == DataType::uint8,
                   all_blocks * blocks.packed_size(blocks.block_size), "B");
  require_elements(blocks.scales, is_floating(blocks.scales.dtype()), all_blocks, "scales");
  if (node.input(zero_points)) {
    const Tensor& zeros = blocks.zero_points.emplace(w.weight(zero_points, "zero_points"));
    const bool is_packed = zeros.dtype() == DataType::uint8;
    require_elements(zeros, is_packed || is_floating(zeros.dtype()),
                     is_packed ? blocks.columns * blocks.packed_size(per_column) : all_blocks,
                     "zero_points");
  }
  if (node.input(groups)) {
    if (blocks.zero_points && !is_floating(blocks.zero_points->dtype()))
      refuse("it has both g_idx and packed zero points, which ONNX Runtime's CPU kernel ignores");
    blocks.groups = w.weight(groups, "g_idx").to_ints();
    const auto is_block = [&](std::int64_t group) {
      return group >= 0 && std::cmp_less(group, per_column);
    };
    if (blocks.groups.size() < blocks.rows || !std::ranges::all_of(blocks.groups, is_block))
      refuse("its g_idx does not give a block for each row");
  }
  return blocks;
}

std::vector<Value> product_with(Writer& w, Value weight) {
  return {w.plus(w.op("MatMul", {w.node.input(nbits::input), weight}), w.node.input(nbits::bias))};
}

std::vector<Value> write_with_floats(Writer& w) {
  const Tensor weight = dequantized(read_blocks(w));
  return product_with(w, w.constant(weight, w.node.input(nbits::codes).name() + "_dequantized"));
}

/// Keeps the weight quantised where DequantizeLinear can say the same.
std::vector<Value> write_nbits(Writer& w) {
  constexpr int first_opset_with_blocks = 21;
  if (w.builder().opset() < first_opset_with_blocks) return write_with_floats(w);
  const QuantizedBlocks blocks = read_blocks(w);
  const auto linear = as_linear_blocks(blocks);
  if (!linear) return write_with_floats(w);
  const auto like = [&](const Tensor& tensor, nbits::Input source) {
    return w.constant(tensor, w.node.input(source).name());
  };
  std::vector inputs{like(linear->codes, nbits::codes), like(linear->scales, nbits::scales)};
  if (linear->zero_points) inputs.push_back(like(*linear->zero_points, nbits::zero_points));
  const Attributes layout{{"axis", 0}, {"block_size", blocks.block_size}};
  return product_with(w, w.builder().op("DequantizeLinear", inputs, layout));
}

std::vector<Type> nbits_types(const Node& node, const Inference& facts) {
  const Type& input = facts.type(node.input(nbits::input));
  if (input.rank().value_or(0) == 0) return {input.dtype()};
  Shape shape = *input.shape();
  const std::int64_t rows = node.int_attribute("K", 0);
  if (shape.back().size() && shape.back().size() != rows) {
    throw Error(ErrorCode::shape_mismatch,
                "shape " + to_string(shape) + " does not end in K, " + std::to_string(rows));
  }
  shape.back() = node.int_attribute("N", -1);
  return {Type(input.dtype(), std::move(shape))};
}

std::string nbits_caveat(const Node& node) {
  constexpr std::int64_t int8_level = 4;
  if (node.int_attribute("accuracy_level", 0) != int8_level) return "";
  return "at accuracy_level 4, ONNX Runtime rounds the input to int8; the lowered product does "
         "not, "
         "so its results differ";
}

}  // namespace

void add_matmul_nbits(Registry& registry) {
  using enum InputRole;
  CustomOperator custom = contrib_operator("MatMulNBits", first_opset_that_broadcasts, write_nbits);
  custom.infer = nbits_types;
  custom.traits = {Trait::matrix_product | Trait::inexact, {data, data, data, data, selector}};
  custom.batch_axes = batch_before_last_axis;
  custom.lowering_caveat = nbits_caveat;
  custom.other_lowerings = {{.summary = "write it as a MatMul with a floating-point weight",
                             .write = lowering(write_with_floats)}};
  registry.add_operator(std::move(custom));
}

}  // namespace onnx_surgeon::contrib
