// GatherBlockQuantized: the embedding of a model whose products are MatMulNBits.

#include "blocks.h"
#include "onnx_surgeon/shapes.h"
#include "onnx_surgeon/version.h"

namespace onnx_surgeon::contrib {
namespace {

bool gathers_rows(const Node& node, const Inference& facts) {
  return facts.type(node.input(0)).rank() == 2U &&
         normalize_axis(node.int_attribute("gather_axis", 0), 2) == 0U &&
         normalize_axis(node.int_attribute("quantize_axis", 1), 2) == 1U;
}

QuantizedTable read_table(const Writer& w) {
  w.require_form({0, 1, 2}, 4, {"bits", "block_size", "gather_axis", "quantize_axis"});
  if (!gathers_rows(w.node, w.facts))
    refuse("only a matrix that is quantised along the rows that it gives is supported");
  QuantizedTable table{.block_size = block_size(w, 128),
                       .codes = w.weight(0, "data"),
                       .scales = w.weight(2, "scales")};
  const DataType dtype = table.codes.dtype();
  if (dtype != DataType::uint8 && dtype != DataType::int4 && dtype != DataType::uint4)
    refuse("data of type " + to_string(dtype) + " is not supported");
  table.bits = dtype == DataType::uint8 ? code_bits(w) : 4;
  const std::size_t per_element = bit_width(dtype) / table.bits;
  table.rows = static_cast<std::size_t>(table.codes.dims()[0]);
  table.columns = static_cast<std::size_t>(table.codes.dims()[1]) * per_element;
  const std::size_t blocks = (table.columns + table.block_size - 1) / table.block_size;
  if (!is_floating(table.scales.dtype()) || table.scales.size() != table.rows * blocks)
    refuse("it does not have one scale for each block");
  if (w.node.input(3)) {
    const Tensor& zeros = table.zero_points.emplace(w.weight(3, "zero_points"));
    const std::size_t per_row = (blocks + per_element - 1) / per_element;
    if (zeros.dtype() != dtype || zeros.size() != table.rows * per_row)
      refuse("it does not have one zero point for each block");
  }
  return table;
}

// Gather takes no 4-bit type, and a DequantizeLinear before it would do the whole table in each
// run.
std::vector<Value> write_quantized_gather(Writer& w) {
  const Tensor table = dequantized(read_table(w));
  const Value stored = w.constant(table, w.node.input(0).name() + "_dequantized");
  return {w.builder().op("Gather", {stored, w.node.input(1)})};
}

std::vector<Type> quantized_gather_types(const Node& node, const Inference& facts) {
  const DataType dtype = facts.dtype(node.input(2));
  auto shape = facts.shape(node.input(1));
  if (!shape || !gathers_rows(node, facts)) return {dtype};
  const std::int64_t bits = node.int_attribute("bits", 4);
  const bool is_packed = facts.dtype(node.input(0)) == DataType::uint8 && bits > 0 && bits < 8;
  shape->push_back(facts.product({dim_of(facts, node.input(0), 1), is_packed ? 8 / bits : 1}));
  return {Type(dtype, std::move(shape))};
}

}  // namespace

void add_gather_block_quantized(Registry& registry) {
  CustomOperator custom =
      contrib_operator("GatherBlockQuantized", first_opset_that_broadcasts, write_quantized_gather);
  custom.infer = quantized_gather_types;
  custom.traits.inputs = {InputRole::data, InputRole::selector};
  custom.batch_axes = [](const Node& node, const Inference& facts, std::size_t axis) {
    return gathers_rows(node, facts) ? std::optional(BatchAxes{{std::nullopt, axis}, {axis}})
                                     : std::nullopt;
  };
  registry.add_operator(std::move(custom));
}

}  // namespace onnx_surgeon::contrib
