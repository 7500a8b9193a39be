#pragma once

// Operators that work in any layout, once the axes that they name are renumbered. A layout is a
// permutation: the value as it was is Transpose(the value in that layout, layout).

#include "rules.h"

namespace onnx_surgeon::rules {

/// Transpose(Transpose(x, first), second) = Transpose(x, composed(first, second)).
Ints composed(const Ints& first, Ints second);
Ints inverted(const Ints& perm);

/// Whether the node is of such a kind. Its settings may still be in the way.
bool works_in_any_layout(const Node& node);
/// Whether this input of such a node changes layout with it.
bool follows_layout(const Node& node, std::size_t input);

/// Such a node, with the axes that it names.
class Relayout {
 public:
  /// Nullopt if those are not constants, or are invalid at this rank.
  static std::optional<Relayout> of(const Node& node, std::size_t rank, const Inference& facts);

  const Node& node() const { return node_; }
  /// Whether it works along the last axes, and in `layout` would not.
  bool leaves_last_axes(const Ints& layout) const;
  /// The layout of its results, which lacks the axes that a reduction drops.
  Ints result_layout(const Ints& layout) const;
  /// Adds the node for `layout` before the old one. `inputs` are in that layout already.
  Node build(std::vector<Value> inputs, const Ints& layout, const Inference& facts) const;

 private:
  Relayout(const Node& node, Ints axes) : node_(node), axes_(std::move(axes)) {}

  Node node_;
  Ints axes_;
};

}  // namespace onnx_surgeon::rules
