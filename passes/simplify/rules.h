#pragma once

#include "folding/folding.h"
#include "onnx_surgeon/toolkit.h"
#include "regions.h"
#include "steps.h"

namespace onnx_surgeon::rules {

using Rules = std::vector<Rule>;

/// The operators with any of these traits, and `others`, as a rule's roots.
std::vector<std::string> roots_with(Trait any, std::vector<std::string> others = {});

/// Notes of the rules that look further ahead than the driver follows changes.
struct Lookahead {
  RegionFinder regions;
  /// An If was judged by nodes that had not been simplified yet.
  bool left_an_if = false;

  bool asks_for_another_run() const { return left_an_if || regions.is_outdated(); }
};

void add_no_ops(Rules& rules);
void add_duplicates(Rules& rules, folding::WeightPool& pool);
void add_shape_arithmetic(Rules& rules);
void add_layout_chains(Rules& rules);
void add_transpose_moves(Rules& rules, const std::shared_ptr<Lookahead>& lookahead);
void add_shuffles(Rules& rules);
void add_control_flow(Rules& rules, const std::shared_ptr<Lookahead>& lookahead);
void add_neighbours(Rules& rules);
void add_slicing(Rules& rules);
void add_batched_transpose(Rules& rules);
void add_composites(Rules& rules, const std::shared_ptr<StepFinder>& steps);
void add_scale_folding(Rules& rules, const std::shared_ptr<StepFinder>& steps);
void add_layer_fusions(Rules& rules);

/// The producer of `value`, if it is this standard operator and `value` has no other use.
inline std::optional<Node> exclusive_producer(const Value& value, std::string_view op_type) {
  return value && value.use_count() == 1 ? value.producer_if(op_type) : std::nullopt;
}

/// Whether `a` and `b` are certain to have one shape.
inline bool same_shape(const Inference& facts, const Value& a, const Value& b) {
  return facts.shape(a) && facts.shape(a) == facts.shape(b);
}

/// `axis` counted from the front, if it is in range and that can be told.
inline std::optional<std::int64_t> known_axis(std::int64_t axis, std::optional<std::size_t> rank) {
  if (!rank) return axis >= 0 ? std::optional(axis) : std::nullopt;
  return normalize_axis(axis, *rank);
}

/// The one element of a constant.
std::optional<double> scalar_of(const Inference& facts, const Value& value);
/// Whether `value` is a constant, every element of which is `number`.
bool is_filled_with(const Inference& facts, const Value& value, double number);
/// Whether a Pad fills with zeros.
bool adds_zeros(const Node& pad, const Inference& facts);
/// A Transpose's permutation, if it is valid and, where it is omitted, the rank is known.
std::optional<Ints> permutation_of(const Node& transpose, const Inference& facts);
/// A constant with which Reshape gives `source` the shape `wanted`, at any sizes, if there is one.
/// `open_axis` is an axis that is -1 already.
std::optional<Ints> constant_target(const Inference& facts, const Value& source,
                                    const Shape& wanted,
                                    std::optional<std::size_t> open_axis = std::nullopt);

}  // namespace onnx_surgeon::rules
