#include "affine.h"

#include <algorithm>
#include <cmath>

#include "folding/cancellation.h"

namespace onnx_surgeon::rules {
namespace {

constexpr std::size_t most_channels = std::size_t{1} << 20U;

/// Beyond this, moving a number into the weights could overflow where the original did not.
bool is_moderate(const Channels& channels) {
  return std::ranges::all_of(channels.values, [](double x) { return std::abs(x) <= 1e12; });
}

std::optional<Affine> affine_of_batch_norm(const Node& node, const Inference& facts) {
  if (node.output_count() > 1 || node.int_attribute("training_mode", 0) != 0 ||
      node.int_attribute("spatial", 1) == 0) {
    return std::nullopt;
  }
  std::vector<std::vector<double>> parts;
  for (std::size_t i = 1; i <= 4; ++i) {
    const auto tensor = facts.constant(node.input(i));
    if (!tensor || tensor->rank() != 1 || !tensor->is_plain() || tensor->size() > most_channels)
      return std::nullopt;
    parts.push_back(tensor->to_doubles());
    if (parts.back().size() != parts.front().size() || parts.back().empty()) return std::nullopt;
  }
  const auto rank = facts.type(node.input(0)).rank();
  if (!(rank >= 2U)) return std::nullopt;
  Affine affine{node.input(0), {parts[0]}, {parts[1]}, 1 - static_cast<std::int64_t>(*rank)};
  if (bit_width(facts.dtype(node.input(0))) < 32)
    affine.cancellation = folding::cancellation_in(node, facts);
  for (std::size_t c = 0; c < parts[0].size(); ++c) {
    affine.scale.values[c] /= std::sqrt(parts[3][c] + node.float_attribute("epsilon", 1e-5F));
    affine.shift.values[c] -= parts[2][c] * affine.scale.values[c];
  }
  return affine;
}

std::optional<Affine> affine_of_arithmetic(const Node& node, const Inference& facts) {
  const std::size_t side = facts.constant(node.input(1)) ? 1 : 0;
  const auto tensor = facts.constant(node.input(side));
  if (!tensor || !tensor->is_plain() || tensor->size() == 0 || tensor->size() > most_channels ||
      (node.is("Div") && side == 0)) {
    return std::nullopt;
  }
  Affine affine{.x = node.input(1 - side)};
  if (tensor->rank() > 0 && !same_shape(facts, affine.x, node.output())) return std::nullopt;
  for (std::size_t axis = 0; axis < tensor->rank(); ++axis) {
    if (tensor->dims()[axis] == 1) continue;
    if (affine.axis != 0) return std::nullopt;
    affine.axis = static_cast<std::int64_t>(axis) - std::ssize(tensor->dims());
  }
  std::vector<double> values = tensor->to_doubles();
  const bool divides = node.is("Div");
  const bool subtracts = node.is("Sub") && side == 1;
  for (double& value : values) {
    if (divides) value = 1 / value;
    if (subtracts) value = -value;
  }
  (node.is("Mul") || node.is("Div") ? affine.scale : affine.shift).values = std::move(values);
  if (node.is("Sub") && side == 0) affine.scale = {{-1.0}};
  return affine;
}

}  // namespace

bool Channels::all(double number) const {
  return std::ranges::all_of(values, [&](double x) { return x == number; });
}

std::optional<Affine> affine_of(const Node& node, const Inference& facts) {
  const DataType dtype = facts.dtype(node.output());
  if (!is_floating(dtype) || bit_width(dtype) < 16) return std::nullopt;
  std::optional<Affine> affine;
  if (node.is("BatchNormalization")) {
    affine = affine_of_batch_norm(node, facts);
  } else if (node.is("Add") || node.is("Sub") || node.is("Mul") || node.is("Div")) {
    affine = affine_of_arithmetic(node, facts);
  }
  return affine && is_moderate(affine->scale) && is_moderate(affine->shift) ? affine : std::nullopt;
}

}  // namespace onnx_surgeon::rules
