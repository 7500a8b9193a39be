// Sequences whose elements are known, or are the parts of one tensor.

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "onnx_surgeon/formula.h"
#include "onnx_surgeon/shapes.h"
#include "onnx_surgeon/unwrap.h"

namespace onnx_surgeon {
namespace {

using Elements = std::vector<Value>;

/// Each element costs a value, and in a SequenceMap a copy of the body.
constexpr std::int64_t most_sequence_elements = 1 << 16;
/// A sequence that is read at every step of a long chain would cost the square of its length. So
/// many edits are followed for one of several readers, and so many elements joined on the way.
constexpr std::size_t most_per_step = 1024;

std::optional<std::int64_t> single_integer(const Inference& facts, Value value) {
  const auto tensor = value ? facts.constant(value) : std::nullopt;
  if (!tensor || tensor->size() != 1 || !is_integer(tensor->dtype())) return std::nullopt;
  return tensor->to_ints().front();
}

bool edits_sequence(const Node& node) {
  return node.is({"SequenceInsert", "SequenceErase", "Identity"});
}

/// An integer input as an int64 list.
Value as_int64_list(Formula& f, const Inference& facts, Value value) {
  if (const auto known = facts.constant(value)) return f.integers(known->to_ints());
  if (facts.dtype(value) != DataType::int64) value = f.cast(value, DataType::int64);
  return facts.type(value).rank() == 1U ? value : f.reshape(value, {-1});
}

/// How a SplitToSequence cuts its tensor.
class Parts {
 public:
  static std::optional<Parts> of(const Node& split, const Inference& facts) {
    Parts parts(split, facts);
    const auto rank = facts.type(parts.whole_).rank();
    const std::int64_t axis = split.int_attribute("axis", 0);
    if (rank ? !normalize_axis(axis, *rank) : axis < 0) return std::nullopt;
    parts.axis_ = axis < 0 ? axis + static_cast<std::int64_t>(*rank) : axis;
    const auto sizes_rank = parts.sizes_ ? facts.type(parts.sizes_).rank() : 0;
    if (!sizes_rank || sizes_rank > 1U) return std::nullopt;
    parts.is_listed_ = sizes_rank == 1U;
    if (parts.is_listed_) return parts;
    parts.step_ = parts.sizes_ ? single_integer(facts, parts.sizes_) : 1;
    // ONNX ignores keepdims beside any sizes. ONNX Runtime heeds it beside a scalar, which
    // PyTorch's unbind relies on.
    parts.drops_axis_ = split.int_attribute("keepdims", 1) == 0;
    if (parts.step_.value_or(1) < 1 || (parts.drops_axis_ && parts.step_ != 1)) return std::nullopt;
    return parts;
  }

  /// A list of one.
  Value count(Formula& f) const {
    if (is_listed_) return f.sizes(*facts_, sizes_, {0});
    const Value length = f.sizes(*facts_, whole_, {axis_});
    if (step_ == 1) return length;
    const Value step = as_int64_list(f, *facts_, sizes_);
    return f.div(f.add(length, f.sub(step, f.integers({1}))), step);
  }

  Value at(Formula& f, Value position) const {
    const auto known = single_integer(*facts_, position);
    if (drops_axis_) {
      if (facts_->type(position).rank() != 0U) position = f.reshape(position, {});
      return f.op("Gather", {whole_, position}, {{"axis", axis_}});
    }
    Value index = as_int64_list(f, *facts_, position);
    const Value zero = f.integers({0});
    const Value sizes = sizes_ ? as_int64_list(f, *facts_, sizes_) : f.integers({1});
    Value start = zero;
    Value size = sizes;
    if (is_listed_) {
      if (known != 0) start = f.op("ReduceSum", {f.op("Slice", {sizes, zero, index})});
      size = f.op("Gather", {sizes, index});
    } else {
      if (!(known >= 0)) index = f.op("Mod", {index, count(f)});
      start = f.mul(index, sizes);
    }
    return f.op("Slice", {whole_, start, f.add(start, size), f.integers({axis_})});
  }

  /// Nullopt unless their number is known.
  std::optional<Elements> all(Formula& f) const {
    const auto count = single_integer(*facts_, this->count(f));
    if (!count || *count > most_sequence_elements) return std::nullopt;
    Elements elements;
    for (std::int64_t i = 0; i < *count; ++i) elements.push_back(at(f, f.integer(i)));
    return elements;
  }

 private:
  Parts(const Node& split, const Inference& facts)
      : facts_(&facts), whole_(split.input(0)), sizes_(split.input(1)) {}

