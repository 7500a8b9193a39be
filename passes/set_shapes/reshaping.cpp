// Batch rules for operators that are told their result's shape, where the old batch size may hide.

#include <algorithm>

#include "onnx_surgeon/toolkit.h"
#include "proof.h"

namespace onnx_surgeon::resizing {
namespace {

/// `factor` times the sizes of the axes before `axis`.
Dim count_before(const NodeProof& step, const Shape& shape, std::size_t axis, const Dim& factor) {
  Shape dims(shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(axis));
  dims.push_back(factor);
  return step.facts.product(dims);
}

/// The layout that keeps each sample's elements together when the batch moves to `axis` of `shape`,
/// if there is one. `runs` is how often the whole batch recurs in memory.
std::optional<BatchAxis> layout_at(const NodeProof& step, const Shape& shape, std::size_t axis,
                                   const Dim& runs) {
  const std::int64_t batch = step.proof.batch.old_size;
  const Dim before = count_before(step, shape, axis, 1);
  const auto size = shape[axis].size();
  if (before == runs && (batch == 1 || (size && *size % batch == 0))) return BatchAxis{axis, 1};
  if (before.size() > 0 && runs.size() > 0 && size && *runs.size() % *before.size() == 0) {
    const std::int64_t outer = *runs.size() / *before.size();
    if (*size % outer == 0 && *size / outer % batch == 0) return BatchAxis{axis, outer};
  }
  if (batch == 1 && count_before(step, shape, axis, shape[axis]) == runs)
    return BatchAxis{axis, shape[axis]};
  return std::nullopt;
}

std::optional<std::size_t> only_growing(const Ints& growth) {
  if (std::ranges::count(growth, proportional) > 1)
    NodeProof::mixes("two of its sizes grow with the batch");
  const auto found = std::ranges::find(growth, proportional);
  if (found == growth.end()) return std::nullopt;
  return static_cast<std::size_t>(found - growth.begin());
}

class Reshaping {
 public:
  explicit Reshaping(const NodeProof& step)
      : step_(step),
        layout_(step.data()),
        from_(step.shape(step.node.input(0))),
        to_(step.shape(step.node.output())),
        written_(step.facts.elements(step.node.input(1)).value_or(Shape{})),
        runs_(count_before(step, from_, layout_.axis, layout_.outer)),
        zero_copies_(step.node.int_attribute("allowzero", 0) == 0) {
    if (written_.size() != to_.size()) NodeProof::gives_up("its shape is not known before it runs");
  }

  void carry() const {
    Ints growth = step_.growth(1, to_.size());
    if (zero_copies_ && layout_.axis < to_.size() && written_[layout_.axis].number() == 0) {
      growth[layout_.axis] = proportional;
    }
    const auto growing = only_growing(growth);
    const auto layout = growing ? layout_at(step_, to_, *growing, runs_) : best_layout();
    if (!layout) NodeProof::gives_up("no axis of its result keeps each sample's elements together");
    if (!growing && written_[layout->axis].number() != -1) unbake(layout->axis);
    step_.result(*layout);
  }

 private:
  /// With one sample, several axes may fit. Any is right here, but later nodes expect the axis that
  /// is the batch and nothing else.
  std::optional<BatchAxis> best_layout() const {
    std::optional<BatchAxis> best;
    int best_score = -1;
    for (std::size_t axis = 0; axis < to_.size(); ++axis) {
      const auto layout = layout_at(step_, to_, axis, runs_);
      const int score = (to_[axis].size() == step_.proof.batch.old_size ? 4 : 0) +
                        (written_[axis].number() == -1 ? 2 : 0) + (axis == layout_.axis ? 1 : 0);
      if (!layout || score <= best_score) continue;
      best = layout;
      best_score = score;
    }
    return best;
  }

  /// Rewrites the size at `axis` so that it follows the batch.
  void unbake(std::size_t axis) const {
    const Batch& batch = step_.proof.batch;
    if (batch.size.size() && to_[axis].size()) {
      std::int64_t size = 0;
      if (__builtin_mul_overflow(*to_[axis].size() / batch.old_size, *batch.size.size(), &size)) {
        NodeProof::gives_up("its shape would overflow");
      }
      return step_.set_element(1, axis, size);
    }
    const bool is_same_size = to_[axis] == from_[layout_.axis];
    if (is_same_size && zero_copies_ && axis == layout_.axis) return step_.set_element(1, axis, 0);
    const auto open =
        static_cast<std::size_t>(std::ranges::find(written_, Dim(-1)) - written_.begin());
    if (open < to_.size() && !to_[open].size()) {
      if (!is_same_size) NodeProof::gives_up("its shape would need a second -1");
      return step_.set_element(1, axis, step_.node.input(0));
    }
    if (open < to_.size()) step_.set_element(1, open, *to_[open].size());
    step_.set_element(1, axis, -1);
  }

