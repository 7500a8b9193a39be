// Reductions, the global pools, and running sums and products.

#include <algorithm>
#include <cmath>
#include <limits>

#include "eval/kernels.h"
#include "eval/layout.h"
#include "eval/numbers.h"
#include "onnx_surgeon/signature.h"

namespace onnx_surgeon::eval {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

using RealLine = std::span<const double>;
using WholeLine = std::span<const std::int64_t>;

double sum_of(RealLine line, double (*term)(double) = nullptr) {
  double sum = 0;
  for (const double x : line) sum += term ? term(x) : x;
  return sum;
}

std::int64_t whole_sum_of(WholeLine line, std::int64_t (*term)(std::int64_t) = nullptr) {
  std::int64_t sum = 0;
  for (const std::int64_t x : line) sum = checked_add(sum, term ? term(x) : x);
  return sum;
}

double sum_of_squares(RealLine line) {
  return sum_of(line, [](double x) { return x * x; });
}

double mean_of(RealLine line) {
  require(!line.empty(), "the mean of nothing is undefined");
  return sum_of(line) / static_cast<double>(line.size());
}

double largest_of(RealLine line) {
  require_ordered(line);
  return line.empty() ? -infinity : *std::max_element(line.begin(), line.end());
}

double log_sum_exp(RealLine line) {
  const double largest = largest_of(line);
  require(line.empty() || std::isfinite(largest), "runtimes differ on infinite terms");
  double sum = 0;
  for (const double x : line) sum += std::exp(x - largest);
  return std::log(sum) + largest;
}

struct Reducer {
  const char* op_type;
  double (*real)(RealLine);
  /// Integer reductions of nothing are refused before this is called.
  std::int64_t (*whole)(WholeLine) = nullptr;
  /// Whether one element alone reduces to itself.
  bool keeps_single = false;
};

constexpr Reducer sum_reducer{"ReduceSum", [](RealLine line) { return sum_of(line); },
                              [](WholeLine line) { return whole_sum_of(line); }, true};
constexpr Reducer mean_reducer{
    "ReduceMean", mean_of,
    [](WholeLine line) -> std::int64_t { return whole_sum_of(line) / std::ssize(line); }, true};
constexpr Reducer max_reducer{
    "ReduceMax", largest_of,
    [](WholeLine line) { return *std::max_element(line.begin(), line.end()); }, true};
constexpr Reducer min_reducer{
    "ReduceMin",
    [](RealLine line) {
      require_ordered(line);
      return line.empty() ? infinity : *std::min_element(line.begin(), line.end());
    },
    [](WholeLine line) { return *std::min_element(line.begin(), line.end()); }, true};

constexpr Reducer reducers[] = {
    sum_reducer,
    mean_reducer,
    max_reducer,
    min_reducer,
    {"ReduceProd",
     [](RealLine line) {
       double result = 1;
       for (const double x : line) result *= x;
       return result;
     },
     [](WholeLine line) {
       std::int64_t result = 1;
       for (const std::int64_t x : line) result = checked_multiply(result, x);
       return result;
     },
     true},
    {"ReduceL1", [](RealLine line) { return sum_of(line, [](double x) { return std::abs(x); }); },
     [](WholeLine line) {
       return whole_sum_of(line,
                           [](std::int64_t x) { return checked_multiply(x, x < 0 ? -1 : 1); });
     }},
    {"ReduceSumSquare", sum_of_squares,
     [](WholeLine line) {
       return whole_sum_of(line, [](std::int64_t x) { return checked_multiply(x, x); });
     }},
    {"ReduceL2", [](RealLine line) { return std::sqrt(sum_of_squares(line)); }},
    {"ReduceLogSum", [](RealLine line) { return std::log(sum_of(line)); }},
    {"ReduceLogSumExp", log_sum_exp},
};

/// The elements in such an order that those which reduce together are neighbours.
template <class T>
std::vector<T> grouped(std::vector<T> values, const Ints& dims, const std::vector<bool>& reduced) {
  if (std::is_sorted(reduced.begin(), reduced.end())) return values;
  const Ints strides = strides_of(dims);
  Ints new_dims;
  Ints new_strides;
  for (const bool wanted : {false, true}) {
    for (std::size_t i = 0; i < dims.size(); ++i) {
      if (reduced[i] != wanted) continue;
      new_dims.push_back(dims[i]);
      new_strides.push_back(strides[i]);
    }
  }
  std::vector<T> result(values.size());
  auto next = result.begin();
  for (Walk walk(new_dims, {&new_strides}); walk; walk.next()) {
    for (std::int64_t i = 0; i < walk.run(); ++i)
      *next++ = values[walk.offset(0) + i * walk.step(0)];
  }
  return result;
}

Tensor reduce_axes(Call& call, const Reducer& reducer, const std::vector<bool>& reduced,
                   bool keep_dims) {
  const Tensor& data = call.input(0);
  const DataType dtype = data.dtype();
  Ints dims;
  std::size_t length = 1;
  for (std::size_t i = 0; i < data.rank(); ++i) {
    if (reduced[i]) length *= data.dims()[i];
    if (!reduced[i] || keep_dims) dims.push_back(reduced[i] ? 1 : data.dims()[i]);
  }
  call.spend(static_cast<double>(data.size()));
  if (is_real(dtype)) {
    Reals result = zeros_for(call, dtype, dims);
    const Reals values = grouped(reals(data), data.dims(), reduced);
    for (std::size_t i = 0; i < result.size(); ++i) {
      result[i] = reducer.real(RealLine(values).subspan(i * length, length));
    }
    return from_reals(call, dtype, std::move(dims), result);
  }
  const bool picks = reducer.whole == max_reducer.whole || reducer.whole == min_reducer.whole;
  require(reducer.whole && (is_whole(dtype) || (picks && dtype == DataType::boolean)),
          "it does not take this element type");
  require(length > 0, "runtimes differ on reducing no integers");
  Ints result(call.reserve(dtype, dims));
  const Ints values = grouped(wholes(data), data.dims(), reduced);
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = reducer.whole(WholeLine(values).subspan(i * length, length));
  }
  return from_wholes(call, dtype, std::move(dims), result);
}

