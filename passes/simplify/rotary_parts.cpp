// How exporters cut a last axis in two, and join it again.

#include "rotary.h"
#include "slicing.h"

namespace onnx_surgeon::rules {
namespace {

/// Some columns of `source`. Other rules merge Slices and turn them into Splits, so a part is known
/// by where it lies and not by the node that cuts it.
struct Columns {
  Value source;
  std::int64_t start = 0;
  std::int64_t step = 1;
  std::int64_t count = 0;
  /// What is cut from the other axes.
  Cuts others{};

  bool operator==(const Columns&) const = default;
};

std::int64_t last_axis(const Inference& facts, const Value& value) {
  return static_cast<std::int64_t>(facts.type(value).rank().value_or(0)) - 1;
}

/// The same columns, in the input of the Slice or Split that gives their source.
std::optional<Columns> traced_back(Columns columns, const Inference& facts) {
  const auto node = columns.source.producer();
  if (!node || !node->is({"Slice", "Split"})) return std::nullopt;
  const Value part = std::exchange(columns.source, node->input(0));
  const std::int64_t width = last_size(facts, columns.source);
  if (width == 0) return std::nullopt;
  if (node->is("Split")) {
    if (!works_on_last_axis(*node, facts)) return std::nullopt;
    for (std::size_t i = 0; node->output(i) != part; ++i) {
      if (last_size(facts, node->output(i)) == 0) return std::nullopt;
      columns.start += last_size(facts, node->output(i));
    }
    return columns;
  }
  auto cuts = cuts_of(*node, facts);
  if (!cuts) return std::nullopt;
  if (const auto last = cuts->extract(last_axis(facts, part))) {
    const Cut& cut = last.mapped();
    if (cut.step != 1 && cut.step != 2) return std::nullopt;
    columns.start =
        slice_bounds(width, cut.start, cut.end, cut.step).first + columns.start * cut.step;
    columns.step *= cut.step;
  }
  if (cuts->empty()) return columns;
  if (!columns.others.empty()) return std::nullopt;
  columns.others = *cuts;
  return columns;
}

Columns columns_of(const Value& value, const Inference& facts) {
  constexpr int deepest = 6;
  Columns columns{.source = value, .count = last_size(facts, value)};
  for (int depth = 0; depth < deepest; ++depth) {
    auto earlier = traced_back(columns, facts);
    if (!earlier) break;
    columns = std::move(*earlier);
  }
  return columns;
}

std::optional<Columns> united_columns(const Parts& parts, const Inference& facts) {
  Columns first = columns_of(parts.first, facts);
  const Columns second = columns_of(parts.second, facts);
  const std::int64_t step = parts.interleaved ? 2 : 1;
  const bool are_neighbours = parts.interleaved
                                  ? second.start == first.start + 1 && second.count == first.count
                                  : second.start == first.start + first.count;
  if (!are_neighbours || first.count == 0 || second.count == 0 || first.source != second.source ||
      first.others != second.others || first.step != step || second.step != step) {
    return std::nullopt;
  }
  first.step = 1;
  first.count += second.count;
  return first;
}

/// If `value` is pairs[..., index] for a tensor whose last size is 2, that tensor; else null.
Value unbound_from(const Value& value, std::int64_t index, const Inference& facts) {
  if (const auto gather = value.producer_if("Gather")) {
    const bool fits = works_on_last_axis(*gather, facts) &&
                      last_size(facts, gather->input(0)) == 2 &&
                      facts.type(gather->input(1)).rank() == 0U &&
                      scalar_of(facts, gather->input(1)) == static_cast<double>(index);
    return fits ? gather->input(0) : Value();
  }
  const auto squeeze = value.producer_if("Squeeze");
  if (!squeeze || !facts.shape(value)) return {};
  Shape unsqueezed = *facts.shape(value);
  unsqueezed.emplace_back(1);
  const Columns columns = columns_of(squeeze->input(0), facts);
  const bool fits = facts.shape(squeeze->input(0)) == unsqueezed && columns.start == index &&
                    columns.others.empty() && last_size(facts, columns.source) == 2;
  return fits ? columns.source : Value();
}

}  // namespace

std::int64_t last_size(const Inference& facts, const Value& value) {
  const auto& shape = facts.shape(value);
  const std::int64_t size = shape && !shape->empty() ? shape->back().size().value_or(0) : 0;
  return size < 1 << 30 ? size : 0;
}

bool works_on_last_axis(const Node& node, const Inference& facts) {
  const std::int64_t axis = node.int_attribute("axis", 0);
  return axis == -1 || axis == last_axis(facts, node.input(0));
}

std::optional<Parts> joined_parts(const Value& value, const Inference& facts) {
  const auto reshape = value.producer_if("Reshape");
  const auto concat = (reshape ? reshape->input(0) : value).producer_if("Concat");
  if (!concat || concat->input_count() != 2 || !works_on_last_axis(*concat, facts))
    return std::nullopt;
  if (!reshape) return Parts{concat->input(0), concat->input(1)};

  const auto first = concat->input(0).producer_if("Unsqueeze");
  const auto second = concat->input(1).producer_if("Unsqueeze");
  const std::int64_t width = last_size(facts, value);
  if (!first || !second || width == 0 || width % 2 != 0) return std::nullopt;
  Shape half = *facts.shape(value);
  half.back() = width / 2;
  Shape stacked = half;
  stacked.emplace_back(2);
  if (facts.shape(concat->output()) != stacked || facts.shape(first->input(0)) != half ||
      facts.shape(second->input(0)) != half) {
    return std::nullopt;
  }
  return Parts{first->input(0), second->input(0), true};
}

bool are_parts_of(const Value& whole, const Parts& parts, const Inference& facts) {
  return united_columns(parts, facts) == columns_of(whole, facts);
}

Value whole_of(const Parts& parts, Patch& patch) {
  const Inference& facts = patch.facts();
  if (auto columns = united_columns(parts, facts)) {
    const auto cut = parts.first.producer();
    if (cut && columns_of(cut->input(0), facts) == columns) return cut->input(0);
    columns->others[last_axis(facts, columns->source)] = {columns->start,
                                                          columns->start + columns->count, 1};
    return write_slice(patch, columns->source, columns->others);
  }
  // Meta's Llama reshapes to [..., n / 2, 2], and takes that last axis apart.
  const Value pairs = parts.interleaved ? unbound_from(parts.first, 0, facts) : Value();
  const std::int64_t count = last_size(facts, parts.first);
  if (!pairs || count == 0 || pairs != unbound_from(parts.second, 1, facts)) return {};
  Ints target(static_cast<std::size_t>(last_axis(facts, parts.first)), 0);
  target.push_back(2 * count);
  return patch.op("Reshape", {pairs}, {{"shape", target}});
}

Value uncut(const Value& value, const Inference& facts) {
  const Columns columns = columns_of(value, facts);
  return columns.others.empty() ? columns.source : value;
}

}  // namespace onnx_surgeon::rules
