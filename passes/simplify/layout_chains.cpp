// Chains of Reshape, Squeeze, Transpose, Cast and Concat.

#include <algorithm>

#include "relayout.h"

namespace onnx_surgeon::rules {
namespace {

/// Whether the node leaves the elements in their order, as a Transpose of axes of size 1 does.
bool only_relabels(const Node& node, const Inference& facts) {
  if (has_trait(node, Trait::reshapes)) return !node.is("Identity");
  const auto& shape = facts.shape(node.input(0));
  auto perm = node.is("Transpose") && shape ? permutation_of(node, facts) : std::nullopt;
  if (!perm) return false;
  std::erase_if(*perm,
                [&](std::int64_t axis) { return (*shape)[static_cast<std::size_t>(axis)] == 1; });
  return std::ranges::is_sorted(*perm);
}

/// The axes of size 1 that `longer` has and `shorter` lacks, if they differ in nothing else.
std::optional<Ints> added_axes(const Shape& shorter, const Shape& longer) {
  Ints axes;
  std::size_t matched = 0;
  for (std::size_t axis = 0; axis < longer.size(); ++axis) {
    if (matched < shorter.size() && shorter[matched] == longer[axis]) {
      ++matched;
    } else if (longer[axis] == 1) {
      axes.push_back(static_cast<std::int64_t>(axis));
    } else {
      return std::nullopt;
    }
  }
  return matched == shorter.size() ? std::optional(axes) : std::nullopt;
}

/// One node that gives `source` this shape at every size, or null.
Value reshaped_to(const Value& source, const Shape& to, Patch& patch) {
  const auto& from = patch.facts().shape(source);
  if (from == to) return source;
  if (const auto axes = from ? added_axes(*from, to) : std::nullopt) {
    return patch.op("Unsqueeze", {source}, {{"axes", *axes}});
  }
  if (const auto axes = from ? added_axes(to, *from) : std::nullopt) {
    return patch.op("Squeeze", {source}, {{"axes", *axes}});
  }
  const auto target = constant_target(patch.facts(), source, to);
  return target ? patch.op("Reshape", {source}, {{"shape", *target}}) : Value();
}

Outcome merge_reshapes(const Node& outer, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto inner = outer.input(0).producer();
  if (!inner || !only_relabels(*inner, facts) || !only_relabels(outer, facts)) return no_match;
  const Value source = inner->input(0);
  if (same_shape(facts, source, outer.output())) return patch.replace(outer, source);

  if (outer.is("Reshape")) {
    // Only a 0 in the target refers to the shape in between.
    const auto target = facts.ints(outer, "shape");
    if (outer.int_attribute("allowzero", 0) != 0 ||
        (target && std::ranges::count(*target, 0) == 0)) {
      outer.set_input(0, source);
      return edited;
    }
  } else if (outer.input(0).use_count() > 1) {
    return decline("the result before it has other readers");
  }
  const auto& to = facts.shape(outer.output());
  if (!to) return decline("its rank is unknown");
  const Value result = reshaped_to(source, *to, patch);
  if (!result) return decline("no constant gives its shape from the first input at every size");
  return patch.replace(outer, result);
}

/// For each axis of `joined`, the neighbouring axes of `parts` that it is the product of.
std::optional<std::vector<Ints>> joined_axes(const Shape& parts, const Shape& joined,
                                             const Inference& facts) {
  std::vector<Ints> groups(joined.size());
  std::size_t next = 0;
  for (std::size_t axis = 0; axis < joined.size(); ++axis) {
    const bool is_last = axis + 1 == joined.size();
    Dim size = 1;
    for (; next < parts.size() && (is_last || size != joined[axis]); ++next) {
      size = facts.product({size, parts[next]});
      groups[axis].push_back(static_cast<std::int64_t>(next));
    }
    if (size != joined[axis]) return std::nullopt;
  }
  return next == parts.size() ? std::optional(groups) : std::nullopt;
}

// Axes that a Reshape joins can be moved together before it.
Outcome merge_transposes_across(const Node& outer, Patch& patch) {
  const auto middle = outer.input(0).use_count() == 1 ? outer.input(0).producer() : std::nullopt;
  if (!middle || !has_trait(*middle, Trait::reshapes)) return no_match;
  const auto inner = exclusive_producer(middle->input(0), "Transpose");
  if (!inner || &inner->graph() != &outer.graph()) return no_match;
  const Inference& facts = patch.facts();
  const auto first = permutation_of(*inner, facts);
  const auto second = permutation_of(outer, facts);
  const auto& parts = facts.shape(inner->output());
  const auto& joined = facts.shape(middle->output());
  const auto& wanted = facts.shape(outer.output());
  if (!first || !second || !parts || !joined || !wanted) return no_match;
  const auto groups = joined_axes(*parts, *joined, facts);
  if (!groups) return decline("the node between them does more than join axes");
  Ints order;
  for (const std::int64_t axis : *second) {
    const Ints& group = (*groups)[static_cast<std::size_t>(axis)];
    order.insert(order.end(), group.begin(), group.end());
  }
  const Value moved = patch.op("Transpose", {inner->input(0)}, {{"perm", composed(*first, order)}});
  const Value result = reshaped_to(moved, *wanted, patch);
  return result ? patch.replace(outer, result)
                : decline("no constant gives its shape at every size");
}

Outcome merge_transposes(const Node& outer, Patch& patch) {
  const auto inner = outer.input(0).producer_if("Transpose");
  if (!inner) return no_match;
  const auto first = permutation_of(*inner, patch.facts());
  const auto second = permutation_of(outer, patch.facts());
  if (!first || !second || first->size() != second->size()) {
    return decline("perm is invalid, or omitted on an unknown rank");
  }
  const Ints perm = composed(*first, *second);
  if (std::ranges::is_sorted(perm)) return patch.replace(outer, inner->input(0));
  return patch.replace(outer, patch.op("Transpose", {inner->input(0)}, {{"perm", perm}}));
}

bool is_unsigned(DataType dtype) { return to_string(dtype).starts_with('u'); }

/// Whether every value of one type is a value of the other, of the same kind.
bool widens(DataType from, DataType to) {
  if (from == DataType::boolean)
    return bit_width(to) >= 8 && (is_integer(to) || (is_floating(to) && bit_width(to) > 8));
  if (bit_width(from) < 8 || bit_width(to) <= bit_width(from)) return false;
  if (is_floating(from)) return is_floating(to) && bit_width(from) >= 16;
  return is_integer(from) && is_integer(to) && (is_unsigned(from) || !is_unsigned(to));
}

Outcome merge_casts(const Node& outer, Patch& patch) {
  const auto inner = outer.input(0).producer_if("Cast");
  if (!inner) return no_match;
  const Inference& facts = patch.facts();
  const DataType last = facts.dtype(outer.output());
  const bool is_number = is_integer(last) || is_floating(last) || last == DataType::boolean;
  if (!is_number || !widens(facts.dtype(inner->input(0)), facts.dtype(inner->output()))) {
    return decline("the Cast before it may change values");
  }
  outer.set_input(0, inner->input(0));
  return edited;
}

std::optional<std::int64_t> axis_of(const Node& node, const Inference& facts) {
  return known_axis(node.int_attribute("axis", 0), facts.type(node.output()).rank());
}

// Also drops empty inputs.
Outcome merge_concats(const Node& outer, Patch& patch) {
  // Without a limit, flattening a long chain would take quadratic time.
  constexpr std::size_t most_inputs = 128;
  const Inference& facts = patch.facts();
  const auto axis = axis_of(outer, facts);
  if (!axis) return no_match;
  const auto old = outer.inputs();
  std::vector<Value> inputs;
  for (const Value& input : old) {
    if (!input) return no_match;
    const auto inner = exclusive_producer(input, "Concat");
    const auto& shape = facts.shape(input);
    if (inner && inner->input_count() <= most_inputs && axis_of(*inner, facts) == axis) {
      for (const Value& part : inner->inputs()) inputs.push_back(part);
    } else if (!shape || std::ssize(*shape) <= *axis ||
               (*shape)[static_cast<std::size_t>(*axis)] != 0) {
      inputs.push_back(input);
    }
  }
  if (inputs.empty() || inputs == old) return no_match;
  outer.set_inputs(inputs);
  return edited;
}

Outcome rejoin_split(const Node& concat, Patch& patch) {
  const auto split = concat.input(0).producer_if("Split");
  if (!split || split->output_count() != concat.input_count() ||
      split->outputs() != concat.inputs())
    return no_match;
  const auto axis = axis_of(concat, patch.facts());
  if (!axis || axis != axis_of(*split, patch.facts()))
    return decline("it joins along another axis");
  return patch.replace(concat, split->input(0));
}

}  // namespace

void add_layout_chains(Rules& rules) {
  rules.insert(rules.end(),
               {{"merge-transposes", {"Transpose"}, merge_transposes},
                {"merge-transposes-across", {"Transpose"}, merge_transposes_across},
                {"merge-reshapes", roots_with(Trait::reshapes, {"Transpose"}), merge_reshapes},
                {"merge-casts", {"Cast"}, merge_casts},
                {"merge-concats", {"Concat"}, merge_concats},
                {"rejoin-split", {"Concat"}, rejoin_split}});
}

}  // namespace onnx_surgeon::rules