  const Inference* facts_;
  Value whole_;
  Value sizes_;
  std::int64_t axis_ = 0;
  bool is_listed_ = false;
  bool drops_axis_ = false;
  /// The size of every part but the last, if there is one and it is known.
  std::optional<std::int64_t> step_;
};

/// Applies a SequenceInsert or SequenceErase. False if its position is unknown or invalid.
bool apply_edit(const Node& edit, const Inference& facts, Elements& elements) {
  if (edit.is("Identity")) return true;
  const bool inserts = edit.is("SequenceInsert");
  const std::int64_t last = std::ssize(elements) - (inserts ? 0 : 1);
  const Value given = edit.input(inserts ? 2 : 1);
  auto position = given ? single_integer(facts, given) : last;
  if (position && *position < 0) *position += std::ssize(elements);
  if (!position || *position < 0 || *position > last) return false;
  if (inserts) {
    elements.insert(elements.begin() + *position, edit.input(1));
  } else {
    elements.erase(elements.begin() + *position);
  }
  return true;
}

class Unwrapper {
 public:
  explicit Unwrapper(Patch& patch) : facts_(patch.facts()) {}

  /// Valid until the next call, which goes on from there if it can.
  const std::optional<Elements>& elements_of(Value sequence, bool is_shared = false) {
    std::vector<Node> edits;
    std::size_t shared_edits = 0;
    Value first = sequence;
    for (; first && first != latest_; first = edits.back().input(0)) {
      const auto edit = first.producer();
      if (!edit || !edits_sequence(*edit)) break;
      is_shared = is_shared || first.use_count() > 1;
      if (is_shared && ++shared_edits > most_per_step) {
        is_too_long_ = true;
        latest_ = {};
        return elements_ = std::nullopt;
      }
      edits.push_back(*edit);
    }
    if (!first || first != latest_) {
      const auto source = first ? first.producer() : std::nullopt;
      elements_ = source ? first_elements(*source) : std::nullopt;
    }
    for (auto edit = edits.rbegin(); elements_ && edit != edits.rend(); ++edit) {
      if (!apply_edit(*edit, facts_, *elements_)) elements_.reset();
    }
    latest_ = sequence;
    return elements_;
  }

  Outcome refusal() const {
    return decline(is_too_long_
                       ? fmt::format("the sequence is read on the way, and has more than {} steps",
                                     most_per_step)
                       : "which tensors the sequence gives is known only at run time");
  }

  /// What stands for the result of a node that reads a sequence, or null.
  Value result_of(const Node& reader) {
    Builder build = Builder::before(reader);
    Formula f(build);
    const auto split = reader.input(0).producer_if("SplitToSequence");
    if (const auto parts = split ? Parts::of(*split, facts_) : std::nullopt) {
      if (reader.is("SequenceAt")) return parts->at(f, reader.input(1));
      if (reader.is("SequenceLength")) return f.reshape(parts->count(f), {});
    }
    const auto& elements = elements_of(reader.input(0));
    if (!elements) return {};
    if (reader.is("SequenceLength")) return f.integer(std::ssize(*elements));
    if (elements->empty()) return {};
    const bool joins = !reader.is("SequenceAt") || !single_integer(facts_, reader.input(1));
    if (joins && elements->size() > most_per_step && is_edited(reader.input(0))) {
      is_too_long_ = true;
      return {};
    }
    if (reader.is("SequenceAt")) return element_at(reader, *elements, f);
    const std::int64_t axis = reader.int_attribute("axis", 0);
    return reader.int_attribute("new_axis", 0) != 0 ? stacked(f, *elements, axis)
                                                    : f.concat(*elements, axis);
  }

 private:
  std::optional<Elements> first_elements(const Node& source) {
    if (source.is("SequenceEmpty")) return Elements();
    if (source.is("SequenceConstruct")) return source.inputs();
    if (!source.is("SplitToSequence")) return std::nullopt;
    const auto [entry, is_new] = parts_.try_emplace(source);
    if (const auto parts = is_new ? Parts::of(source, facts_) : std::nullopt) {
      Builder build = Builder::before(source);
      Formula f(build);
      entry->second = parts->all(f);
    }
    return entry->second;
  }

  static bool is_edited(Value sequence) {
    return std::ranges::any_of(sequence.uses(), edits_sequence, &Use::node);
  }

  static Value stacked(Formula& f, Elements elements, std::int64_t axis) {
    for (Value& element : elements) element = f.unsqueeze(element, {axis});
    return f.concat(elements, axis);
  }

