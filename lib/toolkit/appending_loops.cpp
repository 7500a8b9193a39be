// A Loop that appends one tensor a turn to an empty sequence gives the same tensors as a scan
// output, provided that they all have one shape.

#include <algorithm>
#include <numeric>

#include "onnx_surgeon/formula.h"
#include "onnx_surgeon/shapes.h"
#include "onnx_surgeon/unwrap.h"

namespace onnx_surgeon {
namespace {

/// The trip count and the condition, among the inputs of a Loop and of its body.
constexpr std::size_t loop_controls = 2;

/// The SequenceInsert, if all that the body does with this state is to append to it once.
std::optional<Node> sole_append(const Graph& body, std::size_t state) {
  const auto append = body.inputs()[loop_controls + state].sole_reader();
  const bool is_plain = append && append->is("SequenceInsert") && !append->input(2) &&
                        append->output() == body.outputs()[1 + state] &&
                        append->output().use_count() == 1;
  return is_plain ? append : std::nullopt;
}

bool is_same_every_turn(const Dim& size, const Node& loop, const Inference& facts) {
  const auto has_it = [&](Value outer) {
    return facts.shape(outer) && std::ranges::count(*facts.shape(outer), size) > 0;
  };
  return size.size() || std::ranges::any_of(loop.inputs(), has_it) ||
         std::ranges::any_of(loop.captures(), has_it);
}

/// Whether the sequence's readers can all read a scan output, and its tensors have one shape.
bool can_be_scanned(Value sequence, Value element, const Node& loop, const Inference& facts) {
  if (!sequence || sequence.is_output()) return false;
  const auto& shape = facts.shape(element);
  const auto is_steady = [&](const Dim& size) { return is_same_every_turn(size, loop, facts); };
  const bool has_one_shape = shape && std::ranges::all_of(*shape, is_steady);
  return std::ranges::all_of(sequence.uses(), [&](const Use& use) {
    if (use.node.is({"SequenceAt", "SequenceLength"})) return has_one_shape;
    if (!use.node.is("ConcatFromSequence")) return false;
    // Concatenating itself needs equal sizes, except along an axis that is there already.
    const std::int64_t axis = use.node.int_attribute("axis", 0);
    if (use.node.int_attribute("new_axis", 0) != 0)
      return axis == 0 || (shape && normalize_axis(axis, shape->size() + 1));
    const auto joined = shape ? normalize_axis(axis, shape->size()) : std::nullopt;
    return joined && is_steady((*shape)[*joined]);
  });
}

Value read_from_scan(const Node& reader, Value scan, std::size_t element_rank,
                     const Inference& facts) {
  Builder build = Builder::before(reader);
  Formula f(build);
  if (reader.is("SequenceLength")) return f.op("Gather", {f.op("Shape", {scan}), f.integer(0)});
  if (reader.is("SequenceAt")) {
    const Value position = reader.input(1);
    return f.op("Gather",
                {scan, facts.type(position).rank() == 0U ? position : f.reshape(position, {})});
  }
  const bool stacks = reader.int_attribute("new_axis", 0) != 0;
  const auto rank = static_cast<std::int64_t>(element_rank);
  std::int64_t axis = reader.int_attribute("axis", 0);
  if (axis < 0) axis += rank + (stacks ? 1 : 0);
  if (axis > 0) {
    Ints perm(element_rank + 1);
    std::iota(perm.begin(), perm.end(), 0);
    std::rotate(perm.begin(), perm.begin() + 1, perm.begin() + axis + 1);
    scan = f.transpose(scan, perm);
  }
  if (stacks) return scan;
  const Value shape = f.op("Shape", {scan});
  const auto size_at = [&](std::int64_t index) {
    const auto& known = facts.shape(scan);
    const auto size = known ? known->at(static_cast<std::size_t>(index)).size() : std::nullopt;
    return size ? f.integers({*size}) : f.gather(shape, 0, {index});
  };
  std::vector<Value> sizes;
  for (std::int64_t index = 0; index <= rank; ++index) {
    if (index == axis + 1) {
      sizes.back() = f.mul(sizes.back(), size_at(index));
    } else {
      sizes.push_back(size_at(index));
    }
  }
  constexpr int first_opset_with_allowzero = 14;
  Attributes attributes;
  if (build.opset() >= first_opset_with_allowzero) attributes.emplace_back("allowzero", 1);
  return f.op("Reshape", {scan, f.concat(sizes, 0)}, attributes);
}

/// A copy of the loop in which these states, in rising order, have become its last outputs.
Node with_scan_outputs(const Node& loop, const std::vector<std::size_t>& states) {
  ValueMap values;
  const Node copy = Builder::before(loop).copy(loop, values);
  Graph& body = copy.subgraph("body");
  const std::vector<Value> parameters = body.inputs();
  std::vector<Value> inputs = copy.inputs();
  std::vector<Value> results = body.outputs();
  std::vector<Node> appends;
  for (const std::size_t state : states) {
    appends.push_back(*sole_append(body, state));
    // The tensor may be another result already, or come from outside.
    results.push_back(Builder::at_end(body).op("Identity", {appends.back().input(1)}));
  }
  for (auto state = states.rbegin(); state != states.rend(); ++state) {
    results.erase(results.begin() + static_cast<std::ptrdiff_t>(1 + *state));
    inputs.erase(inputs.begin() + static_cast<std::ptrdiff_t>(loop_controls + *state));
  }
  body.set_outputs(results);
  for (const Node& append : appends) append.erase();
  for (const std::size_t state : states) body.remove_input(parameters[loop_controls + state]);
  copy.set_inputs(inputs);
  for (const Value output : copy.outputs()) output.set_type({});
  return copy;
}

std::optional<Node> loop_beside(const Node& node) {
  if (node.is("Loop")) return node;
  if (node.is("SequenceEmpty") && node.output()) {
    for (const Use& use : node.output().uses()) {
      if (use.node.is("Loop")) return use.node;
    }
  }
  const bool reads = node.is({"ConcatFromSequence", "SequenceAt", "SequenceLength"});
  return reads ? node.input(0).producer_if("Loop") : std::nullopt;
}

}  // namespace

Outcome scan_appended_tensors(const Node& node, Patch& patch) {
  const auto loop = loop_beside(node);
  const Inference& facts = patch.facts();
  if (!loop || loop->input_count() <= loop_controls) return no_match;
  const Graph& body = loop->subgraph("body");
  const std::size_t carried = loop->input_count() - loop_controls;
  const std::vector<Value> old_outputs = loop->outputs();
  if (body.inputs().size() != loop->input_count() || old_outputs.size() < carried ||
      body.outputs().size() != old_outputs.size() + 1 ||
      std::ranges::count(old_outputs, Value()) > 0) {
    return no_match;
  }

  Outcome outcome = no_match;
  std::vector<std::size_t> states;
  std::vector<std::size_t> ranks;
  for (std::size_t state = 0; state < carried; ++state) {
    if (!loop->input(loop_controls + state).producer_if("SequenceEmpty")) continue;
    const auto append = sole_append(body, state);
    if (!append) {
      outcome = decline("the loop does more with the sequence than append one tensor a turn");
    } else if (!can_be_scanned(old_outputs[state], append->input(1), *loop, facts)) {
      outcome = decline("the loop's tensors may differ in shape, or are needed as a sequence");
    } else {
      states.push_back(state);
      ranks.push_back(facts.type(append->input(1)).rank().value_or(0));
    }
  }
  if (states.empty()) return outcome;

  const Node scanning = with_scan_outputs(*loop, states);
  std::size_t kept = 0;
  std::size_t scanned = 0;
  std::vector<Value> results(old_outputs.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (scanned == states.size() || states[scanned] != index) {
      results[index] = scanning.output(kept++);
      continue;
    }
    const Value scan = scanning.output(results.size() - states.size() + scanned);
    for (const Use& use : old_outputs[index].uses())
      patch.replace(use.node, read_from_scan(use.node, scan, ranks[scanned], facts));
    // The sequence needs a stand-in too, though nothing will be left to read it.
    results[index] = loop->input(loop_controls + index);
    ++scanned;
  }
  return patch.replace(*loop, results);
}

}  // namespace onnx_surgeon
