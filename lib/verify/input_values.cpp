#include "verify/input_values.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "onnx_surgeon/traits.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon {
namespace {

constexpr double most_sampled_elements = 1U << 28U;

bool is_named(const Value& input, std::initializer_list<std::string_view> words) {
  const std::string name = ascii::lower(input.name());
  return std::ranges::any_of(
      words, [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

bool grows_into_an_output(const Use& use) {
  return use.node.is("Concat") && use.index == 0 && use.node.input_count() == 2 &&
         use.node.output().is_output() && use.node.input(1).producer();
}

// The table of which this use picks rows, or null.
Value table_behind(const Use& use) {
  const Node& node = use.node;
  if (node.op_type() == "EmbedLayerNormalization") {
    return use.index == 0 ? node.input(2) : use.index == 1 ? node.input(4) : Value();
  }
  if (use.index != 1 || node.has_attribute_references()) return {};
  const bool picks_rows =
      (node.is("Gather") && node.int_attribute("axis", 0) == 0) ||
      (node.op_type() == "GatherBlockQuantized" && node.int_attribute("gather_axis", 0) == 0);
  return picks_rows ? look_through(node.input(0), {"Identity", "Cast", "DequantizeLinear"})
                    : Value();
}

// The uses of these very numbers, whatever their type and shape have become.
std::vector<Use> uses_of_elements(const Value& input) {
  std::vector<Use> uses = input.uses();
  for (std::size_t next = 0; next < uses.size(); ++next) {
    const Use use = uses[next];
    if (use.index != 0 || !relabels(use.node) || !use.node.output()) continue;
    std::ranges::copy(use.node.output().uses(), std::back_inserter(uses));
  }
  return uses;
}

// How many rows an index may choose among, where its readers say so.
std::optional<std::int64_t> rows_indexed(const std::vector<Use>& uses) {
  std::optional<std::int64_t> rows;
  for (const Use& use : uses) {
    const Value table = table_behind(use);
    const auto weight = table && !table.constant() ? table.initializer()
                        : table                    ? table.constant()
                                                   : std::nullopt;
    if (!weight || weight->rank() == 0) continue;
    rows = std::clamp<std::int64_t>(weight->dims()[0], 1, rows.value_or(INT64_MAX));
  }
  return rows;
}

// The least and the greatest integer to feed. Bytes are pixels or quantised data, and tokens range
// over their table. Anything else may be a mask, an index or a count, where 0 and 1 are safe.
std::pair<std::int64_t, std::int64_t> integer_range(const Value& input, std::size_t count) {
  if (input.dtype() == DataType::boolean) return {0, 1};
  const auto divides = [](const Use& use) { return use.index == 1 && use.node.is({"Div", "Mod"}); };
  if (std::ranges::any_of(input.uses(), divides)) return {1, 4};
  if (const auto rows = rows_indexed(uses_of_elements(input))) return {0, *rows - 1};
  if (input.dtype() == DataType::uint8) return {0, 255};
  if (input.dtype() == DataType::int8) return {-128, 127};
  return {count == 1 ? 1 : 0, 1};
}

// The engine's numbers are the same everywhere; those of the standard distributions are not.
void fill_at_random(std::vector<double>& values, const Value& input, FloatRange floats,
                    std::mt19937_64& random) {
  const bool real = is_floating(input.dtype());
  const auto [least, greatest] = integer_range(input, values.size());
  for (double& value : values) {
    const double unit = std::ldexp(static_cast<double>(random() >> 40U), -24);
    value = real ? floats.second - unit * (floats.second - floats.first)
                 : static_cast<double>(least) +
                       std::floor(unit * static_cast<double>(greatest - least + 1));
  }
  // A vocabulary begins with its special tokens, which cause the largest activations.
  constexpr std::ptrdiff_t special = 16;
  if (!real && greatest > 255 && std::ssize(values) > special) {
    std::iota(values.begin(), values.begin() + special, 0);
  }
}

// The last row and every second one before it end in one step of padding. More, or at the start,
// could leave a step with nothing to attend to.
void fill_mask(std::vector<double>& values, std::size_t width, Graph& graph) {
  std::ranges::fill(values, 1);
  // What this operator gives for padding is undefined.
  const auto cannot_pad = [](const Node& node) { return node.op_type() == "GroupQueryAttention"; };
  if (width < 3 || std::ranges::any_of(nodes_under(graph), cannot_pad)) return;
  for (std::size_t back = 0; back < values.size(); back += 2 * width) {
    values[values.size() - 1 - back] = 0;
  }
}

void fill_positions(std::vector<double>& values, const Value& input, std::size_t width,
                    std::int64_t past) {
  const std::int64_t rows = rows_indexed(uses_of_elements(input)).value_or(INT64_MAX);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<double>((past + static_cast<std::int64_t>(i % width)) % rows);
  }
}

}  // namespace

bool is_from_encoder(const Value& input) { return is_named(input, {"encoder", "cross"}); }

InputKind kind_of_input(const Value& input) {
  const std::size_t rank = input.type().rank().value_or(0);
  const bool real = is_floating(input.dtype());
  const bool whole = is_integer(input.dtype());
  if (input.dtype() == DataType::string) return InputKind::plain;
  if (is_named(input, {"use_cache"})) return InputKind::cache_switch;
  // A float mask of higher rank is added to the scores, or is a picture.
  if (is_named(input, {"mask"})) {
    return rank == 2 || (rank > 2 && !real) ? InputKind::mask : InputKind::plain;
  }
  if (whole && is_named(input, {"position", "pos_ids", "input_pos"})) return InputKind::positions;
  if (whole && rank == 1 && is_named(input, {"length", "_len"}) &&
      !is_named(input, {"max", "min", "past", "total"})) {
    return InputKind::lengths;
  }
  if (real && rank <= 2 && is_named(input, {"scale", "speed", "temperature"})) {
    return InputKind::factor;
  }
  const bool is_cache =
      is_named(input, {"past", "cache"}) || std::ranges::any_of(input.uses(), grows_into_an_output);
  return real && rank >= 3 && is_cache ? InputKind::cache : InputKind::plain;
}

Tensor make_up_values(const Value& input, const Ints& sizes, const SequenceSteps& steps,
                      FloatRange floats, std::mt19937_64& random) {
  double count = 1;
  for (const std::int64_t size : sizes) count *= static_cast<double>(size);
  if (count > most_sampled_elements) {
    throw Error(ErrorCode::limit_exceeded, "input " + quote(input.name()) + " of shape " +
                                               to_string(sizes) + " is too large to make up")
        .hint("give its contents, or a smaller shape");
  }
  if (input.dtype() == DataType::string) {
    std::vector<std::string> words(static_cast<std::size_t>(count));
    for (std::string& word : words) word = std::to_string(random() % 100);
    return Tensor::of_strings(sizes, std::move(words));
  }
  std::vector<double> values(static_cast<std::size_t>(count));
  const auto width = static_cast<std::size_t>(sizes.empty() ? 1 : sizes.back());
  switch (kind_of_input(input)) {
    case InputKind::mask:
      fill_mask(values, width, input.graph());
      break;
    case InputKind::positions:
      fill_positions(values, input, width, steps.past);
      break;
    case InputKind::lengths:
      std::ranges::fill(values, static_cast<double>(steps.fresh));
      break;
    case InputKind::cache_switch:
      std::ranges::fill(values, steps.past > 0 ? 1 : 0);
      break;
    case InputKind::factor:
      fill_at_random(values, input, {0.5, 1}, random);
      break;
    case InputKind::plain:
    case InputKind::cache:
      fill_at_random(values, input, floats, random);
  }
  return Tensor::of_doubles(input.dtype(), sizes, values);
}

}  // namespace onnx_surgeon
