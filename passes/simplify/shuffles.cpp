// Elements that are rearranged in several steps where fewer will do.

#include <algorithm>
#include <cstring>
#include <limits>

#include "slicing.h"

namespace onnx_surgeon::rules {
namespace {

Dim elements_after(const Shape& shape, std::size_t axis, const Inference& facts) {
  return facts.product({shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end()});
}

// ShuffleNet deals channels into groups: it splits an axis into [n, groups], moves the groups to
// the front, and picks one. That is x[:, i::groups].
Outcome unshuffle(const Node& gather, Patch& patch) {
  const auto last = gather.input(0).producer_if("Reshape");
  const auto transpose = (last ? last->input(0) : gather.input(0)).producer_if("Transpose");
  const auto first = transpose ? transpose->input(0).producer_if("Reshape") : std::nullopt;
  if (!first || gather.int_attribute("axis", 0) != 0 || patch.opset() < 10 ||
      &first->graph() != &gather.graph()) {
    return no_match;
  }
  const Inference& facts = patch.facts();
  const auto index = facts.constant(gather.input(1));
  const auto perm = permutation_of(*transpose, facts);
  const auto& whole = facts.shape(first->input(0));
  const auto& split = facts.shape(first->output());
  const auto& dealt = facts.shape(gather.input(0));
  const auto& part = facts.shape(gather.output());
  if (!index || index->rank() != 0 || !perm || perm->empty() || !whole || !split || !dealt ||
      dealt->empty() || !part || part->size() != whole->size() ||
      !std::is_sorted(perm->begin() + 1, perm->end())) {
    return no_match;
  }
  const auto group_axis = static_cast<std::size_t>(perm->front());
  const auto groups = (*split)[group_axis].size();
  const auto axis =
      static_cast<std::size_t>(std::ranges::mismatch(*whole, *part).in1 - whole->begin());
  if (!(groups > 1) || dealt->front() != *groups || axis == whole->size()) return no_match;
  Shape expected = *part;
  expected[axis] = facts.product({expected[axis], *groups});
  const auto start = normalize_axis(index->to_ints().front(), static_cast<std::size_t>(*groups));
  if (!start || expected != *whole ||
      elements_after(*whole, axis, facts) != elements_after(*split, group_axis, facts)) {
    return decline("the groups are not dealt from one axis");
  }
  return patch.replace(gather, patch.op("Slice", {first->input(0)},
                                        {{"starts", {static_cast<std::int64_t>(*start)}},
                                         {"ends", {std::numeric_limits<std::int64_t>::max()}},
                                         {"axes", {static_cast<std::int64_t>(axis)}},
                                         {"steps", {*groups}}}));
}

/// A Slice that takes every `step`th row and column of an image, from one place in the first block.
struct Phase {
  std::int64_t step = 0;
  std::int64_t row = 0;
  std::int64_t column = 0;
};

std::optional<Phase> phase_of(const Node& slice, const Inference& facts) {
  const auto cuts = cuts_of(slice, facts);
  if (!cuts || cuts->size() != 2 || !cuts->contains(2) || !cuts->contains(3) ||
      facts.type(slice.input(0)).rank() != 4U) {
    return std::nullopt;
  }
  const Phase phase{cuts->at(2).step, cuts->at(2).start, cuts->at(3).start};
  for (const auto& [axis, cut] : *cuts) {
    const std::int64_t size =
        (*facts.shape(slice.input(0)))[static_cast<std::size_t>(axis)].size().value_or(
            std::numeric_limits<std::int32_t>::max());
    if (cut.step != phase.step || cut.start < 0 || cut.start >= cut.step || cut.end < size) {
      return std::nullopt;
    }
  }
  return phase;
}

/// The phases that a Concat stacks as channels, if it has every one of a single image once. They
/// have one size only if the image is a whole number of blocks.
std::optional<std::vector<Phase>> phases_in(const Node& concat, const Inference& facts) {
  if (normalize_axis(concat.int_attribute("axis", 0), 4) != 1U) return std::nullopt;
  const auto count = static_cast<std::int64_t>(concat.input_count());
  std::vector<Phase> phases;
  std::vector<bool> taken(concat.input_count());
  for (const Value& part : concat.inputs()) {
    const auto slice = exclusive_producer(part, "Slice");
    const auto phase = slice ? phase_of(*slice, facts) : std::nullopt;
    if (!phase || phase->step > count || phase->step * phase->step != count ||
        slice->input(0) != concat.input(0).producer()->input(0)) {
      return std::nullopt;
    }
    auto is_taken = taken[static_cast<std::size_t>(phase->row * phase->step + phase->column)];
    if (is_taken) return std::nullopt;
    is_taken = true;
    phases.push_back(*phase);
  }
  return phases;
}

/// [M, phases * C, H, W] becomes [M, C, H * step, W * step].
Tensor interleaved_kernel(const Tensor& kernel, const std::vector<Phase>& phases) {
  const Ints& old = kernel.dims();
  const std::int64_t step = phases.front().step;
  const Ints dims{old[0], old[1] / std::ssize(phases), old[2] * step, old[3] * step};
  const std::size_t width = bit_width(kernel.dtype()) / 8;
  const auto from = kernel.bytes();
  std::vector<std::byte> bytes(from.size());
  for (std::int64_t at = 0; std::cmp_less(at, kernel.size()); ++at) {
    const std::int64_t plane = at / (old[2] * old[3]);
    const Phase& phase = phases[static_cast<std::size_t>(plane % old[1] / dims[1])];
    const std::int64_t new_plane = plane / old[1] * dims[1] + plane % dims[1];
    const std::int64_t row = at / old[3] % old[2] * step + phase.row;
    const std::int64_t column = at % old[3] * step + phase.column;
    const auto to = static_cast<std::size_t>((new_plane * dims[2] + row) * dims[3] + column);
    std::memcpy(&bytes[to * width], &from[static_cast<std::size_t>(at) * width], width);
  }
  return {kernel.dtype(), dims, std::move(bytes)};
}

// YOLO's Focus layer stacks the pixels of each block as channels before a Conv. A Conv whose
// kernel, strides and pads are a block times as large does the same multiplications on the image
// itself.
Outcome fuse_focus(const Node& conv, Patch& patch) {
  const auto concat = exclusive_producer(conv.input(0), "Concat");
  if (!concat || concat->input_count() < 4 || !concat->input(0).producer_if("Slice")) {
    return no_match;
  }
  const Inference& facts = patch.facts();
  const auto phases = facts.fault(*concat) ? std::nullopt : phases_in(*concat, facts);
  if (!phases) return no_match;
  const auto kernel = facts.constant(conv.input(1));
  if (!kernel || !kernel->is_plain() || kernel->rank() != 4 || kernel->size() == 0 ||
      kernel->dims()[1] % std::ssize(*phases) != 0 ||
      (conv.input(1).use_count() > 1 && kernel->byte_size() > folding::trivial_bytes)) {
    return decline("its weight is shared, or is not a constant");
  }
  if (conv.int_attribute("group", 1) != 1 ||
      conv.string_attribute("auto_pad", "NOTSET") != "NOTSET" ||
      conv.ints_attribute("dilations").value_or(Ints{1, 1}) != Ints{1, 1}) {
    return decline("it has groups, dilations or padding of its own choice");
  }
  const Tensor wider = interleaved_kernel(*kernel, *phases);
  for (const auto& [name, usual] : {std::pair{"strides", Ints(2, 1)}, {"pads", Ints(4)}}) {
    Ints list = conv.ints_attribute(name).value_or(usual);
    for (std::int64_t& each : list) {
      if (each < 0 || each > 1 << 20) return no_match;
      each *= phases->front().step;
    }
    conv.set_attribute({name, list});
  }
  conv.set_attribute({"kernel_shape", {wider.dims()[2], wider.dims()[3]}});
  conv.set_input(1, patch.constant(wider, conv.input(1).name()));
  conv.set_input(0, concat->input(0).producer()->input(0));
  return edited;
}

}  // namespace

void add_shuffles(Rules& rules) {
  rules.insert(rules.end(),
               {{"shuffle-to-slice", {"Gather"}, unshuffle}, {"fuse-focus", {"Conv"}, fuse_focus}});
}

}  // namespace onnx_surgeon::rules