  Value element_at(const Node& reader, const Elements& elements, Formula& f) const {
    Value position = reader.input(1);
    if (const auto known = single_integer(facts_, position)) {
      const auto index = normalize_axis(*known, elements.size());
      return index ? elements[*index] : Value();
    }
    const auto& shape = facts_.shape(elements.front());
    const auto differs = [&](Value element) { return facts_.shape(element) != shape; };
    if (!shape || std::ranges::any_of(elements, differs)) return {};
    // The reader is often in a loop, and the stack need not be.
    Builder outside = Builder::before(*reader.input(0).producer());
    Formula once(outside);
    if (facts_.type(position).rank() != 0U) position = f.reshape(position, {});
    return f.op("Gather", {stacked(once, elements, 0), position});
  }

  const Inference& facts_;
  std::unordered_map<Node, std::optional<Elements>> parts_;
  /// The sequence that was last asked for, and what it holds.
  Value latest_;
  std::optional<Elements> elements_;
  bool is_too_long_ = false;
};

bool reads_sequence(const Node& node) {
  return node.is({"SequenceAt", "SequenceLength", "ConcatFromSequence"});
}

/// The readers of a sequence, and of those that are made by editing it.
std::vector<Node> readers_of_sequence(Value first) {
  std::vector<Node> readers;
  for (std::vector<Value> pending{first}; !pending.empty();) {
    const Value sequence = pending.back();
    pending.pop_back();
    for (const Use& use : sequence.uses()) {
      if (use.index != 0 || !use.node.output()) continue;
      if (reads_sequence(use.node)) readers.push_back(use.node);
      if (edits_sequence(use.node)) pending.push_back(use.node.output());
    }
  }
  std::ranges::sort(readers, {}, &Node::id);
  return readers;
}

/// Copies of a SequenceMap's body; for each of its outputs, the elements.
std::optional<std::vector<Elements>> mapped_elements(const Node& map, Patch& patch) {
  const Graph& body = map.subgraph("body");
  const std::vector<Value> parameters = body.inputs();
  if (parameters.size() != map.input_count() || body.outputs().size() != map.output_count())
    return std::nullopt;
  Unwrapper unwrapper(patch);
  std::vector<Elements> arguments;
  for (const Value input : map.inputs()) {
    auto elements = !arguments.empty() && patch.facts().type(input).is_tensor()
                        ? Elements(arguments.front().size(), input)
                        : unwrapper.elements_of(input);
    if (!elements || elements->empty()) return std::nullopt;
    arguments.push_back(std::move(*elements));
    if (arguments.back().size() != arguments.front().size()) return std::nullopt;
  }
  std::vector<Elements> results(map.output_count());
  for (std::size_t step = 0; step < arguments.front().size(); ++step) {
    ValueMap values;
    for (std::size_t i = 0; i < parameters.size(); ++i) values[parameters[i]] = arguments[i][step];
    const Elements outputs = patch.splice(body, values);
    for (std::size_t i = 0; i < outputs.size(); ++i) results[i].push_back(outputs[i]);
  }
  return results;
}

}  // namespace

Outcome unwrap_sequence(const Node& node, Patch& patch) {
  const bool makes_sequence =
      node.is({"SequenceEmpty", "SequenceConstruct", "SplitToSequence"}) || edits_sequence(node);
  if (!node.output() || (!makes_sequence && !reads_sequence(node))) return no_match;
  Unwrapper unwrapper(patch);
  // Each edit of a chain may come here, and its readers are those of all later ones.
  if (edits_sequence(node) && !unwrapper.elements_of(node.output(), true))
    return unwrapper.refusal();
  Outcome outcome = no_match;
  for (const Node& reader :
       makes_sequence ? readers_of_sequence(node.output()) : std::vector{node}) {
    if (const Value result = unwrapper.result_of(reader)) {
      if (patch.replace(reader, result).applied) outcome = edited;
    } else if (!outcome.applied) {
      outcome = unwrapper.refusal();
    }
  }
  return outcome;
}

Outcome unroll_sequence_map(const Node& node, Patch& patch) {
  if (!node.is("SequenceMap") || node.input_count() == 0) return no_match;
  const auto elements = mapped_elements(node, patch);
  if (!elements) return decline("the elements of its sequences are known only at run time");
  std::vector<Value> results;
  for (const Elements& each : *elements) results.push_back(patch.op("SequenceConstruct", each));
  return patch.replace(node, results);
}

}  // namespace onnx_surgeon
