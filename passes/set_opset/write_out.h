#pragma once

// Writing out the composite operators that an older opset lacks.

#include <algorithm>
#include <map>

#include "onnx_surgeon/builder.h"
#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::opset {

/// Which composite operator each written-out node came from, so that errors can name what the user
/// knows. Node ids only grow, so each expansion is a range of them.
class Origins {
 public:
  explicit Origins(const Model& model) {
    std::size_t last = 0;
    for (const Graph* graph : model.graphs()) {
      for (const Node& node : graph->nodes()) last = std::max(last, node.id());
    }
    ends_[last] = "";
  }

  void add(const Node& composite, const std::vector<Value>& results) {
    const std::string origin = of(composite);
    for (const Value result : results) {
      const auto producer = result ? result.producer() : std::nullopt;
      if (!producer || producer->id() <= ends_.rbegin()->first) continue;
      ends_[producer->id()] = origin.empty() ? describe(composite) : origin;
    }
  }

  /// Empty for a node of the original model.
  std::string of(const Node& node) const {
    const auto range = ends_.lower_bound(node.id());
    return range == ends_.end() ? "" : range->second;
  }

  bool is_original(const Node& node) const { return node.id() <= ends_.begin()->first; }

 private:
  std::map<std::size_t, std::string> ends_;
};

/// Writes out the operators that `target` lacks, and those that their bodies bring, with whatever
/// is constant in them folded. Returns how many there were.
std::size_t write_out_missing(const Model& model, Graph& scope, int target, Origins& origins);

/// LayerNormalization and GroupNormalization. ONNX's own bodies for them fail on empty tensors, and
/// take the variance as a difference of squares, which a large mean drowns.
std::optional<std::vector<Value>> write_out_normalization(const Node& node, const Inference& facts,
                                                          Builder& build);

/// The usual form of Attention in primitives: rank 4, without a cache. Otherwise null.
Value write_out_attention(const Node& node, const Inference& facts, Builder& build);

}  // namespace onnx_surgeon::opset
