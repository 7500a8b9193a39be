// Chains of Slice and Gather.

#include "slicing.h"

#include <algorithm>
#include <limits>
#include <map>

namespace onnx_surgeon::rules {

std::optional<Cuts> cuts_of(const Node& slice, const Inference& facts) {
  const auto starts = facts.ints(slice, "starts");
  const auto ends = facts.ints(slice, "ends");
  const auto axes = facts.ints(slice, "axes");
  const auto steps = facts.ints(slice, "steps");
  if (!starts || !ends || !axes || !steps) return std::nullopt;
  const auto fits = [&](const Ints& list) { return list.empty() || list.size() == starts->size(); };
  if (ends->size() != starts->size() || !fits(*axes) || !fits(*steps)) return std::nullopt;
  Cuts cuts;
  for (std::size_t i = 0; i < starts->size(); ++i) {
    const auto axis = known_axis(axes->empty() ? static_cast<std::int64_t>(i) : (*axes)[i],
                                 facts.type(slice.input(0)).rank());
    const Cut cut{(*starts)[i], (*ends)[i], steps->empty() ? 1 : (*steps)[i]};
    if (!axis || !cuts.emplace(*axis, cut).second) return std::nullopt;
  }
  return cuts;
}

Value write_slice(Builder& build, const Value& source, const Cuts& cuts) {
  Ints starts;
  Ints ends;
  Ints axes;
  Ints steps;
  for (const auto& [axis, cut] : cuts) {
    axes.push_back(axis);
    starts.push_back(cut.start);
    ends.push_back(cut.end);
    steps.push_back(cut.step);
  }
  return build.op("Slice", {source},
                  {{"starts", starts}, {"ends", ends}, {"axes", axes}, {"steps", steps}});
}

namespace {

std::optional<std::int64_t> size_along(const Inference& facts, const Value& value,
                                       std::int64_t axis) {
  const auto& shape = facts.shape(value);
  return shape && axis < std::ssize(*shape) ? (*shape)[static_cast<std::size_t>(axis)].size()
                                            : std::nullopt;
}

/// Where a forward cut starts on an axis of this size.
std::int64_t first_index(const Cut& cut, std::int64_t size) {
  return std::clamp<std::int64_t>(cut.start < 0 ? cut.start + size : cut.start, 0, size);
}

bool is_forward(const Cut& cut) { return cut.step > 0 && cut.step < 1 << 30; }

Outcome merge_slices(const Node& outer, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto inner = outer.input(0).producer_if("Slice");
  if (!inner) return no_match;
  auto cuts = cuts_of(*inner, facts);
  const auto later = cuts_of(outer, facts);
  if (!cuts || !later) return decline("the bounds or axes are not known");
  for (const auto& [axis, second] : *later) {
    const auto [at, is_new] = cuts->emplace(axis, second);
    if (is_new) continue;
    Cut& first = at->second;
    const auto size = size_along(facts, inner->input(0), axis);
    const auto middle = size_along(facts, inner->output(), axis);
    const auto count = size_along(facts, outer.output(), axis);
    if (!size || size > 1 << 30 || !middle || !(count > 0) || !is_forward(first) ||
        !is_forward(second)) {
      return decline("both cut one axis, whose size or direction is not fixed");
    }
    const std::int64_t start =
        first_index(first, *size) + first_index(second, *middle) * first.step;
    const std::int64_t step = *count == 1 ? 1 : first.step * second.step;
    first = {start, start + (*count - 1) * step + 1, step};
  }
  return patch.replace(outer, write_slice(patch, inner->input(0), *cuts));
}

/// The one axis that a Squeeze or Unsqueeze names, in a tensor of the larger rank.
std::optional<std::int64_t> lone_axis(const Node& node, const Inference& facts) {
  const auto axes = facts.ints(node, "axes");
  if (!axes || axes->size() != 1) return std::nullopt;
  return known_axis(axes->front(),
                    facts.type(node.is("Squeeze") ? node.input(0) : node.output()).rank());
}

// Squeeze(x[i:i+1]) = Gather(x, i).
Outcome index_instead_of_slice(const Node& squeeze, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto slice = exclusive_producer(squeeze.input(0), "Slice");
  const auto cuts = slice ? cuts_of(*slice, facts) : std::nullopt;
  const auto axis = cuts ? lone_axis(squeeze, facts) : std::nullopt;
  if (!axis || cuts->size() != 1 || !cuts->contains(*axis)) return no_match;
  const Cut& cut = cuts->at(*axis);
  const auto size = size_along(facts, slice->input(0), *axis);
  // The Squeeze needs one element, so a start that clamping could not have moved is an index.
  const bool is_index = cut.start >= 0 || (cut.start == -1 && patch.opset() >= 11);
  if (!is_forward(cut) || (!size && !is_index)) return decline("the position is not fixed");
  const Tensor index = Tensor::of({}, Ints{size ? first_index(cut, *size) : cut.start});
  return patch.replace(
      squeeze, patch.op("Gather", {slice->input(0), patch.constant(index)}, {{"axis", *axis}}));
}

// Unsqueeze(Gather(x, i)) = Gather(x, [i]), and the other way round for Squeeze.
Outcome reshape_index(const Node& node, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto gather = exclusive_producer(node.input(0), "Gather");
  const auto index = gather ? facts.constant(gather->input(1)) : std::nullopt;
  const bool adds_axis = node.is("Unsqueeze");
  if (!index || index->dims() != (adds_axis ? Ints() : Ints{1})) return no_match;
  const auto axis = lone_axis(node, facts);
  if (!axis ||
      axis != known_axis(gather->int_attribute("axis", 0), facts.type(gather->input(0)).rank())) {
    return no_match;
  }
  const Value reshaped = patch.constant(index->reshaped(adds_axis ? Ints{1} : Ints()));
  return patch.replace(node,
                       patch.op("Gather", {gather->input(0), reshaped}, gather->attributes()));
}

// Slices that tile one axis of a value between them are one Split.
Outcome slices_to_split(const Node& last, Patch& patch) {
  constexpr std::size_t most_readers = 64;
  const Inference& facts = patch.facts();
  const Value source = last.input(0);
  if (source.use_count() < 2 || source.use_count() > most_readers) return no_match;
  const auto own = cuts_of(last, facts);
  if (!own || own->size() != 1) return no_match;
  const std::int64_t axis = own->begin()->first;
  const auto size = size_along(facts, source, axis);
  if (!size) return no_match;

  std::map<std::int64_t, Node> by_start;
  Node earliest = last;
  for (const Use& use : source.uses()) {
    const Node& other = use.node;
    if (!other.is("Slice") || use.index != 0 || &other.graph() != &last.graph() ||
        last.precedes(other))
      continue;
    const auto cuts = cuts_of(other, facts);
    if (!cuts || cuts->size() != 1 || !cuts->contains(axis) || cuts->at(axis).step != 1) continue;
    if (!by_start.emplace(first_index(cuts->at(axis), *size), other).second) return no_match;
    if (other.precedes(earliest)) earliest = other;
  }
  Ints lengths;
  std::int64_t covered = 0;
  for (const auto& [start, slice] : by_start) {
    const auto length = size_along(facts, slice.output(), axis);
    if (start != covered || !(length > 0)) return no_match;
    covered += lengths.emplace_back(*length);
  }
  if (covered != size || lengths.size() < 2) return no_match;
  // Checking it would load ONNX's definitions, which a patch's own nodes are spared.
  const Node split =
      Builder::before(earliest).node({.op_type = "Split",
                                      .inputs = {source},
                                      .attributes = {{"axis", axis}, {"split", lengths}},
                                      .output_count = lengths.size(),
                                      .unchecked = true});
  std::size_t part = 0;
  for (const auto& [start, slice] : by_start) patch.replace(slice, split.output(part++));
  return edited;
}

}  // namespace

void add_slicing(Rules& rules) {
  rules.insert(rules.end(), {{"merge-slices", {"Slice"}, merge_slices},
                             {"slices-to-split", {"Slice"}, slices_to_split},
                             {"slice-to-index", {"Squeeze"}, index_instead_of_slice},
                             {"reshape-index", {"Squeeze", "Unsqueeze"}, reshape_index}});
}

}  // namespace onnx_surgeon::rules