Results fold_reduction(Call& call, const Reducer& reducer) {
  const std::size_t rank = call.input(0).rank();
  const Ints axes = call.moved_list("axes").value_or(Ints());
  const bool empty_means_none =
      input_for_list(reducer.op_type, "axes", call.opset()) && call.flag("noop_with_empty_axes");
  require(!axes.empty() || !empty_means_none || reducer.keeps_single,
          "runtimes differ on what noop_with_empty_axes leaves of this operator");
  std::vector<bool> reduced(rank, axes.empty() && !empty_means_none);
  for (const std::size_t axis : axes_in(axes, rank)) reduced[axis] = true;
  return reduce_axes(call, reducer, reduced, call.flag("keepdims", true));
}

Results fold_global_pool(Call& call, const Reducer& reducer) {
  const Tensor& data = call.input(0);
  require(data.rank() >= 3 && data.size() > 0 && is_real(data.dtype()), "the input is no image");
  std::vector<bool> reduced(data.rank(), true);
  reduced[0] = reduced[1] = false;
  return reduce_axes(call, reducer, reduced, true);
}

template <class T, class Combine>
std::vector<T> accumulated(Call& call, std::vector<T> values, T neutral, Combine combine_two) {
  const Tensor& data = call.input(0);
  const Lines lines(data.dims(), axis_in(call.single_int(1), data.rank()));
  const bool exclusive = call.flag("exclusive");
  const bool reverse = call.flag("reverse");
  for (std::int64_t line = 0; line < lines.count(); ++line) {
    T total = neutral;
    for (std::int64_t i = 0; i < lines.length; ++i) {
      T& value = values[lines.at(line, reverse ? lines.length - 1 - i : i)];
      const T before = total;
      total = combine_two(total, value);
      value = exclusive ? before : total;
    }
  }
  return values;
}

Results fold_cumulative(Call& call, bool multiplies) {
  const Tensor& data = call.input(0);
  const DataType dtype = data.dtype();
  call.reserve(dtype, data.dims());
  if (is_whole(dtype)) {
    return from_wholes(call, dtype, data.dims(),
                       accumulated<std::int64_t>(call, wholes(data), multiplies ? 1 : 0,
                                                 multiplies ? checked_multiply : checked_add));
  }
  // Every partial result is rounded, as it is at run time; 16-bit floats are carried in float32.
  const DataType carried = dtype == DataType::float64 ? dtype : DataType::float32;
  const auto step = [=](double a, double b) {
    return rounded_to(carried, multiplies ? a * b : a + b);
  };
  return from_reals(call, dtype, data.dims(),
                    accumulated<double>(call, reals(data), multiplies ? 1 : 0, step));
}

/// log(exp(a) + exp(b)).
double log_add_exp(double a, double b) {
  if (std::isunordered(a, b)) return a + b;
  const double larger = std::max(a, b);
  return std::isinf(larger) ? larger : larger + std::log1p(std::exp(-std::abs(a - b)));
}

Results fold_log_cum_sum_exp(Call& call) {
  const Tensor& data = call.input(0);
  const Lines lines(data.dims(), axis_in(call.integer("axis", 0), data.rank()));
  call.reserve(data.dtype(), data.dims());
  Reals values = reals(data);
  for (std::int64_t line = 0; line < lines.count(); ++line) {
    for (std::int64_t i = 1; i < lines.length; ++i) {
      double& value = values[lines.at(line, i)];
      value = log_add_exp(values[lines.at(line, i - 1)], value);
    }
  }
  return from_reals(call, data.dtype(), data.dims(), values);
}

}  // namespace

void add_reductions(Kernels& kernels) {
  for (const Reducer& reducer : reducers) {
    kernels.add(reducer.op_type, {1},
                [&reducer](Call& call) { return fold_reduction(call, reducer); });
  }
  kernels.add(
      "GlobalAveragePool", {1}, +[](Call& call) { return fold_global_pool(call, mean_reducer); });
  kernels.add(
      "GlobalMaxPool", {1}, +[](Call& call) { return fold_global_pool(call, max_reducer); });
  kernels.add("CumSum", {11}, +[](Call& call) { return fold_cumulative(call, false); });
  kernels.add("CumProd", {26}, +[](Call& call) { return fold_cumulative(call, true); });
  kernels.add("LogCumSumExp", {29}, fold_log_cum_sum_exp);
}

}  // namespace onnx_surgeon::eval
