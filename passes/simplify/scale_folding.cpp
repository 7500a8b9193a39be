// Moving per-channel scales and shifts into the layers before and after them.

#include <algorithm>
#include <cmath>

#include "affine.h"
#include "composites.h"

namespace onnx_surgeon::rules {
namespace {

/// Whether f(s x) = s f(x).
bool lets_scale_through(const Node& node, const Affine& affine) {
  if (!affine.shift.all(0) || node.output_count() != 1) return false;
  if (node.is("Relu") || node.is("LeakyRelu")) {
    return std::ranges::all_of(affine.scale.values, [](double s) { return s > 0; });
  }
  const bool only_moves = node.is("Transpose") || node.is("Reshape") || node.is("Flatten") ||
                          node.is("Squeeze") || node.is("Unsqueeze");
  return only_moves && affine.axis == 0;
}

Value with_first_input(const Node& node, Value input, Patch& patch) {
  auto inputs = node.inputs();
  inputs.front() = input;
  return patch.op(node.op_type(), inputs, node.attributes());
}

/// Names `value` after `old`, of which it is a multiple. It must not have that very name, by which
/// people compare the values of two models.
Value named_after(const Value& old, Value value) {
  constexpr std::string_view mark = "_rescaled";
  const std::string& name = old.name();
  if (value) {
    value.rename(value.graph().unique_name(name.ends_with(mark) ? name : name + std::string(mark)));
  }
  return value;
}

/// Builds `affine` of a value with no more nodes than the value takes, by changing weights.
class BackwardFolder {
 public:
  explicit BackwardFolder(Patch& patch) : patch_(patch), facts_(patch.facts()) {}

  Value fold(const Affine& affine, int depth = 0) {
    constexpr int deepest = 6;
    const auto node = affine.x.producer();
    if (!node || depth > deepest || node->opset() < 7) return {};
    // Rebuilt inside a Loop, a layer from outside it would run at every iteration.
    if (&node->graph() != &patch_.graph()) return {};
    if (affine.x.use_count() > 1) {
      if (node->is("Conv") || node->is("ConvTranspose") || node->is("Gemm")) {
        refusal = quote(affine.x.name()) + " has other readers";
      }
      return {};
    }
    if (lets_scale_through(*node, affine)) {
      const Value inner = fold_input(node->input(0), affine, depth);
      return inner ? with_first_input(*node, inner, patch_) : Value();
    }
    if (node->is("Add") || node->is("Sub")) return through_sum(*node, affine, depth);
    const Value absorbed = absorb_after(*node, affine, patch_, refusal);
    // One number scales a product through either factor, as attention's does its queries.
    if (absorbed || !node->is("MatMul") || affine.axis != 0 || !affine.shift.all(0) ||
        bit_width(facts_.dtype(affine.x)) < 32) {
      return absorbed;
    }
    refusal.clear();
    const Value left = fold_input(node->input(0), affine, depth);
    return left ? with_first_input(*node, left, patch_) : Value();
  }

  std::string refusal;

 private:
  Value fold_input(Value x, const Affine& affine, int depth) {
    return named_after(
        x, fold({x, affine.scale, affine.shift, affine.axis, affine.cancellation}, depth + 1));
  }

  Value through_sum(const Node& sum, const Affine& affine, int depth) {
    // In half precision, scaled terms may overflow where their scaled sum does not.
    if (!affine.shift.all(0) || bit_width(facts_.dtype(sum.output())) < 32) return {};
    std::vector<Value> terms;
    for (const Value& term : sum.inputs()) {
      const auto constant = facts_.constant(term);
      terms.push_back(constant ? scaled_term(term, *constant, affine)
                               : fold_input(term, affine, depth));
      if (!terms.back()) return {};
    }
    return patch_.op(sum.op_type(), terms);
  }

  Value scaled_term(const Value& term, const Tensor& constant, const Affine& affine) {
    const Ints& dims = constant.dims();
    const auto axis = std::ssize(dims) + affine.axis;
    const bool has_channels =
        axis >= 0 && affine.axis != 0 &&
        dims[static_cast<std::size_t>(axis)] == std::ssize(affine.scale.values);
    // Equal biases are merged, so a list may be shared without being a shared weight.
    const bool would_copy = term.use_count() > 1 && constant.rank() > 1 &&
                            constant.byte_size() > folding::trivial_bytes;
    if ((affine.axis != 0 && !has_channels) || would_copy || constant.size() == 0 ||
        !constant.is_plain() || constant.largest_magnitude() > 1e12) {
      return {};
    }
    std::size_t run = affine.axis == 0 ? constant.size() : 1;
    for (auto at = axis + 1; at < std::ssize(dims); ++at)
      run *= static_cast<std::size_t>(dims[static_cast<std::size_t>(at)]);
    return patch_.constant(constant.scaled(affine.scale.values, run), term.name());
  }

