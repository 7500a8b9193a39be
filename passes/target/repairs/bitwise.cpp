// The bitwise operators that logic or arithmetic can stand for.

#include <algorithm>
#include <bit>

#include "families.h"

namespace onnx_surgeon::repairs {
namespace {

/// The truth values that an operand holds, as such or cast to integers; otherwise null.
Value truth_values_of(Value operand, const Inference& facts) {
  if (const auto cast = operand.producer_if("Cast");
      cast && facts.dtype(operand) != DataType::boolean)
    operand = cast->input(0);
  return facts.dtype(operand) == DataType::boolean ? operand : Value();
}

Outcome bitwise_as_logic(const Node& node, Patch& patch) {
  constexpr std::string_view prefix = "Bitwise";
  const DataType dtype = patch.facts().dtype(node.input(0));
  if (node.is("BitwiseNot") && dtype != DataType::boolean) return no_match;
  std::vector<Value> operands = node.inputs();
  for (Value& operand : operands) {
    operand = truth_values_of(operand, patch.facts());
    if (!operand) return no_match;
  }
  const Value result = patch.op(node.op_type().substr(prefix.size()), operands);
  return patch.replace(
      node, dtype == DataType::boolean ? result : patch.op("Cast", {result}, {{"to", dtype}}));
}

/// A constant with each element passed through `change`, unless that refuses one.
template <class Change>
Value changed_constant(Value value, const Change& change, Patch& patch) {
  const auto known = patch.facts().constant(value);
  if (!known || !known->is_plain()) return {};
  Ints numbers = known->to_ints();
  for (std::int64_t& number : numbers) {
    const std::optional<std::int64_t> changed = change(number);
    if (!changed) return {};
    number = *changed;
  }
  return patch.constant(Tensor::of(known->dims(), numbers).cast(known->dtype()));
}

Outcome bitwise_as_arithmetic(const Node& node, Patch& patch) {
  const DataType dtype = patch.facts().dtype(node.input(0));
  if (!is_integer(dtype) || bit_width(dtype) < 8) return no_match;
  const bool is_signed = IntegerRange(dtype).lowest < 0;
  // The powers of two that the type holds, and that int64 does, are below this one.
  const auto bits =
      std::min<std::int64_t>(static_cast<std::int64_t>(bit_width(dtype)) - (is_signed ? 1 : 0), 63);

  if (node.is("BitwiseNot")) {
    const Tensor ones(dtype, {}, std::vector(bit_width(dtype) / 8, std::byte{0xFF}));
    return patch.replace(node, patch.op("Sub", {patch.constant(ones), node.input(0)}));
  }
  if (node.is("BitShift")) {
    const auto power = [&](std::int64_t amount) {
      return amount >= 0 && amount < bits ? std::optional(std::int64_t{1} << amount) : std::nullopt;
    };
    const Value factor = is_signed ? Value() : changed_constant(node.input(1), power, patch);
    if (!factor) return decline("it does not shift unsigned numbers by constant amounts");
    const bool is_left = node.string_attribute("direction", "") == "LEFT";
    return patch.replace(node, patch.op(is_left ? "Mul" : "Div", {node.input(0), factor}));
  }
  const auto modulus = [&](std::int64_t mask) {
    const std::uint64_t next = static_cast<std::uint64_t>(mask) + 1;
    const bool is_low_bits = std::has_single_bit(next) && std::countr_zero(next) < bits;
    return is_low_bits ? std::optional(mask + 1) : std::nullopt;
  };
  for (const std::size_t mask : {1, 0}) {
    if (const Value divisor = changed_constant(node.input(mask), modulus, patch))
      return patch.replace(node, patch.op("Mod", {node.input(1 - mask), divisor}));
  }
  return decline("neither operand is a constant mask of the lowest bits");
}

}  // namespace

void add_bitwise(Repairs& repairs) {
  repairs.push_back({{"bitwise-as-logic",
                      {"BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitwiseNot"},
                      bitwise_as_logic},
                     "use the logical operator, as it reads truth values"});
  repairs.push_back(
      {{"bitwise-as-arithmetic", {"BitwiseAnd", "BitwiseNot", "BitShift"}, bitwise_as_arithmetic},
       "write it as arithmetic"});
}

}  // namespace onnx_surgeon::repairs
