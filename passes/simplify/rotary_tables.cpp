// Follows a table of cosines or sines back to where its columns were doubled, and builds it again
// from there without doubling them.

#include <algorithm>

#include "rotary.h"
#include "slicing.h"

namespace onnx_surgeon::rules {
namespace {

std::optional<Tensor> half_of_constant(const Tensor& table, bool interleaved) {
  if (!table.is_plain()) return std::nullopt;
  Ints dims = table.dims();
  dims.back() /= 2;
  const std::size_t element = bit_width(table.dtype()) / 8;
  const std::size_t run = element * (interleaved ? 1 : static_cast<std::size_t>(dims.back()));
  const auto bytes = table.bytes();
  std::vector<std::byte> half;
  for (std::size_t at = 0; at < bytes.size(); at += 2 * run) {
    const auto first = bytes.subspan(at, run);
    if (!std::ranges::equal(first, bytes.subspan(at + run, run))) return std::nullopt;
    half.insert(half.end(), first.begin(), first.end());
  }
  return Tensor(table.dtype(), std::move(dims), std::move(half));
}

/// What `node` doubles the columns of, by Concat, repeat or repeat_interleave; or null.
Value doubled_by(const Node& node, bool interleaved, Patch& patch) {
  const Inference& facts = patch.facts();
  if (const auto parts = joined_parts(node.output(), facts))
    return parts->interleaved == interleaved && parts->first == parts->second ? parts->first
                                                                              : Value();
  Shape shape = *facts.shape(node.output());
  shape.back() = last_size(facts, node.output()) / 2;
  if (!interleaved)
    return node.is("Tile") && facts.shape(node.input(0)) == shape ? node.input(0) : Value();

  const auto repeat = node.is("Reshape") ? node.input(0).producer() : std::nullopt;
  if (!repeat || !repeat->is({"Tile", "Expand"})) return {};
  shape.emplace_back(2);
  if (facts.shape(repeat->output()) != shape) return {};
  shape.back() = 1;
  if (facts.shape(repeat->input(0)) != shape) return {};
  return patch.op("Squeeze", {repeat->input(0)}, {{"axes", Ints{-1}}});
}

/// Whether each column of the result comes from that column of the first input, at any width.
bool keeps_columns(const Node& node, const Inference& facts) {
  if (node.is({"Squeeze", "Unsqueeze"})) return true;
  if (node.is("Gather")) return !works_on_last_axis(node, facts);
  if (node.is("Slice")) {
    const auto steps = facts.ints(node, "steps");
    return steps && std::ranges::all_of(*steps, [](std::int64_t step) { return step == 1; }) &&
           facts.ints(node, "axes");
  }
  if (node.is("Transpose")) {
    const auto perm = permutation_of(node, facts);
    return perm && perm->back() + 1 == std::ssize(*perm);
  }
  return has_trait(node, Trait::elementwise | Trait::casts);
}

}  // namespace

Value TableHalver::halve(const Value& table, bool interleaved, Patch& patch) {
  steps_left_ = 24;
  return half_of(table, interleaved, patch);
}

Value TableHalver::half_of(const Value& table, bool interleaved, Patch& patch) {
  const std::int64_t width = last_size(patch.facts(), table);
  if (width == 0 || width % 2 != 0 || --steps_left_ < 0) return {};
  if (const auto tensor = patch.facts().constant(table)) {
    const auto [entry, is_new] = constants_.try_emplace({table.id(), interleaved});
    if (is_new) entry->second = half_of_constant(*tensor, interleaved);
    return entry->second ? patch.constant(*entry->second, table.name() + "_half") : Value();
  }
  const auto node = table.producer();
  if (!node || !node->is_standard() || node->output_count() != 1 || !is_deterministic(*node))
    return {};
  if (const Value single = doubled_by(*node, interleaved, patch)) return single;
  return half_of_result(*node, interleaved, patch);
}

Value TableHalver::half_of_result(const Node& node, bool interleaved, Patch& patch) {
  const Inference& facts = patch.facts();
  const std::int64_t width = last_size(facts, node.output());
  auto inputs = node.inputs();
  const auto halves = [&](Value& input) {
    input = last_size(facts, input) == width ? half_of(input, interleaved, patch) : Value();
    return static_cast<bool>(input);
  };
  if (has_trait(node, Trait::broadcasts)) {
    for (Value& input : inputs) {
      const bool is_one_column = facts.type(input).rank() == 0U || last_size(facts, input) == 1;
      if (!is_one_column && !halves(input)) return {};
    }
  } else if (node.is("Gather") && works_on_last_axis(node, facts)) {
    if (!halves(inputs[1])) return {};
  } else if (node.is({"Reshape", "Expand"})) {
    // Their targets name the full width, so the columns are dropped afterwards.
    if (!halves(inputs[0])) return {};
    const Cut cut = interleaved ? Cut{0, width, 2} : Cut{0, width / 2, 1};
    return write_slice(patch, node.output(), {{-1, cut}});
  } else if (!keeps_columns(node, facts) || !halves(inputs[0])) {
    return {};
  }
  return patch.op(node.op_type(), inputs, node.attributes());
}

}  // namespace onnx_surgeon::rules
