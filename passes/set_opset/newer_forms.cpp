#include "newer_forms.h"

#include <algorithm>
#include <numeric>

namespace onnx_surgeon::opset {
namespace {

Value gemm_as_product(const Node& node, const Inference& facts, Builder& build) {
  const DataType dtype = facts.dtype(node.input(0));
  const float alpha = node.float_attribute("alpha", 1);
  const float beta = node.input(2) ? node.float_attribute("beta", 1) : 0;
  const auto rank = facts.type(node.input(0)).rank();
  const bool transposes = node.int_attribute("transA", 0) != 0;
  const bool scales = alpha != 1 || (beta != 0 && beta != 1);
  if (!node.input(1) || (transposes && !rank) || (scales && !is_floating(dtype))) return {};

  Value a = node.input(0);
  if (transposes && rank > 1U) {
    Ints perm(*rank);
    std::iota(perm.begin(), perm.end(), 0);
    std::swap(perm[*rank - 2], perm.back());
    a = build.op("Transpose", {a}, {{"perm", perm}});
  }
  Value b = node.input(1);
  if (node.int_attribute("transB", 0) != 0) b = build.op("Transpose", {b}, {{"perm", {1, 0}}});
  const auto scaled = [&](Value value, float factor) {
    return factor == 1 ? value : build.op("Mul", {value, build.scalar(factor, dtype)});
  };
  const Value product = scaled(build.op("MatMul", {a, b}), alpha);
  return beta == 0 ? product : build.op("Add", {product, scaled(node.input(2), beta)});
}

/// The remainder with the divisor's sign, zeros included, from the one with the dividend's.
Value floored_remainder(Value a, Value b, DataType dtype, Builder& build) {
  const Value zero = build.scalar(0, dtype);
  const Value rest = build.op("Mod", {a, b}, {{"fmod", 1}});
  const Value sign = build.op("Sign", {b});
  const Value signs_differ = build.op("Less", {build.op("Mul", {rest, sign}), zero});
  const Value moved = build.op("Add", {rest, build.op("Where", {signs_differ, b, zero})});
  return build.op("Mul", {build.op("Abs", {moved}), sign});
}

/// Shifts by less than the width, and gives 0 where the amount was more.
Value guarded_shift(const Node& node, DataType dtype, Builder& build) {
  const auto width = static_cast<double>(bit_width(dtype));
  const Value amount = build.op("Mod", {node.input(1), build.scalar(width, dtype)});
  const Value shifted = build.op("BitShift", {node.input(0), amount}, node.attributes());
  // Few runtimes compare unsigned integers.
  const Value is_short =
      build.op("Less", {build.op("Cast", {node.input(1)}, {{"to", DataType::float32}}),
                        build.scalar(width, DataType::float32)});
  return build.op("Mul", {shifted, build.op("Cast", {is_short}, {{"to", dtype}})});
}

/// Expm1 and Log1p. Near 0, the plain formula gives the exact function of a rounded argument, and
/// the ratio of the true argument to that one corrects it (Kahan).
Value precise_near_zero(const Node& node, DataType dtype, Builder& build) {
  const DataType wide = dtype == DataType::float64 ? dtype : DataType::float32;
  const Value x = wide == dtype ? node.input(0) : build.op("Cast", {node.input(0)}, {{"to", wide}});
  const bool is_log = node.is("Log1p");
  const Value one = build.scalar(1, wide);
  const Value near_one = is_log ? build.op("Add", {x, one}) : build.op("Exp", {x});
  const Value less_one = build.op("Sub", {near_one, one});
  const Value logarithm = build.op("Log", {near_one});
  const Value plain = is_log ? logarithm : less_one;
  const Value rounded = is_log ? less_one : logarithm;
  const auto exceeds = [&](Value value, double bound) {
    return build.op("Greater", {build.op("Abs", {value}), build.scalar(bound, wide)});
  };
  const Value corrected = build.op("Mul", {plain, build.op("Div", {x, rounded})});
  const Value small = build.op("Where", {exceeds(less_one, 0), corrected, x});
  const Value result = build.op("Where", {exceeds(x, 0.5), plain, small});
  return wide == dtype ? result : build.op("Cast", {result}, {{"to", dtype}});
}

}  // namespace

bool has_newer_form(const Node& node, const Inference& facts, int target) {
  const auto crosses = [&](std::string_view op_type, int revision) {
    return node.is(op_type) && target < revision && node.opset() >= revision;
  };
  if (node.has_attribute_references() || !node.input(0) || !node.output()) return false;
  if (crosses("BitShift", 28)) return !shifts_within_width(node, facts);
  if (crosses("Mod", 28)) {
    return is_floating(facts.dtype(node.input(0))) && node.int_attribute("fmod", 0) == 0;
  }
  if (crosses("SpaceToDepth", 28)) return node.string_attribute("mode", "DCR") == "CRD";
  if (crosses("CausalConvWithState", 29)) return node.int_attribute("dilation", 1) != 1;
  if (crosses("Gemm", 29)) return facts.type(node.input(0)).rank() != 2U;
  if (crosses("HammingWindow", 29)) return !has_first_hamming_coefficients(node);
  if (crosses("LinearAttention", 29)) {
    return node.int_attribute("v_num_heads", 0) != 0 || node.output_count() > 2;
  }
  // Before, its variance is a difference of squares, which a large mean drowns.
  return crosses("MeanVarianceNormalization", 29);
}

Value write_out_arithmetic(const Node& node, const Inference& facts, Builder& build) {
  if (node.has_attribute_references() || !node.input(0) || node.output_count() != 1) return {};
  if (node.is("Gemm")) return gemm_as_product(node, facts, build);
  const DataType dtype = facts.dtype(node.input(0));
  if (bit_width(dtype) < 8) return {};
  if (node.is("BitShift") && node.input(1) && is_integer(dtype) &&
      !shifts_within_width(node, facts)) {
    return guarded_shift(node, dtype, build);
  }
  if (!is_floating(dtype) || bit_width(dtype) < 16) return {};
  if (node.is("Mod") && node.input(1) && node.int_attribute("fmod", 0) == 0) {
    return floored_remainder(node.input(0), node.input(1), dtype, build);
  }
  return node.is({"Expm1", "Log1p"}) ? precise_near_zero(node, dtype, build) : Value();
}

bool shifts_within_width(const Node& shift, const Inference& facts) {
  if (!shift.input(1)) return false;
  const auto width = static_cast<double>(bit_width(facts.dtype(shift.input(0))));
  const auto is_within = [&](Value value, double least, double most) {
    const auto known = value ? facts.constant(value) : std::nullopt;
    return known && known->is_plain() && std::ranges::all_of(known->to_doubles(), [&](double n) {
             return n >= least && n <= most;
           });
  };
  const auto remainder = shift.input(1).producer_if("Mod");
  return is_within(shift.input(1), 0, width - 1) ||
         (remainder && is_within(remainder->input(1), 1, width));
}

Attributes first_hamming_coefficients() { return {{"alpha", 25.0F / 46}, {"beta", 21.0F / 46}}; }

bool has_first_hamming_coefficients(const Node& window) {
  return std::ranges::all_of(first_hamming_coefficients(), [&](const Attribute& coefficient) {
    const Attribute* given = window.attribute(coefficient.name());
    return given && *given == coefficient;
  });
}

}  // namespace onnx_surgeon::opset
