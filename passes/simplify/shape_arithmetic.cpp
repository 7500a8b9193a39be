// Sizes that are computed at run time, though inference can name them.

#include <algorithm>
#include <list>
#include <memory>

#include "rules.h"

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

/// Values by what they hold. Any may be erased later, and each is seen only from its own graph
/// inwards, so all are kept.
class Holders {
 public:
  void add(const std::string& key, const Value& value) {
    std::list<Value>& values = by_graph_[&value.graph()][key];
    const Value first = first_of(values);
    if (first == value) return;
    const bool is_earliest = first && value.producer()->precedes(*first.producer());
    values.insert(is_earliest ? values.begin() : values.end(), value);
  }

  /// The earliest that is computed before `node`, in its graph or in one around it; or null.
  Value before(const std::string& key, const Node& node) {
    const auto owner = node.graph().owner();
    if (const Value outer = owner ? before(key, *owner) : Value()) return outer;
    auto& by_key = by_graph_[&node.graph()];
    const auto found = by_key.find(key);
    const Value first = found == by_key.end() ? Value() : first_of(found->second);
    return first && first.producer()->precedes(node) ? first : Value();
  }

 private:
  static Value first_of(std::list<Value>& values) {
    while (!values.empty() && values.front().is_erased()) values.pop_front();
    return values.empty() ? Value() : values.front();
  }

  std::unordered_map<const Graph*, std::unordered_map<std::string, std::list<Value>>> by_graph_;
};

/// One node that takes `wanted` from `shape`, or null if a size is not there.
Value pick_sizes(const Value& shape, const Shape& wanted, Patch& patch) {
  const Shape sizes = patch.facts().elements(shape).value_or(Shape());
  if (wanted.empty()) return {};
  if (const auto run = std::ranges::search(sizes, wanted); !run.empty()) {
    const Ints start{run.begin() - sizes.begin()};
    const Ints end{run.end() - sizes.begin()};
    return patch.op("Slice", {shape}, {{"starts", start}, {"ends", end}, {"axes", Ints{0}}});
  }
  Ints indices;
  for (const Dim& dim : wanted) {
    indices.push_back(std::ranges::find(sizes, dim) - sizes.begin());
    if (indices.back() == std::ssize(sizes)) return {};
  }
  return patch.op("Gather", {shape, patch.ints(indices)});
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
    if (const Value first = by_contents_.before(key, node)) return patch.replace(node, first);
    by_contents_.add(key, value);
    if (!node.is("Shape")) return pick_from_shape(node, *elements, patch);
    for (const Dim& dim : *elements) {
      if (!dim.number()) shape_with_.add(dim.symbol(), value);
    }
    return no_match;
  }

 private:
  /// Whatever chain gave some of a shape's sizes, one node gives them too.
  Outcome pick_from_shape(const Node& node, const Shape& elements, Patch& patch) {
    const Type& type = patch.facts().type(node.output());
    const auto symbol =
        std::ranges::find_if(elements, [](const Dim& dim) { return !dim.number(); });
    if (symbol == elements.end() || type.dtype() != DataType::int64 || type.rank() > 1U)
      return no_match;
    const Value holder = shape_with_.before(symbol->symbol(), node);
    if (!holder || node.input(0) == holder) return no_match;
    if (type.rank() == 1U) {
      const Value picked = pick_sizes(holder, elements, patch);
      return picked ? patch.replace(node, picked) : no_match;
    }
    const Shape sizes = patch.facts().elements(holder).value_or(Shape());
    const auto start = std::ranges::find(sizes, *symbol) - sizes.begin();
    if (start == std::ssize(sizes)) return no_match;
    return patch.replace(node,
                         patch.op("Gather", {holder, patch.constant(Tensor::of({}, Ints{start}))}));
  }

  Holders by_contents_;
  Holders shape_with_;
};

// Concat(s[2:3], s[0:1], ...) = Concat(s[[2, 0]], ...), for a shape s.
Outcome merge_size_slices(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  if (!facts.elements(node.output()) || facts.type(node.output()).rank() != 1U) return no_match;
  const auto source_of = [&](const Value& value) {
    auto pick = exclusive_producer(value, "Slice");
    if (!pick) pick = exclusive_producer(value, "Gather");
    return pick && pick->input(0).producer_if("Shape") && facts.elements(value) ? pick->input(0)
                                                                                : Value();
  };
  auto inputs = node.inputs();
  for (auto first = inputs.begin(); first + 1 != inputs.end(); ++first) {
    const Value source = source_of(*first);
    if (!source || source_of(first[1]) != source) continue;
    Shape run = *facts.elements(*first);
    const Shape more = *facts.elements(first[1]);
    run.insert(run.end(), more.begin(), more.end());
    const Value picked = pick_sizes(source, run, patch);
    if (!picked) continue;
    *first = picked;
    inputs.erase(first + 1);
    node.set_inputs(inputs);
    return edited;
  }
  return no_match;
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
                {"merge-size-slices", {"Concat"}, merge_size_slices}});
}

}  // namespace onnx_surgeon::rules
