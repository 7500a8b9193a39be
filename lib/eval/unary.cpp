// Functions of one element: mathematics, activations, Clip, IsNaN and IsInf.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "eval/binary.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

double ordered(double x) {
  require_ordered({&x, 1});
  return x;
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double hard_sigmoid(double x, double alpha, double beta) {
  return std::clamp(alpha * ordered(x) + beta, 0.0, 1.0);
}

double only_finite(double x) {
  require_finite({&x, 1});
  return x;
}

struct Plain {
  const char* op_type;
  int since;
  double (*real)(double);
  std::int64_t (*whole)(std::int64_t) = nullptr;
};

constexpr Plain plain_functions[] = {
    {"Abs", 1, [](double x) { return std::abs(x); },
     [](std::int64_t x) { return x < 0 ? checked_multiply(x, -1) : x; }},
    {"Neg", 1, [](double x) { return -x; }, [](std::int64_t x) { return checked_multiply(x, -1); }},
    {"Sign", 9, [](double x) { return ordered(x) == 0 ? 0 : std::copysign(1.0, x); },
     [](std::int64_t x) { return std::clamp<std::int64_t>(x, -1, 1); }},
    {"Relu", 1, [](double x) { return std::max(ordered(x), 0.0); },
     [](std::int64_t x) { return std::max<std::int64_t>(x, 0); }},
    {"Ceil", 1, [](double x) { return std::ceil(x); }},
    {"Floor", 1, [](double x) { return std::floor(x); }},
    {"Round", 11, [](double x) { return std::nearbyint(x); }},
    {"Reciprocal", 1, [](double x) { return 1 / x; }},
    {"Sqrt", 1, [](double x) { return std::sqrt(x); }},
    {"Exp", 1, [](double x) { return std::exp(x); }},
    {"Log", 1, [](double x) { return std::log(x); }},
    {"Expm1", 29, [](double x) { return std::expm1(x); }},
    {"Log1p", 29, [](double x) { return std::log1p(x); }},
    {"Erf", 9, [](double x) { return std::erf(x); }},
    {"Sin", 7, [](double x) { return std::sin(x); }},
    {"Cos", 7, [](double x) { return std::cos(x); }},
    {"Tan", 7, [](double x) { return std::tan(x); }},
    {"Asin", 7, [](double x) { return std::asin(x); }},
    {"Acos", 7, [](double x) { return std::acos(x); }},
    {"Atan", 7, [](double x) { return std::atan(x); }},
    {"Sinh", 9, [](double x) { return std::sinh(x); }},
    {"Cosh", 9, [](double x) { return std::cosh(x); }},
    {"Tanh", 1, [](double x) { return std::tanh(x); }},
    {"Asinh", 9, [](double x) { return std::asinh(x); }},
    {"Acosh", 9, [](double x) { return std::acosh(x); }},
    {"Atanh", 9, [](double x) { return std::atanh(x); }},
    {"Sigmoid", 1, sigmoid},
    {"Softplus", 1, softplus},
    {"Softsign", 1, [](double x) { return x / (1 + std::abs(x)); }},
    {"HardSwish", 14, [](double x) { return x * hard_sigmoid(x, 1.0 / 6, 0.5); }},
    {"Mish", 18, [](double x) { return only_finite(x) * std::tanh(softplus(x)); }},
};

struct Parameter {
  const char* name = nullptr;
  float fallback = 0;
};

struct Parametric {
  const char* op_type;
  int since;
  double (*real)(double x, double first, double second);
  Parameter first;
  Parameter second{};
};

constexpr Parametric parametric_functions[] = {
    {"LeakyRelu",
     1,
     [](double x, double alpha, double) { return x < 0 ? alpha * x : x; },
     {"alpha", 0.01F}},
    {"ThresholdedRelu",
     10,
     [](double x, double alpha, double) { return ordered(x) > alpha ? x : 0; },
     {"alpha", 1}},
    {"Elu",
     1,
     [](double x, double alpha, double) { return x < 0 ? alpha * std::expm1(x) : x; },
     {"alpha", 1}},
    {"Celu",
     12,
     [](double x, double alpha, double) {
       return std::max(ordered(x), 0.0) + std::min(ordered(alpha * std::expm1(x / alpha)), 0.0);
     },
     {"alpha", 1}},
    {"Selu",
     6,
     [](double x, double alpha, double gamma) {
       return gamma * (x > 0 ? x : alpha * std::expm1(ordered(x)));
     },
     {"alpha", 1.67326319217681884765625F},
     {"gamma", 1.05070102214813232421875F}},
    {"HardSigmoid", 1, hard_sigmoid, {"alpha", 0.2F}, {"beta", 0.5F}},
    {"Swish",
     24,
     [](double x, double alpha, double) { return only_finite(x) * sigmoid(alpha * x); },
     {"alpha", 1}},
    {"Shrink",
     9,
     [](double x, double bias, double lambd) {
       if (ordered(x) < -lambd) return x + bias;
       return x > lambd ? x - bias : 0;
     },
     {"bias", 0},
     {"lambd", 0.5F}},
};

template <class Function>
Tensor map_input(Call& call, Function function, std::optional<DataType> result = std::nullopt) {
  const Tensor& x = call.input(0);
  require(is_real(x.dtype()), "it takes floating-point elements");
  return map_reals(call, x, result.value_or(x.dtype()), [&](std::span<double> values) {
    for (double& value : values) value = function(value);
  });
}

Results fold_plain(Call& call, const Plain& function) {
  const Tensor& x = call.input(0);
  if (!function.whole || !is_whole(x.dtype())) return map_input(call, function.real);
  call.reserve(x.dtype(), x.dims());
  Ints values = wholes(x);
  for (std::int64_t& value : values) value = function.whole(value);
  return from_wholes(call, x.dtype(), x.dims(), values);
}

Results fold_parametric(Call& call, const Parametric& function) {
  const auto read = [&](Parameter each) {
    return each.name ? call.real(each.name, each.fallback) : 0;
  };
  const double first = read(function.first);
  const double second = read(function.second);
  return map_input(call, [&](double x) { return function.real(x, first, second); });
}

Results fold_gelu(Call& call) {
  const std::string_view approximate = call.text("approximate", "none");
  require(approximate == "none" || approximate == "tanh", "the approximation is unknown");
  double (*exact)(double) = [](double x) {
    return only_finite(x) / 2 * std::erfc(-x / std::numbers::sqrt2);
  };
  double (*rough)(double) = [](double x) {
    const double inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
    return only_finite(x) / 2 * (1 + std::tanh(inner));
  };
  return map_input(call, approximate == "none" ? exact : rough);
}

Results fold_clip(Call& call) {
  const Tensor& x = call.input(0);
  if (is_whole(x.dtype())) {
    Tensor result = x;
    for (const std::size_t i : {1U, 2U}) {
      if (!call.has(i)) continue;
      require(call.input(i).size() == 1, "a bound is not one number");
      result =
          combine(call, result, call.input(i).reshaped({}), i == 1 ? maximum : minimum, x.dtype());
    }
    return result;
  }
  const auto bound = [&](const char* name, std::size_t i, float fallback) -> std::optional<double> {
    if (call.opset() < 11) return ordered(call.real(name, fallback));
    if (!call.has(i)) return std::nullopt;
    call.input_like_first(i);
    return ordered(call.single_real(i));
  };
  const auto low = bound("min", 1, std::numeric_limits<float>::lowest());
  const auto high = bound("max", 2, std::numeric_limits<float>::max());
  return map_input(call, [&](double value) {
    value = std::max(ordered(value), low.value_or(value));
    value = std::min(value, high.value_or(value));
    require(!std::isinf(value) || (value < 0 ? low : high),
            "runtimes differ on whether an omitted bound clips infinity");
    return value;
  });
}

Results fold_is_nan(Call& call) {
  double (*test)(double) = [](double x) { return std::isnan(x) ? 1.0 : 0.0; };
  return map_input(call, test, DataType::boolean);
}

Results fold_is_inf(Call& call) {
  const bool negative = call.flag("detect_negative", true);
  const bool positive = call.flag("detect_positive", true);
  return map_input(
      call, [&](double x) { return std::isinf(x) && (x < 0 ? negative : positive) ? 1.0 : 0.0; },
      DataType::boolean);
}

}  // namespace

void add_unary(Kernels& kernels) {
  for (const Plain& function : plain_functions) {
    kernels.add(function.op_type, {function.since},
                [&function](Call& call) { return fold_plain(call, function); });
  }
  for (const Parametric& function : parametric_functions) {
    kernels.add(function.op_type, {function.since},
                [&function](Call& call) { return fold_parametric(call, function); });
  }
  kernels.add("Gelu", {20}, fold_gelu);
  kernels.add("Clip", {6}, fold_clip);
  kernels.add("IsNaN", {9}, fold_is_nan);
  kernels.add("IsInf", {10}, fold_is_inf);
}

}  // namespace onnx_surgeon::eval
