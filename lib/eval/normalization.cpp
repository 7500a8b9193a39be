// The Softmax family and the normalisations.

#include <algorithm>
#include <cmath>

#include "eval/binary.h"
#include "eval/layout.h"
#include "eval/numbers.h"

namespace onnx_surgeon::eval {
namespace {

using LineChange = std::function<void(Reals& line)>;

/// The first input's elements, after `change` has had each line.
Reals changed_lines(Call& call, const Lines& lines, const LineChange& change) {
  const Tensor& x = call.input(0);
  call.reserve(x.dtype(), x.dims());
  require(x.size() > 0 || lines.count() == 0, "the normalised axis is empty");
  Reals values = reals(x);
  Reals buffer(lines.length);
  for (std::int64_t line = 0; line < lines.count(); ++line) {
    double* first = &values[lines.at(line, 0)];
    for (std::int64_t i = 0; i < lines.length; ++i) buffer[i] = first[i * lines.inner];
    change(buffer);
    for (std::int64_t i = 0; i < lines.length; ++i) first[i * lines.inner] = buffer[i];
  }
  return values;
}

Tensor like_input(Call& call, const Reals& values) {
  return from_reals(call, call.input(0).dtype(), call.input(0).dims(), values);
}

/// Before opset 13 the input counts as a matrix, cut at the axis.
Results fold_softmax_family(Call& call, const LineChange& change) {
  const Ints& dims = call.input(0).dims();
  const bool as_matrix = call.opset() < 13;
  const std::size_t axis = axis_in(call.integer("axis", as_matrix ? 1 : -1), dims.size());
  const Lines lines(dims, axis, as_matrix ? dims.size() : axis + 1);
  return like_input(call, changed_lines(call, lines, change));
}

void log_softmax(Reals& line) {
  require_ordered(line);
  const auto peak = std::max_element(line.begin(), line.end());
  const double largest = *peak;
  require(std::isfinite(largest), "runtimes differ on a row whose largest element is infinite");
  // The largest term is 1, and adding the others to it would lose the smallest.
  double others = 0;
  for (auto x = line.begin(); x != line.end(); ++x)
    others += x == peak ? 0 : std::exp(*x - largest);
  const double log_sum = std::log1p(others);
  for (double& x : line) x = x - largest - log_sum;
}

void softmax(Reals& line) {
  log_softmax(line);
  for (double& x : line) x = std::exp(x);
}

void hardmax(Reals& line) {
  require_ordered(line);
  const auto largest = std::max_element(line.begin(), line.end());
  std::fill(line.begin(), line.end(), 0);
  *largest = 1;
}

Results fold_lp_normalization(Call& call) {
  const Ints& dims = call.input(0).dims();
  const std::int64_t p = call.integer("p", 2);
  require(p == 1 || p == 2, "p is neither 1 nor 2");
  const Lines lines(dims, axis_in(call.integer("axis", -1), dims.size()));
  return like_input(call, changed_lines(call, lines, [p](Reals& line) {
                      double sum = 0;
                      for (const double x : line) sum += p == 1 ? std::abs(x) : x * x;
                      const double norm = p == 1 ? sum : std::sqrt(sum);
                      for (double& x : line) x = norm == 0 ? 0 : x / norm;
                    }));
}

Results fold_lrn(Call& call) {
  const Tensor& x = call.input(0);
  const std::int64_t size = call.integer("size");
  require(x.rank() >= 3 && size > 0 && size % 2 == 1, "the rank or the size is unusual");
  const double alpha = call.real("alpha", 1e-4F) / static_cast<double>(size);
  const double beta = call.real("beta", 0.75F);
  const double bias = call.real("bias", 1);
  const std::int64_t channels = x.dims()[1];
  call.spend(static_cast<double>(x.size()) * static_cast<double>(std::min(size, channels)));
  return like_input(call, changed_lines(call, Lines(x.dims(), 1), [&](Reals& line) {
                      const Reals before = line;
                      for (std::int64_t c = 0; c < channels; ++c) {
                        const std::int64_t last = std::min(channels - 1, c + size / 2);
                        double sum = 0;
                        for (auto i = std::max<std::int64_t>(0, c - size / 2); i <= last; ++i) {
                          sum += before[i] * before[i];
                        }
                        line[c] /= std::pow(bias + alpha * sum, beta);
                      }
                    }));
}

struct Standardized {
  Reals values;
  Reals means;
  Reals inverse_deviations;
};

/// Gives each of the first input's `rows` equal parts a mean of 0 and a variance of 1.
Standardized standardize(Call& call, std::int64_t rows) {
  const auto size = static_cast<std::int64_t>(call.input(0).size());
  require(size > 0, "the input is empty");
  const double epsilon = call.real("epsilon", 1e-5F);
  Standardized result;
  result.values = changed_lines(call, Lines({rows, size / rows}, 1), [&](Reals& line) {
    const auto count = static_cast<double>(line.size());
    double sum = 0;
    for (const double x : line) sum += x;
    const double mean = sum / count;
    double squares = 0;
    for (const double x : line) squares += (x - mean) * (x - mean);
    const double inverse = 1 / std::sqrt(squares / count + epsilon);
    for (double& x : line) x = (x - mean) * inverse;
    result.means.push_back(mean);
    result.inverse_deviations.push_back(inverse);
  });
  return result;
}

Reals per_channel(Call& call, std::size_t input, std::int64_t channels) {
  require(call.input(input).dims() == Ints{channels}, "a parameter is not one number a channel");
  return reals(call.input(input));
}

/// Applies the second and third inputs to `values`, whose batch items each hold `channels` parts.
Tensor scale_and_shift(Call& call, Reals values, std::int64_t channels) {
  const Reals scale = per_channel(call, 1, channels);
  const Reals shift = per_channel(call, 2, channels);
  const std::int64_t run = product_from(call.input(0).dims(), 1) / channels;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = values[i] * scale[i / run % channels] + shift[i / run % channels];
  }
  return like_input(call, values);
}

const Ints& image_dims(Call& call) {
  require(call.input(0).rank() >= 2 && call.input(0).size() > 0, "the input has no channels");
  return call.input(0).dims();
}

Results fold_batch_normalization(Call& call) {
  const Ints& dims = image_dims(call);
  const bool training = call.opset() >= 14 && call.flag("training_mode");
  require(!training && call.output_count() == 1 && (call.opset() >= 7 || call.flag("is_test")),
          "it is in training mode");
  require(call.opset() >= 9 || call.flag("spatial", true), "it is not spatial");
  call.ignore("momentum");
  const double epsilon = call.real("epsilon", 1e-5F);
  const Reals means = per_channel(call, 3, dims[1]);
  const Reals variances = per_channel(call, 4, dims[1]);
  Reals values = changed_lines(call, Lines(dims, 1), [&](Reals& line) {
    for (std::size_t c = 0; c < line.size(); ++c) {
      require(variances[c] + epsilon > 0, "a variance is not positive");
      line[c] = (line[c] - means[c]) / std::sqrt(variances[c] + epsilon);
    }
  });
  return scale_and_shift(call, std::move(values), dims[1]);
}

Results fold_instance_normalization(Call& call) {
  const Ints& dims = image_dims(call);
  return scale_and_shift(call, standardize(call, dims[0] * dims[1]).values, dims[1]);
}

void require_float_stash(Call& call) {
  require(call.dtype("stash_type", DataType::float32) == DataType::float32,
          "its stash_type is not float32");
}

Results fold_group_normalization(Call& call) {
  const Ints& dims = image_dims(call);
  const std::int64_t groups = call.integer("num_groups");
  require(groups > 0 && dims[1] % groups == 0, "the channels do not divide into groups");
  require_float_stash(call);
  // Before opset 21 the scale and bias hold one number a group.
  return scale_and_shift(call, standardize(call, dims[0] * groups).values,
                         call.opset() < 21 ? groups : dims[1]);
}

Results fold_layer_normalization(Call& call) {
  const Ints& dims = call.input(0).dims();
  const std::size_t axis = axis_in(call.integer("axis", -1), dims.size());
  require_float_stash(call);
  const Standardized standard = standardize(call, product(dims, 0, axis));
  Tensor y = like_input(call, standard.values);
  y = combine(call, y, call.input(1), multiplication, y.dtype());
  if (call.has(2)) y = combine(call, y, call.input(2), addition, y.dtype());
  require(y.dims() == dims, "the scale or bias is larger than the input");
  Results results(y);
  if (call.output_count() == 1) return results;
  const Ints reduced = joined(part(dims, 0, axis), Ints(dims.size() - axis, 1));
  results.add(from_reals(call, DataType::float32, reduced, standard.means));
  results.add(from_reals(call, DataType::float32, reduced, standard.inverse_deviations));
  return results;
}

}  // namespace

void add_normalizations(Kernels& kernels) {
  kernels.add("Softmax", {1}, +[](Call& call) { return fold_softmax_family(call, softmax); });
  kernels.add(
      "LogSoftmax", {1}, +[](Call& call) { return fold_softmax_family(call, log_softmax); });
  kernels.add("Hardmax", {1}, +[](Call& call) { return fold_softmax_family(call, hardmax); });
  kernels.add("LpNormalization", {1}, fold_lp_normalization);
  kernels.add("LRN", {1}, fold_lrn);
  kernels.add("BatchNormalization", {6}, fold_batch_normalization);
  kernels.add("InstanceNormalization", {6}, fold_instance_normalization);
  kernels.add("GroupNormalization", {18}, fold_group_normalization);
  kernels.add("LayerNormalization", {17}, fold_layer_normalization);
}

}  // namespace onnx_surgeon::eval
