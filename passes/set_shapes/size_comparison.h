#pragma once

#include <string>
#include <unordered_set>

#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::resizing {

/// A node that stands in the way of other sizes.
struct Obstacle {
  Node node;
  std::string reason;
  /// It cannot run, as opposed to running with a setting that was meant for the old size.
  bool fails = false;
};

/// Compares one model's shapes at two definite sizes of its inputs, to find a node whose constants
/// or attributes were written for the old one.
class SizeComparison {
 public:
  /// `old_sizes` are those of the inputs' axes that change.
  SizeComparison(const Inference& old_facts, const Inference& new_facts, Ints old_sizes)
      : old_(old_facts), new_(new_facts), old_sizes_(std::move(old_sizes)) {}

  std::optional<Obstacle> first_obstacle(const Graph& graph);

 private:
  bool changes(Value value, std::int64_t axis) const;
  bool changes(Value value) const;
  bool is_same_constant(Value value) const;

  // Each gives a reason, or nothing.
  std::string objection(const Node& node) const;
  std::string unknown_result(const Node& node) const;
  std::string fixed_operand(const Node& node) const;
  std::string fixed_result(const Node& node) const;
  std::string fixed_reshape(const Node& node) const;
  std::string fixed_slice(const Node& node) const;
  std::string fixed_indices(const Node& node) const;
  std::string fixed_layer(const Node& node) const;
  std::string size_as_number(const Node& node) const;

  const Inference& old_;
  const Inference& new_;
  Ints old_sizes_;
  /// What has passed a layer with weights. Before one, resizing and scaling are preprocessing.
  std::unordered_set<Value> features_;
};

}  // namespace onnx_surgeon::resizing
