#pragma once

// The proof that a model can take another batch size. It follows the batch axis from the inputs
// through every node, by one rule for each operator, and keeps this true of each value that has the
// axis: its slices along that axis are what the old model gives for each sample.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::resizing {

/// Where the samples lie in a tensor. The axis may be merged with others: it then counts `outer`
/// steps of the whole batch, within which each sample's elements are adjacent.
struct BatchAxis {
  std::size_t axis = 0;
  Dim outer = 1;

  bool operator==(const BatchAxis&) const = default;
  BatchAxis at(std::size_t other_axis) const { return {other_axis, outer}; }
};

/// How one element of a list that is computed from shapes changes with the batch size.
enum Growth : std::int64_t { fixed, proportional, always_false, irregular };

struct Batch {
  /// The size for which the model's constants were written.
  std::int64_t old_size = 1;
  Dim size{};
  /// The model claims to take any batch already, so a gap in the proof is only a warning.
  bool was_dynamic = false;
  /// Every gap is only a warning.
  bool is_forced = false;
};

class Proof {
 public:
  /// `facts` describes the model at `batch.old_size`.
  Proof(const Inference& old_facts, Batch sizes) : facts(old_facts), batch(std::move(sizes)) {}

  /// Follows the batch through a graph whose inputs have been `set`.
  void follow(const Graph& graph);
  /// Makes the edits that the rules asked for, and returns how many there were.
  std::size_t apply_edits();

  /// Nullopt unless the value holds samples.
  std::optional<BatchAxis> layout(Value value) const;
  void set(Value value, const BatchAxis& layout);
  /// One for each element, or null unless the value is computed from the batch size.
  const Ints* growth(Value value) const;
  void set_growth(Value value, Ints growth);
  /// Whether the proof gave up on the way to this value.
  bool is_lost(Value value) const { return lost_.contains(value); }

  /// Edits wait until the whole proof holds, as `facts` must see the old model.
  void edit(std::function<void()> change) { edits_.push_back(std::move(change)); }

  const Inference& facts;
  const Batch batch;
  Remarks warnings;

 private:
  void visit(const Node& node);

  std::unordered_map<Value, BatchAxis> layouts_;
  std::unordered_map<Value, Ints> growths_;
  std::unordered_set<Value> lost_;
  std::vector<std::function<void()>> edits_;
};

/// Thrown by a rule, and caught where the node is known.
struct Unproved {
  std::string reason;
  /// Samples do mix here, as opposed to there being no proof that they do not.
  bool mixes = false;
};

/// One node under a rule's eyes. Whatever a rule asks for and cannot have throws Unproved.
class NodeProof {
 public:
  NodeProof(Proof& whole, const Node& visited) : proof(whole), facts(whole.facts), node(visited) {}

  [[noreturn]] static void mixes(std::string how);
  [[noreturn]] static void gives_up(std::string why);

  std::optional<BatchAxis> layout(std::size_t input) const {
    return proof.layout(node.input(input));
  }
  /// The layout of the first input, which must be the only one that holds samples.
  BatchAxis data() const;
  /// Inputs from `first` on may depend neither on the samples nor on their number.
  void require_fixed_from(std::size_t first) const;
  void require_fixed(std::size_t input) const;
  void require_axis(const BatchAxis& layout, std::size_t axis) const;

  const Shape& shape(Value value) const;
  std::size_t rank(std::size_t input = 0) const { return shape(node.input(input)).size(); }
  /// An axis of the first input, counted from the front.
  std::size_t axis(std::int64_t axis) const;
  Ints ints(std::string_view name) const;
  /// The growth of the `count` elements of an input that is a list of sizes.
  Ints growth(std::size_t input, std::size_t count) const;

  /// Gives every output this layout.
  void result(const BatchAxis& layout) const;

  /// Lets an input that holds no samples broadcast along `axis`, where the batch will be.
  void narrow(std::size_t input, std::size_t axis) const;
  /// Repeats such an input along `axis`, to match the samples in `like`.
  void spread(std::size_t input, std::size_t axis, Value like) const;
  /// Changes one element of an integer list, to a number or to the new size of `like`'s batch axis.
  void set_element(std::size_t input, std::size_t index, std::int64_t number) const;
  void set_element(std::size_t input, std::size_t index, Value like) const;

  Proof& proof;
  const Inference& facts;
  const Node node;
};

using BatchRule = void (*)(const NodeProof&);
using BatchRules = std::unordered_map<std::string_view, BatchRule>;

void add_rule(BatchRules& rules, BatchRule rule, const std::vector<std::string_view>& op_types);
/// For an operator with no rule of its own; null if its traits say nothing of the batch.
BatchRule rule_for_traits(const Node& node);
void add_layer_rules(BatchRules& rules);
void add_axis_rules(BatchRules& rules);
void add_reshaping_rules(BatchRules& rules);
void add_control_rules(BatchRules& rules);

/// Follows arithmetic on the batch size. Returns false if the node does something else.
bool follow_sizes(const NodeProof& step);

}  // namespace onnx_surgeon::resizing