  const NodeProof& step_;
  BatchAxis layout_;
  Shape from_;
  Shape to_;
  Shape written_;
  Dim runs_;
  bool zero_copies_;
};

void carry_reshape(const NodeProof& step) { Reshaping(step).carry(); }

void carry_flatten(const NodeProof& step) {
  const BatchAxis layout = step.data();
  const std::size_t cut = step.axis(step.node.int_attribute("axis", 1));
  const Shape& shape = step.shape(step.node.input(0));
  const std::size_t first = layout.axis < cut ? 0 : cut;
  const Shape part(shape.begin() + static_cast<std::ptrdiff_t>(first), shape.end());
  step.result(
      {layout.axis < cut ? 0U : 1U, count_before(step, part, layout.axis - first, layout.outer)});
}

std::size_t list_length(const NodeProof& step, std::size_t input) {
  const auto sizes = static_sizes(step.shape(step.node.input(input)));
  if (!sizes || sizes->size() != 1) NodeProof::gives_up("the length of its shape is not known");
  if (std::cmp_greater(sizes->front(), limits::rank))
    NodeProof::gives_up("its shape has too many elements");
  return static_cast<std::size_t>(sizes->front());
}

/// Something that holds no samples is repeated once for each, by a size in the list `input`.
void carry_repeated(const NodeProof& step, std::size_t input) {
  const std::size_t length = list_length(step, input);
  const auto growing = only_growing(step.growth(input, length));
  if (!growing) NodeProof::gives_up("it computes with the batch size");
  const std::size_t rank = step.shape(step.node.output()).size();
  const std::size_t axis = *growing + rank - length;
  if (input > 0) step.require_fixed(0);
  if (input > 0 && axis + step.rank() >= rank) {
    if (step.node.is("Expand")) step.narrow(0, axis + step.rank() - rank);
    if (step.node.is("Tile") && step.shape(step.node.input(0))[axis].size() != 1) {
      NodeProof::gives_up("it repeats more than one entry along the batch axis");
    }
  }
  step.result({axis, 1});
}

void carry_constant_of_shape(const NodeProof& step) { carry_repeated(step, 0); }

void carry_expand(const NodeProof& step) {
  if (!step.layout(0)) return carry_repeated(step, 1);
  const Shape& to = step.shape(step.node.output());
  const BatchAxis layout = step.data().at(step.data().axis + to.size() - step.rank());
  const std::size_t length = list_length(step, 1);
  const std::size_t missing = to.size() - length;
  const auto growing = only_growing(step.growth(1, length));
  if (growing && *growing + missing != layout.axis)
    NodeProof::mixes("it pairs every sample with every other");
  if (to[layout.axis] != step.shape(step.node.input(0))[step.data().axis]) {
    NodeProof::gives_up("it broadcasts along the batch axis");
  }
  if (!growing && layout.axis >= missing && to[layout.axis].size() != 1) {
    step.set_element(1, layout.axis - missing, 1);
  }
  step.result(layout);
}

void carry_tile(const NodeProof& step) {
  if (!step.layout(0)) return carry_repeated(step, 1);
  step.require_fixed(1);
  const BatchAxis layout = step.data();
  const auto repeats = step.facts.elements(step.node.input(1));
  if (!repeats || layout.axis >= repeats->size()) NodeProof::gives_up("its repeats are not known");
  step.result({layout.axis, step.facts.product({(*repeats)[layout.axis], layout.outer})});
}

/// The start of a list of scales; exporters join a constant [1,1] to those that they compute.
std::vector<double> leading_scales(const NodeProof& step, Value scales) {
  if (!scales) {
    const Attribute* attribute = step.node.attribute("scales");
    return attribute ? Tensor::of(attribute->as<std::vector<float>>()).to_doubles()
                     : std::vector<double>{};
  }
  const auto joined = scales.producer_if("Concat");
  auto known = step.facts.constant(scales);
  if (!known && joined) known = step.facts.constant(joined->input(0));
  return known ? known->to_doubles() : std::vector<double>{};
}

/// The sizes must leave the batch axis, which is their number `index`, as it is.
void resize_other_axes(const NodeProof& step, std::size_t index) {
  const Node& node = step.node;
  const auto growing = only_growing(step.growth(3, list_length(step, 3)));
  if (growing && growing != index) NodeProof::gives_up("it resizes another axis to the batch size");
  const Dim& batch = step.shape(node.input(0))[step.data().axis];
  const Shape sizes = step.facts.elements(node.input(3)).value_or(Shape{});
  if (index >= sizes.size() || sizes[index] != batch ||
      node.string_attribute("keep_aspect_ratio_policy", "stretch") != "stretch") {
    NodeProof::gives_up("it may resize the batch axis");
  }
  if (!growing) step.set_element(3, index, node.input(0));
}

void carry_resize(const NodeProof& step) {
  const Node& node = step.node;
  const BatchAxis layout = step.data();
  step.require_fixed(1);
  step.require_fixed(2);
  if (node.string_attribute("coordinate_transformation_mode", "") == "tf_crop_and_resize") {
    NodeProof::gives_up("it crops");
  }
  std::size_t index = layout.axis;
  if (const auto axes = node.ints_attribute("axes")) {
    index = 0;
    while (index < axes->size() && step.axis((*axes)[index]) != layout.axis) ++index;
    if (index == axes->size()) {
      step.require_fixed(3);
      return step.result(layout);
    }
  }
  if (node.input(3)) {
    resize_other_axes(step, index);
  } else {
    const std::vector<double> scales = leading_scales(step, node.input(node.opset() < 11 ? 1 : 2));
    if (index >= scales.size() || scales[index] != 1)
      NodeProof::gives_up("it may resize the batch axis");
  }
  step.result(layout);
}

}  // namespace

void add_reshaping_rules(BatchRules& rules) {
  add_rule(rules, carry_reshape, {"Reshape"});
  add_rule(rules, carry_flatten, {"Flatten"});
  add_rule(rules, carry_constant_of_shape, {"ConstantOfShape"});
  add_rule(rules, carry_expand, {"Expand"});
  add_rule(rules, carry_tile, {"Tile"});
  add_rule(rules, carry_resize, {"Resize", "Upsample"});
}

}  // namespace onnx_surgeon::resizing
