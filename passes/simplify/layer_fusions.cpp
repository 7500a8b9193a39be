// What Conv and Gemm can do by themselves.

#include <algorithm>

#include "rules.h"

namespace onnx_surgeon::rules {
namespace {

Outcome fuse_pad(const Node& conv, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto pad = conv.input(0).producer_if("Pad");
  if (!pad) return no_match;
  if (!adds_zeros(*pad, facts)) return decline("the Pad before it does not add zeros");
  const auto extra = facts.ints(*pad, "pads");
  if (!extra || extra->size() < 6 || extra->size() % 2 != 0 || pad->input(3)) {
    return decline("the amounts of the Pad before it are not known");
  }
  const std::string mode = conv.string_attribute("auto_pad", "NOTSET");
  const std::size_t rank = extra->size() / 2;
  Ints pads = conv.ints_attribute("pads").value_or(Ints(2 * (rank - 2)));
  if (mode.starts_with("SAME") || pads.size() != 2 * (rank - 2))
    return decline("it chooses its own padding");
  if (mode == "VALID") std::ranges::fill(pads, 0);
  for (std::size_t i = 0; i < extra->size(); ++i) {
    const std::int64_t amount = (*extra)[i];
    const std::size_t axis = i % rank;
    if (amount < 0 || amount > 1 << 20 || (axis < 2 && amount != 0)) {
      return decline("the Pad before it crops, or pads the batch or channels");
    }
    if (axis >= 2) pads[i / rank * (rank - 2) + axis - 2] += amount;
  }
  conv.set_input(0, pad->input(0));
  conv.remove_attribute("auto_pad");
  conv.set_attribute({"pads", pads});
  return edited;
}

/// Runtimes have Gemm for few other types.
bool suits_gemm(const Inference& facts, const Node& product) {
  const DataType dtype = facts.dtype(product.output());
  const bool is_quantized = product.input(1).producer_if("DequantizeLinear").has_value();
  return !is_quantized && facts.type(product.input(0)).rank() == 2U &&
         facts.type(product.input(1)).rank() == 2U &&
         (dtype == DataType::float32 || dtype == DataType::float16 || dtype == DataType::float64);
}

Outcome fuse_gemm(const Node& add, Patch& patch) {
  const Inference& facts = patch.facts();
  for (std::size_t side = 0; side < 2; ++side) {
    auto product = exclusive_producer(add.input(side), "MatMul");
    if (!product) product = exclusive_producer(add.input(side), "Gemm");
    // Fused inside a Loop, a product from outside it would run at every iteration.
    if (!product || product->input(2) || &product->graph() != &add.graph()) continue;
    if (!suits_gemm(facts, *product))
      return decline("Gemm takes only matrices of floats, unquantised");
    if (!same_shape(facts, product->output(), add.output()))
      return decline("the bias changes the shape");
    Attributes attributes = product->attributes();
    std::erase_if(attributes, [](const Attribute& each) { return each.name() == "beta"; });
    return patch.replace(
        add,
        patch.op("Gemm", {product->input(0), product->input(1), add.input(1 - side)}, attributes));
  }
  return no_match;
}

Outcome fuse_transpose(const Node& product, Patch& patch) {
  for (std::size_t side = 0; side < 2; ++side) {
    const auto transpose = exclusive_producer(product.input(side), "Transpose");
    if (!transpose || permutation_of(*transpose, patch.facts()) != Ints{1, 0}) continue;
    if (product.is("MatMul") && (patch.opset() < 11 || !suits_gemm(patch.facts(), product)))
      continue;
    const char* flag = side == 0 ? "transA" : "transB";
    product.set_operator("Gemm");
    product.set_attribute({flag, product.int_attribute(flag, 0) == 0 ? 1 : 0});
    product.set_input(side, transpose->input(0));
    return edited;
  }
  return no_match;
}

// Clip(Relu(x), low, high) = Clip(x, low, high) if low >= 0.
Outcome fuse_relu(const Node& clip, Patch& patch) {
  const auto relu = clip.input(0).producer_if("Relu");
  if (!relu) return no_match;
  const auto low = clip.opset() >= 11 ? scalar_of(patch.facts(), clip.input(1))
                                      : clip.float_attribute("min", -1);
  if (!(low >= 0)) return decline("its lower bound may be negative");
  clip.set_input(0, relu->input(0));
  return edited;
}

}  // namespace

void add_layer_fusions(Rules& rules) {
  rules.insert(rules.end(), {{"fuse-pad", {"Conv"}, fuse_pad},
                             {"fuse-gemm", {"Add"}, fuse_gemm},
                             {"fuse-transpose", {"Gemm", "MatMul"}, fuse_transpose},
                             {"fuse-relu-clip", {"Clip"}, fuse_relu}});
}

}  // namespace onnx_surgeon::rules
