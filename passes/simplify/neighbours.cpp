// Nodes whose work the node beside them can do.

#include <algorithm>
#include <cmath>
#include <limits>

#include "rules.h"

namespace onnx_surgeon::rules {
namespace {

// A reduction can keep or drop its axes itself.
Outcome fuse_keepdims(const Node& reshape, Patch& patch) {
  const Value reduced = reshape.input(0);
  const auto reduction = reduced.use_count() == 1 ? reduced.producer() : std::nullopt;
  if (!reduction || !has_trait(*reduction, Trait::reduces) || !reduction->is_standard() ||
      &reduction->graph() != &reshape.graph()) {
    return no_match;
  }
  Attributes attributes = reduction->attributes();
  std::erase_if(attributes, [](const Attribute& each) { return each.name() == "keepdims"; });
  attributes.emplace_back("keepdims", reduction->int_attribute("keepdims", 1) == 1 ? 0 : 1);
  const Value other = patch.op(reduction->op_type(), reduction->inputs(), attributes);
  return same_shape(patch.facts(), other, reshape.output()) ? patch.replace(reshape, other)
                                                            : no_match;
}

/// x, held between two numbers.
struct Clamp {
  Value x{};
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

std::optional<Clamp> clamp_of(const Node& node, const Inference& facts) {
  Clamp clamp{node.input(0)};
  if (node.is("Relu")) {
    clamp.low = 0;
  } else if (node.is("Clip")) {
    for (const auto& [index, name, bound] :
         {std::tuple{1U, "min", &clamp.low}, std::tuple{2U, "max", &clamp.high}}) {
      if (node.attribute(name)) *bound = node.float_attribute(name, 0);
      if (node.input(index)) *bound = scalar_of(facts, node.input(index)).value_or(std::nan(""));
    }
  } else if (node.is({"Max", "Min"}) && node.input_count() == 2) {
    const std::size_t side = scalar_of(facts, node.input(1)) ? 1 : 0;
    clamp.x = node.input(1 - side);
    const auto bound = scalar_of(facts, node.input(side));
    if (!bound ||
        (facts.type(node.input(side)).rank() != 0U && !same_shape(facts, clamp.x, node.output()))) {
      return std::nullopt;
    }
    (node.is("Max") ? clamp.low : clamp.high) = *bound;
  } else {
    return std::nullopt;
  }
  return clamp.x && clamp.low <= clamp.high ? std::optional(clamp) : std::nullopt;
}

Outcome merge_clips(const Node& outer, Patch& patch) {
  const Inference& facts = patch.facts();
  const auto second = clamp_of(outer, facts);
  const auto inner = second && second->x.use_count() == 1 ? second->x.producer() : std::nullopt;
  const auto first = inner ? clamp_of(*inner, facts) : std::nullopt;
  const DataType dtype = facts.dtype(outer.output());
  if (!first || (dtype != DataType::float32 && dtype != DataType::float16)) return no_match;
  const double low = std::clamp(first->low, second->low, second->high);
  const double high = std::clamp(first->high, second->low, second->high);
  // Clip takes a missing bound for the largest finite number, which Max and Min do not.
  if (!std::isfinite(low) || !std::isfinite(high)) return decline("one side has no bound");
  if (patch.opset() < 11) {
    return patch.replace(outer, patch.op("Clip", {first->x}, {{"min", low}, {"max", high}}));
  }
  return patch.replace(
      outer, patch.op("Clip", {first->x, patch.scalar(low, dtype), patch.scalar(high, dtype)}));
}

// PyTorch writes count_include_pad as a Pad of zeros.
Outcome fuse_pad_into_pool(const Node& pool, Patch& patch) {
  const auto pad = pool.input(0).producer_if("Pad");
  if (!pad) return no_match;
  const Inference& facts = patch.facts();
  const auto extra = facts.ints(*pad, "pads");
  const Ints kernel = pool.ints_attribute("kernel_shape").value_or(Ints());
  const std::size_t rank = kernel.size() + 2;
  Ints pads = pool.ints_attribute("pads").value_or(Ints(2 * kernel.size()));
  if (!adds_zeros(*pad, facts) || !extra || extra->size() != 2 * rank || pad->input(3) ||
      pads.size() != 2 * kernel.size()) {
    return decline("the Pad before it does not add known amounts of zeros");
  }
  const bool skips_own_pads = pool.int_attribute("count_include_pad", 0) == 0 &&
                              std::ranges::any_of(pads, [](auto amount) { return amount != 0; });
  if (skips_own_pads || pool.int_attribute("ceil_mode", 0) != 0 ||
      pool.string_attribute("auto_pad", "NOTSET") != "NOTSET") {
    return decline("it treats its own edges in another way");
  }
  for (std::size_t i = 0; i < extra->size(); ++i) {
    const std::int64_t amount = (*extra)[i];
    const std::size_t axis = i % rank;
    if (amount == 0) continue;
    // ONNX Runtime refuses padding as wide as the window.
    const std::size_t at = i / rank * kernel.size() + axis - 2;
    if (axis < 2 || amount < 0 || amount > 1 << 20 || pads[at] < 0 || pads[at] > 1 << 20 ||
        pads[at] + amount >= kernel[axis - 2]) {
      return decline("the Pad before it crops, pads the batch or channels, or fills a window");
    }
    pads[at] += amount;
  }
  pool.set_input(0, pad->input(0));
  pool.set_attribute({"pads", pads});
  pool.set_attribute({"count_include_pad", 1});
  return edited;
}

}  // namespace

bool adds_zeros(const Node& pad, const Inference& facts) {
  return pad.string_attribute("mode", "constant") == "constant" &&
         pad.float_attribute("value", 0) == 0 &&
         (!pad.input(2) || is_filled_with(facts, pad.input(2), 0));
}

void add_neighbours(Rules& rules) {
  rules.insert(rules.end(),
               {{"fuse-keepdims", {"Reshape", "Flatten", "Squeeze", "Unsqueeze"}, fuse_keepdims},
                {"merge-clips", {"Clip", "Relu", "Max", "Min"}, merge_clips},
                {"fuse-pad-pool", {"AveragePool"}, fuse_pad_into_pool}});
}

}  // namespace onnx_surgeon::rules
