#include "composites.h"

#include <algorithm>

namespace onnx_surgeon::rules {
namespace {

/// Whether `value` is normalised by primitives, and lacks only its scale and bias.
bool awaits_its_scale(const Value& value, const Inference& facts) {
  const auto cast = value.producer_if("Cast");
  const auto node = (cast ? cast->input(0) : value).producer();
  if (!node) return false;
  if (node->is("Reshape")) return node->input(0).producer_if("InstanceNormalization").has_value();
  return root_mean_square_division(*node, facts).has_value();
}

bool is_norm_scale(const Node& node, const Inference& facts) {
  return node.is("Mul") &&
         (awaits_its_scale(node.input(0), facts) || awaits_its_scale(node.input(1), facts));
}

}  // namespace

bool ends_fusable_pattern(const Node& node, const Inference& facts) {
  if (node.is("Mul")) return is_norm_scale(node, facts) || ends_gelu(node, facts);
  return node.is("Add") && std::ranges::any_of(node.inputs(), [&](const Value& term) {
           const auto product = exclusive_producer(term, "Mul");
           return product && is_norm_scale(*product, facts);
         });
}

std::optional<double> scalar_beside(const Inference& facts, const Value& constant, const Value& x) {
  const bool fits = facts.type(constant).rank() <= facts.type(x).rank().value_or(0);
  return fits ? scalar_of(facts, constant) : std::nullopt;
}

std::int64_t trailing_axes(const Node& mean, const Inference& facts) {
  auto axes = facts.ints(mean, "axes").value_or(Ints());
  const auto rank = static_cast<std::int64_t>(facts.type(mean.input(0)).rank().value_or(0));
  for (std::int64_t& axis : axes) axis = axis < 0 ? axis : axis - rank;
  std::ranges::sort(axes, std::greater());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i] != -1 - static_cast<std::int64_t>(i)) return 0;
  }
  return mean.int_attribute("keepdims", 1) == 1 && std::ssize(axes) <= rank ? std::ssize(axes) : 0;
}

std::optional<RmsDivision> root_mean_square_division(const Node& root, const Inference& facts) {
  static const Pattern pattern(R"(
      sum = Add(mean = ReduceMean(square = Pow(x, 2) | Mul(x, x), ...), epsilon);
      divisor = Sqrt(sum);
      Div(x, divisor) |
      Mul(x, Reciprocal(divisor) | Div(1, divisor) | Pow(divisor, -1) | Pow(sum, -0.5)))");
  // Most products are told from this one without a search.
  const auto may_be_the_factor = [&](const Value& value) {
    const auto node = value ? value.producer() : std::nullopt;
    if (node && node->is("Div")) return facts.constant(node->input(0)).has_value();
    return node && node->is({"Sqrt", "Reciprocal", "Pow"});
  };
  if (!may_be_the_factor(root.input(0)) && !may_be_the_factor(root.input(1))) return std::nullopt;
  const auto found = pattern.match(root, facts);
  if (!found) return std::nullopt;
  const Value x = (*found)["x"];
  return RmsDivision{
      .x = x,
      .divisor = found->has("divisor") ? (*found)["divisor"] : Value(),
      .axes = trailing_axes(found->node("mean"), facts),
      .epsilon = scalar_beside(facts, (*found)["epsilon"], x),
      .is_sole_reader = x.use_count() == (found->node("square").is("Mul") ? 3U : 2U)};
}

Value scale_of_ones(const Value& x, std::int64_t axes, Patch& patch) {
  const Inference& facts = patch.facts();
  const Shape& shape = *facts.shape(x);
  const Shape tail(shape.end() - axes, shape.end());
  const auto sizes = static_sizes(tail);
  const auto total = facts.product(tail).size();
  if (!sizes || !(total > 0) || total > 1 << 16) return {};
  return patch.constant(Tensor::of_doubles(facts.dtype(x), *sizes, std::vector<double>(*total, 1)),
                        "scale");
}

void add_composites(Rules& rules, const std::shared_ptr<StepFinder>& steps) {
  add_hard_swish(rules, steps);
  add_gelu(rules);
  add_swish(rules);
  add_mish(rules);
  add_layer_norm(rules);
  add_rms_norm(rules);
  add_group_norm(rules);
  add_rotary_embedding(rules);
}

}  // namespace onnx_surgeon::rules
