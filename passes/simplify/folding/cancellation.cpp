#include "cancellation.h"

#include <algorithm>
#include <cmath>

#include "onnx_surgeon/toolkit.h"
#include "onnx_surgeon/traits.h"

namespace onnx_surgeon::folding {

double cancellation_in(const Node& norm, const Inference& facts) {
  const auto statistic = [&](std::size_t input) {
    const auto cast = norm.input(input).producer_if("Cast");
    const auto tensor = facts.constant(cast ? cast->input(0) : norm.input(input));
    return tensor && tensor->is_plain() ? tensor->to_doubles() : std::vector<double>();
  };
  const std::vector<double> means = statistic(3);
  const std::vector<double> variances = statistic(4);
  double largest = 0;
  for (std::size_t c = 0; c < std::min(means.size(), variances.size()); ++c) {
    const double deviation = std::sqrt(variances[c] + norm.float_attribute("epsilon", 1e-5F));
    largest = std::max(largest, std::abs(means[c]) / deviation);
  }
  return largest;
}

bool is_magnified_cast(const Node& node, const Inference& facts) {
  if (!node.is("Cast") || facts.dtype(node.output()) != DataType::float16 ||
      facts.dtype(node.input(0)) != DataType::float32) {
    return false;
  }
  const auto cancels = [&](const Use& use, std::size_t input) {
    return use.index == input && use.node.is("BatchNormalization") &&
           cancellation_in(use.node, facts) > most_float16_cancellation;
  };
  return std::ranges::any_of(node.output().uses(), [&](const Use& use) {
    if (!has_trait(use.node, Trait::convolves | Trait::matrix_product)) return cancels(use, 3);
    return use.node.output() && std::ranges::any_of(use.node.output().uses(), [&](const Use& next) {
             return cancels(next, 0);
           });
  });
}

}  // namespace onnx_surgeon::folding
