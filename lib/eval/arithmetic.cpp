// Add, Sub, Mul, Div, Mod, Pow, PRelu, and the variadic Sum, Mean, Min and Max.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "eval/binary.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

/// Integers wrap around in every runtime; unsigned arithmetic does that without overflowing.
template <class Operation>
constexpr Binary wrapping = binary_of(
    []<class T>(T a, T b) {
      if constexpr (std::integral<T>) {
        return static_cast<T>(
            Operation()(static_cast<std::uint64_t>(a), static_cast<std::uint64_t>(b)));
      } else {
        return Operation()(a, b);
      }
    },
    true);

template <class T>
void require_divisible(T a, T b) {
  if constexpr (std::integral<T>) require(b != 0, "it divides an integer by zero");
  if constexpr (std::signed_integral<T>) {
    require(b != -1 || a != std::numeric_limits<T>::min(), "an integer overflows");
  }
}

constexpr Binary division = binary_of([]<class T>(T a, T b) {
  require_divisible(a, b);
  return a / b;
});

/// The remainder with the dividend's sign.
constexpr Binary truncated_remainder = binary_of([]<class T>(T a, T b) {
  require_divisible(a, b);
  if constexpr (std::integral<T>) {
    return a % b;
  } else {
    return std::fmod(a, b);
  }
});

/// The remainder with the divisor's sign.
constexpr Binary floored_remainder = binary_of([]<class T>(T a, T b) -> T {
  require_divisible(a, b);
  if constexpr (std::integral<T>) {
    const T rest = a % b;
    return rest != 0 && (rest > 0) != (b > 0) ? rest + b : rest;
  } else {
    const T rest = std::fmod(a, b);
    if (rest == 0) return std::copysign(rest, b);
    return (rest > 0) != (b > 0) ? rest + b : rest;
  }
});

template <class T>
bool ordered_less(T a, T b) {
  if constexpr (std::floating_point<T>) {
    require(!std::isunordered(a, b), "runtimes order NaN differently");
  }
  return a < b;
}

Results fold_mod(Call& call) {
  const bool truncates = call.flag("fmod");
  require(truncates || call.opset() >= 28 || !is_real(call.input(0).dtype()),
          "it takes floating-point elements only with fmod in this opset");
  return numeric_kernel(truncates ? truncated_remainder : floored_remainder)(call);
}

Results fold_pow(Call& call) {
  constexpr auto real_power = [](double base, double exponent) { return std::pow(base, exponent); };
  // Runtimes raise integers either in doubles or by multiplying, and agree only this far.
  constexpr auto whole_power = [](double base, double exponent) {
    require(exponent >= 0, "an integer has a negative exponent");
    const double power = std::pow(base, exponent);
    require(std::max({std::abs(power), std::abs(base), exponent}) < exact_integer_limit,
            "an integer is too large to compute exactly");
    return power;
  };
  const Tensor& base = call.input(0);
  const Tensor& exponent = call.input(1);
  for (const DataType dtype : {base.dtype(), exponent.dtype()}) {
    require(is_real(dtype) || is_whole(dtype), "it takes numbers");
  }
  const Row<double> row = is_real(base.dtype()) ? row_of<decltype(real_power), double>()
                                                : row_of<decltype(whole_power), double>();
  return combine_as_reals(call, base, exponent, row, base.dtype());
}

Results fold_prelu(Call& call) {
  const Ints& dims = call.input(0).dims();
  require(broadcast_dims(dims, call.input(1).dims()) == dims, "the slope is larger than the input");
  return numeric_kernel(binary_of([]<class T>(T x, T slope) -> T {
    if constexpr (std::signed_integral<T>) return x < 0 ? checked_multiply(x, slope) : x;
    if constexpr (std::floating_point<T>) return x < 0 ? x * slope : x;
    return x;
  }))(call);
}

Tensor combine_all(Call& call, const Binary& operation) {
  Tensor result = call.input(0);
  require(is_real(result.dtype()) || is_whole(result.dtype()), "it takes numbers");
  for (std::size_t i = 1; i < call.input_count(); ++i) {
    result = combine(call, result, call.input(i), operation, result.dtype());
  }
  return result;
}

Results fold_mean(Call& call) {
  const DataType dtype = call.input(0).dtype();
  require(is_real(dtype), "it takes floating-point elements");
  const auto count = static_cast<double>(call.input_count());
  return map_reals(call, combine_all(call, addition), dtype, [count](std::span<double> sums) {
    for (double& sum : sums) sum /= count;
  });
}

}  // namespace

constexpr Binary addition = wrapping<std::plus<>>;
constexpr Binary multiplication = wrapping<std::multiplies<>>;
constexpr Binary minimum = binary_of([](auto a, auto b) { return ordered_less(b, a) ? b : a; });
constexpr Binary maximum = binary_of([](auto a, auto b) { return ordered_less(a, b) ? b : a; });

void add_arithmetic(Kernels& kernels) {
  kernels.add("Add", {1}, numeric_kernel(addition));
  kernels.add("Sub", {1}, numeric_kernel(wrapping<std::minus<>>));
  kernels.add("Mul", {1}, numeric_kernel(multiplication));
  kernels.add("Div", {1}, numeric_kernel(division));
  kernels.add("Mod", {10}, fold_mod);
  kernels.add("Pow", {1}, fold_pow);
  kernels.add("PRelu", {7}, fold_prelu);
  kernels.add("Sum", {1}, +[](Call& call) -> Results { return combine_all(call, addition); });
  kernels.add("Min", {1}, +[](Call& call) -> Results { return combine_all(call, minimum); });
  kernels.add("Max", {1}, +[](Call& call) -> Results { return combine_all(call, maximum); });
  kernels.add("Mean", {1}, fold_mean);
}

}  // namespace onnx_surgeon::eval