  Patch& patch_;
  const Inference& facts_;
};

Outcome fold_backward(const Node& node, Patch& patch) {
  const auto affine = affine_of(node, patch.facts());
  if (!affine) {
    return node.is("BatchNormalization")
               ? decline("it is in training mode, or its statistics are not constants")
               : no_match;
  }
  BackwardFolder folder(patch);
  const Value folded = folder.fold(*affine);
  return folded ? patch.replace(node, folded) : decline(folder.refusal);
}

Outcome fold_forward(const Node& layer, Patch& patch) {
  const auto sole_producer = [](const Value& value) {
    return value.use_count() == 1 ? value.producer() : std::nullopt;
  };
  auto before = sole_producer(layer.input(0));
  const bool is_activated = before && (before->is("Relu") || before->is("LeakyRelu"));
  const auto activation = is_activated ? before : std::nullopt;
  if (activation) before = sole_producer(activation->input(0));
  auto affine = before ? affine_of(*before, patch.facts()) : std::nullopt;
  if (!affine) return no_match;
  if (ends_fusable_pattern(*before, patch.facts()))
    return decline("the node before it ends a pattern that runtimes fuse");
  if (activation) {
    if (!lets_scale_through(*activation, *affine))
      return decline("only a positive scale can cross the activation before it");
    affine->x = named_after(activation->output(), with_first_input(*activation, affine->x, patch));
  }
  std::string refusal;
  const Value folded = absorb_before(layer, *affine, patch, refusal);
  return folded ? patch.replace(layer, folded) : decline(refusal);
}

// (x * a) * b = x * (a b), and (x + a) + b = x + (a + b).
Outcome merge_constants(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto is_candidate = [](const Value& input) {
    const auto from = input.use_count() == 1 ? input.producer() : std::nullopt;
    return from && (from->is("Add") || from->is("Sub") || from->is("Mul") || from->is("Div"));
  };
  if (!is_candidate(node.input(0)) && !is_candidate(node.input(1))) return no_match;
  const auto outer = affine_of(node, facts);
  const auto inner =
      outer && is_candidate(outer->x) ? affine_of(*outer->x.producer(), facts) : std::nullopt;
  if (!inner || (inner->axis != 0 && outer->axis != 0 && inner->axis != outer->axis))
    return no_match;
  const bool scales = inner->shift.all(0) && outer->shift.all(0);
  if (!scales && !(inner->scale.all(1) && outer->scale.all(1))) return no_match;
  if (ends_gelu(*outer->x.producer(), facts))
    return decline("the node before it ends a pattern that runtimes fuse");

  const Channels& a = scales ? inner->scale : inner->shift;
  const Channels& b = scales ? outer->scale : outer->shift;
  std::vector<double> merged(std::max(a.values.size(), b.values.size()));
  for (std::size_t c = 0; c < merged.size(); ++c) {
    // Adding and then subtracting a large number is how some models round.
    const auto is_mild = [&](double x) {
      return std::abs(x) <= (scales ? 1e6 : 16) && (!scales || std::abs(x) >= 1e-6);
    };
    if (!is_mild(a[c]) || !is_mild(b[c]) || bit_width(facts.dtype(node.output())) < 32) {
      return decline("merging its constant with the one before would change the rounding");
    }
    // The epsilon in (x + 1) + 1e-8 keeps the sum from being 0, and 1 + 1e-8 would lose it.
    const double smaller = std::min(std::abs(a[c]), std::abs(b[c]));
    if (!scales && smaller != 0 && smaller < 1e-4 * std::abs(a[c] + b[c])) {
      return decline("one constant is so small that adding the other would lose it");
    }
    merged[c] = scales ? a[c] * b[c] : a[c] + b[c];
  }
  Ints dims(static_cast<std::size_t>(-std::min(inner->axis, outer->axis)), 1);
  if (!dims.empty()) dims.front() = std::ssize(merged);
  const Value constant =
      patch.constant(Tensor::of_doubles(facts.dtype(node.output()), dims, merged));
  return patch.replace(node, patch.op(scales ? "Mul" : "Add", {inner->x, constant}));
}

}  // namespace

void add_scale_folding(Rules& rules, const std::shared_ptr<StepFinder>& steps) {
  const auto backward = unless_before_a_step(fold_backward, steps);
  rules.insert(rules.end(), {{"fuse-batch-norm", {"BatchNormalization"}, backward},
                             {"fuse-bias", {"Add", "Sub"}, backward},
                             {"fold-scale-backward", {"Mul", "Div"}, backward},
                             {"fold-scale-forward",
                              {"Conv", "Gemm", "MatMul"},
                              unless_before_a_step(fold_forward, steps)},
                             {"merge-constants",
                              {"Add", "Sub", "Mul", "Div"},
                              unless_before_a_step(merge_constants, steps)}});
}

}  // namespace onnx_surgeon::rules
