// Sizes that are computed at run time, though inference can name them.

#include <algorithm>
#include <memory>

#include "simplify/rules.h"

namespace onnx_surgeon::rules {
namespace {

Outcome fix_reshape_target(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  if (!node.input(1) || node.input(1).constant() || !facts.shape(node.output())) return no_match;
  const auto elements = facts.elements(node.input(1)).value_or(Shape());
  const auto minus_one = std::ranges::find(elements, Dim(-1));
  std::optional<std::size_t> open;
  if (minus_one != elements.end()) open = minus_one - elements.begin();
  const auto target = constant_target(facts, node.input(0), *facts.shape(node.output()), open);
  if (!target) return decline("no constant gives its shape at every size");
  node.set_input(1, patch.ints(*target));
  node.remove_attribute("allowzero");
  return edited;
}

// Expanding an axis to the size that it has is the same as expanding it to 1.
Outcome fix_expand_target(const Node& node, Patch& patch) {
  const auto elements = patch.facts().elements(node.input(1));
  const auto& old = patch.facts().shape(node.input(0));
  if (!elements || !old || node.input(1).constant()) return no_match;
  Ints target(elements->size());
  for (std::size_t back = 1; back <= target.size(); ++back) {
    const Dim& dim = (*elements)[target.size() - back];
    const bool is_kept = back <= old->size() && (*old)[old->size() - back] == dim;
    if (!is_kept && !dim.size())
      return decline("it expands to a size that is known only at run time");
    target[target.size() - back] = dim.size().value_or(1);
  }
  node.set_input(1, patch.ints(target));
  return edited;
}

/// Whether `value` is computed before `node`, in its graph or in one around it.
bool is_available(const Value& value, Node node) {
  if (!value || value.is_erased()) return false;
  while (&node.graph() != &value.graph()) {
    if (!node.graph().owner()) return false;
    node = *node.graph().owner();
  }
  return value.producer() && value.producer()->precedes(node);
}

/// Remembers which values hold which sizes, so that each is computed once.
class SizeBook {
 public:
  Outcome reuse(const Node& node, Patch& patch) {
    const Value value = node.output();
    const Type& type = patch.facts().type(value);
    if (!is_integer(type.dtype()) || node.output_count() != 1 || value.is_output()) return no_match;
    const auto elements =
        patch.facts().constant(value) ? std::nullopt : patch.facts().elements(value);
    if (!elements) return no_match;

    std::string key = to_string(type);
    for (const Dim& dim : *elements)
      key += '\0' + (dim.number() ? to_string(dim) : "'" + dim.symbol());
    Value& first = by_contents_[key];
    if (is_available(first, node)) return patch.replace(node, first);
    first = value;
    if (!node.is("Shape")) return pick_from_shape(node, *elements, patch);
    for (const Dim& dim : *elements) {
      if (dim.number()) continue;
      Value& holder = shape_with_[dim.symbol()];
      if (!is_available(holder, node)) holder = value;
    }
    return no_match;
  }

 private:
  /// Whatever chain gave some of a shape's sizes, one Gather gives them too.
  Outcome pick_from_shape(const Node& node, const Shape& elements, Patch& patch) {
    const Type& type = patch.facts().type(node.output());
    const auto symbol =
        std::ranges::find_if(elements, [](const Dim& dim) { return !dim.number(); });
    if (symbol == elements.end() || type.dtype() != DataType::int64) return no_match;
    const Value holder = shape_with_[symbol->symbol()];
    if (!is_available(holder, node) || node.input(0) == holder) return no_match;
    const Shape sizes = patch.facts().elements(holder).value_or(Shape());
    Ints indices;
    for (const Dim& dim : elements) {
      indices.push_back(std::ranges::find(sizes, dim) - sizes.begin());
      if (indices.back() == std::ssize(sizes)) return no_match;
    }
    return patch.replace(
        node, patch.op("Gather", {holder, patch.constant(Tensor::of(*type.sizes(), indices))}));
  }

  std::unordered_map<std::string, Value> by_contents_;
  std::unordered_map<std::string, Value> shape_with_;
};

// Concat(Gather(s, i), Gather(s, j)) = Gather(s, Concat(i, j)), for a list s.
Outcome merge_gathers(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  if (facts.type(node.output()).rank() != 1U) return no_match;
  const auto picks = [&](const Value& value) {
    const auto gather = exclusive_producer(value, "Gather");
    return gather && facts.type(gather->input(0)).rank() == 1U &&
                   facts.elements(gather->input(1)) && facts.constant(gather->input(1))
               ? gather->input(0)
               : Value();
  };
  const auto inputs = node.inputs();
  std::vector<Value> merged;
  for (std::size_t first = 0, end = 0; first < inputs.size(); first = end) {
    const Value source = picks(inputs[first]);
    for (end = first + 1; source && end < inputs.size() && picks(inputs[end]) == source;) ++end;
    Ints indices;
    for (std::size_t i = first; end - first > 1 && i < end; ++i) {
      const Ints more = facts.constant(inputs[i].producer()->input(1))->to_ints();
      indices.insert(indices.end(), more.begin(), more.end());
    }
    merged.push_back(end - first > 1 ? patch.op("Gather", {source, patch.ints(indices)})
                                     : inputs[first]);
  }
  if (merged.size() == inputs.size()) return no_match;
  node.set_inputs(merged);
  return edited;
}

}  // namespace

void add_shape_arithmetic(Rules& rules) {
  rules.insert(rules.end(),
               {{"fix-reshape-target", {"Reshape"}, fix_reshape_target},
                {"fix-expand-target", {"Expand"}, fix_expand_target},
                {"reuse-sizes",
                 {"Shape", "Size", "Gather", "Slice", "Concat", "Squeeze", "Unsqueeze", "Reshape",
                  "Cast", "Add", "Sub", "Mul", "Div", "Where", "Max", "Min", "ReduceProd"},
                 [book = std::make_shared<SizeBook>()](const Node& node, Patch& patch) {
                   return book->reuse(node, patch);
                 }},
                {"merge-gathers", {"Concat"}, merge_gathers}});
}

}  // namespace onnx_surgeon::rules
