// Computes a region in the layout that one of the Transposes at its edge asks for. Those that ask
// for the same go, and a value that had none gets one. The number of Transposes must fall, so this
// ends.

#include <algorithm>
#include <unordered_map>

#include "regions.h"
#include "relayout.h"

namespace onnx_surgeon::rules {
namespace {

/// The bytes that a Transpose moves: a number times some open sizes.
struct Traffic {
  double bytes = 1;
  std::vector<std::string> symbols{};
};

Traffic traffic_of(const Value& value, const Inference& facts) {
  Traffic traffic{std::max(static_cast<double>(bit_width(facts.dtype(value))), 8.0) / 8};
  for (const Dim& dim : facts.shape(value).value_or(Shape{value.name()})) {
    if (const auto size = dim.size()) {
      traffic.bytes *= static_cast<double>(*size);
    } else {
      traffic.symbols.push_back(dim.symbol());
    }
  }
  std::ranges::sort(traffic.symbols);
  return traffic;
}

/// Whether `saved` is at least `spent`, at any sizes from 1 on.
bool outweighs(std::vector<Traffic> saved, std::vector<Traffic> spent) {
  for (Traffic& debt : spent) {
    for (Traffic& credit : saved) {
      if (!std::ranges::includes(credit.symbols, debt.symbols)) continue;
      const double paid = std::min(credit.bytes, debt.bytes);
      credit.bytes -= paid;
      debt.bytes -= paid;
    }
    if (debt.bytes > 0) return false;
  }
  return true;
}

/// Whether the value is the same in `layout`: only axes of size 1, or ones that it lacks, move.
bool is_same_in(const Ints& layout, const Value& value, const Inference& facts) {
  if (std::ranges::is_sorted(layout)) return true;
  const auto& shape = facts.shape(value);
  if (!shape || shape->size() > layout.size()) return false;
  const std::size_t missing = layout.size() - shape->size();
  for (std::size_t axis = missing; axis < layout.size(); ++axis) {
    if (std::cmp_not_equal(layout[axis], axis) && (*shape)[axis - missing] != 1) return false;
  }
  return true;
}

/// Whether a runtime may fuse the value's producer with element-wise work on it.
bool is_layer_result(Value value) {
  auto layer = value.producer();
  if (layer && has_trait(*layer, Trait::reshapes) && layer->input(0)) {
    layer = layer->input(0).producer();
  }
  return layer && has_trait(*layer, Trait::convolves | Trait::matrix_product | Trait::normalizes |
                                        Trait::quantizes | Trait::quantized);
}

bool may_fuse_into(const Node& node, const Node& reader) {
  return has_trait(reader, Trait::quantizes) ||
         (node.is("Pad") && has_trait(reader, Trait::convolves | Trait::pools)) ||
         (node.is("Add") && has_trait(reader, Trait::normalizes)) ||
         (node.is({"Softmax", "Mul", "Div"}) && has_trait(reader, Trait::matrix_product));
}

/// A rotary embedding joins the halves of a value after changing a sign, and is known only in the
/// layout of attention.
bool joins_rotated_halves(const Node& node) {
  return node.is("Concat") && node.input_count() == 2 &&
         (node.input(0).producer_if("Neg") || node.input(0).producer_if("Sub"));
}

Value transposed_before(const Node& place, const Value& value, const Ints& perm) {
  if (std::ranges::is_sorted(perm)) return value;
  return Builder::before(place)
      .node({.op_type = "Transpose",
             .inputs = {value},
             .attributes = {{"perm", perm}},
             .unchecked = true})
      .output();
}

/// The nodes of a region that have one rank, and what it takes to change their layout.
class Move {
 public:
  Move(Ints layout, Patch& patch)
      : layout_(std::move(layout)), patch_(patch), facts_(patch.facts()) {}

  Outcome attempt(const Region& region) {
    if (!choose_nodes(region)) return decline(refusal_);
    for (const Relayout& step : steps_) {
      if (!weigh_operands(step.node()) || !weigh_results(step)) return decline(refusal_);
    }
    if (added_ >= saved_.size()) return decline("no Transpose would be saved");
    if (!outweighs(saved_, spent_)) return decline("more data might be moved");
    for (const Relayout& step : steps_) {
      if (!rebuild(step)) return decline("a constant cannot be transposed");
    }
    return edited;
  }

 private:
  bool refuse(const char* reason) {
    refusal_ = reason;
    return false;
  }

  bool choose_nodes(const Region& region) {
    for (const Node& node : region.nodes) {
      const Value widest = has_trait(node, Trait::broadcasts) ? node.output() : node.input(0);
      const auto rank = facts_.type(widest).rank();
      if (!rank) return refuse("a rank is unknown");
      if (rank != layout_.size()) continue;
      auto step = Relayout::of(node, *rank, facts_);
      if (!step) return refuse("the axes of a node beside it cannot be renumbered");
      if (joins_rotated_halves(node)) return refuse("runtimes fuse the rotary embedding beside it");
      steps_.push_back(std::move(*step));
      members_.insert(node);
    }
    return true;
  }

  bool is_inside(const Use& use) const {
    return members_.contains(use.node) && follows_layout(use.node, use.index);
  }

  bool has_full_rank(const Value& value) const {
    return facts_.type(value).rank() == layout_.size();
  }

  bool is_made_inside(const Value& value) const {
    const auto producer = value.producer();
    return producer && members_.contains(*producer) && has_full_rank(value);
  }

  /// The permutation of a Transpose in the region's graph.
  std::optional<Ints> edge_permutation(const std::optional<Node>& node, std::size_t rank) const {
    const bool is_edge = node && node->is("Transpose") && node->input(0) && node->output() &&
                         &node->graph() == &patch_.graph();
    auto perm = is_edge ? permutation_of(*node, facts_) : std::nullopt;
    return perm && perm->size() == rank ? perm : std::nullopt;
  }

  /// What takes the input of the operand's Transpose to the new layout.
  std::optional<Ints> entry_permutation(const Value& operand) const {
    const auto perm = edge_permutation(operand.producer(), layout_.size());
    return perm ? std::optional(composed(*perm, inverted(layout_))) : std::nullopt;
  }

  void add_transpose_of(const Value& value) {
    ++added_;
    spent_.push_back(traffic_of(value, facts_));
  }

  bool weigh_operands(const Node& node) {
    for (std::size_t i = 0; i < node.input_count() && follows_layout(node, i); ++i) {
      const Value operand = node.input(i);
      if (!operand || is_made_inside(operand) || !weighed_.insert(operand).second) continue;
      if (!weigh_operand(operand)) return false;
    }
    return true;
  }

  bool weigh_operand(const Value& operand) {
    const auto dies = [&] {
      return !operand.is_output() && operand.use_count() <= steps_.size() * 2 &&
             std::ranges::all_of(operand.uses(), [&](const Use& use) { return is_inside(use); });
    };
    if (const auto perm = entry_permutation(operand)) {
      if (is_made_inside(operand.producer()->input(0))) {
        return refuse("a value is combined with its own transpose");
      }
      if (std::ranges::is_sorted(*perm)) {
        if (dies()) saved_.push_back(traffic_of(operand, facts_));
      } else if (!dies()) {
        add_transpose_of(operand);
      }
      return true;
    }
    if (is_same_in(layout_, operand, facts_)) return true;
    if (const auto tensor = facts_.constant(operand); tensor && tensor->rank() <= layout_.size()) {
      return tensor->byte_size() <= folding::trivial_bytes || dies() ||
             refuse("that would copy a weight which others read");
    }
    if (!has_full_rank(operand)) return refuse("an operand of lower rank would need more nodes");
    if (is_layer_result(operand)) return refuse("a Transpose would part nodes that runtimes fuse");
    add_transpose_of(operand);
    return true;
  }

  bool weigh_results(const Relayout& step) {
    const Node& node = step.node();
    const Ints layout = step.result_layout(layout_);
    const bool leaves_last_axes = step.leaves_last_axes(layout_);
    if (leaves_last_axes && node.is({"Softmax", "LogSoftmax"})) {
      if (node.opset() < 13) return refuse("before opset 13, Softmax needs its axis last");
      // Along any other axis, a runtime may transpose there and back.
      spent_.insert(spent_.end(), 2, traffic_of(node.output(), facts_));
    }
    for (const Value& result : node.outputs()) {
      if (!result) continue;
      const bool is_same = is_same_in(layout, result, facts_);
      bool is_needed = result.is_output();
      for (const Use& use : result.uses()) {
        if (is_inside(use) && is_made_inside(result)) {
          if (leaves_last_axes && has_trait(node, Trait::reduces) && is_recombined(result)) {
            return refuse("runtimes fuse a normalisation only along the last axes");
          }
        } else if (const auto perm = edge_permutation(use.node, layout.size())) {
          if (std::ranges::is_sorted(composed(layout, *perm))) {
            saved_.push_back(traffic_of(result, facts_));
          }
        } else if (!is_same && may_fuse_into(node, use.node)) {
          return refuse("a Transpose would part nodes that runtimes fuse");
        } else {
          is_needed = true;
        }
      }
      if (is_needed) needed_.insert(node);
      if (is_needed && !is_same) add_transpose_of(result);
    }
    return true;
  }

  /// Whether a statistic goes into arithmetic, as in a normalisation.
  static bool is_recombined(const Value& statistic) {
    return std::ranges::any_of(statistic.uses(), [](const Use& use) {
      return has_trait(use.node, Trait::broadcasts) || use.node.is({"Sqrt", "Clip"});
    });
  }

  /// Null if it is a constant of a type that cannot be computed with.
  Value moved_operand(const Value& operand, const Node& reader) const {
    if (const auto perm = entry_permutation(operand)) {
      return transposed_before(reader, operand.producer()->input(0), *perm);
    }
    if (is_same_in(layout_, operand, facts_)) return operand;
    auto tensor = facts_.constant(operand);
    if (!tensor) return transposed_before(reader, operand, inverted(layout_));
    Ints dims = tensor->dims();
    dims.insert(dims.begin(), layout_.size() - dims.size(), 1);
    tensor = tensor->reshaped(dims);
    const Node transpose = *transposed_before(reader, operand, inverted(layout_)).producer();
    const Evaluation result = evaluate(transpose, {tensor}, SIZE_MAX);
    return result ? Builder::before(reader).constant(*result.outputs.front(), new_name(operand))
                  : Value();
  }

  /// Not the old name, which would pass for the same contents when two models are compared.
  static std::string new_name(const Value& old) {
    const std::string suffix = "_transposed";
    return old.name().substr(0, old.name().rfind(suffix)) + suffix;
  }

  bool rebuild(const Relayout& step) {
    const Node& node = step.node();
    std::vector<Value> inputs = node.inputs();
    for (std::size_t i = 0; i < inputs.size() && follows_layout(node, i); ++i) {
      if (!inputs[i]) continue;
      Value& moved = moved_[inputs[i]];
      if (!moved) moved = moved_operand(inputs[i], node);
      if (!moved) return false;
      inputs[i] = moved;
    }
    const Node made = step.build(std::move(inputs), layout_, facts_);
    const Ints layout = step.result_layout(layout_);
    std::vector<Value> restored(node.output_count());
    for (std::size_t i = 0; i < restored.size(); ++i) {
      const Value old = node.output(i);
      const Value result = made.output(i);
      if (!old) continue;
      result.rename(node.graph().unique_name(new_name(old)));
      if (is_made_inside(old)) moved_[old] = result;
      for (const Use& use : old.uses()) {
        if (const auto perm = edge_permutation(use.node, layout.size())) {
          patch_.replace(use.node, transposed_before(use.node, result, composed(layout, *perm)));
        }
      }
      // One that only the old nodes read goes with them.
      if (needed_.contains(node)) {
        restored[i] =
            is_same_in(layout, old, facts_) ? result : transposed_before(node, result, layout);
      }
    }
    if (needed_.contains(node)) patch_.replace(node, restored);
    return true;
  }

  Ints layout_;
  Patch& patch_;
  const Inference& facts_;
  std::vector<Relayout> steps_;
  std::unordered_set<Node> members_;
  /// The members whose results are still wanted as they were.
  std::unordered_set<Node> needed_;
  std::unordered_set<Value> weighed_;
  std::unordered_map<Value, Value> moved_;
  /// One entry for each Transpose that goes.
  std::vector<Traffic> saved_;
  std::vector<Traffic> spent_;
  std::size_t added_ = 0;
  std::string refusal_;
};

/// The layouts in which one of the region's Transposes would do nothing.
std::vector<Ints> layouts_for(const Region& region, const Inference& facts) {
  constexpr std::size_t most_layouts = 4;
  std::vector<Ints> layouts;
  for (const Node& transpose : region.transposes) {
    auto perm = transpose.input(0) ? permutation_of(transpose, facts) : std::nullopt;
    if (!perm || std::ranges::is_sorted(*perm)) continue;
    const auto source = transpose.input(0).producer();
    if (source && &source->graph() == &transpose.graph() &&
        std::ranges::binary_search(region.nodes, *source, &Node::precedes)) {
      perm = inverted(*perm);
    }
    if (std::ranges::count(layouts, *perm) == 0) layouts.push_back(*perm);
    if (layouts.size() == most_layouts) break;
  }
  return layouts;
}

Outcome merge_transposes_around(const Node& transpose, Patch& patch, RegionFinder& regions) {
  Outcome first = no_match;
  for (const Region& region : regions.around(transpose)) {
    for (const Ints& layout : layouts_for(region, patch.facts())) {
      Outcome outcome = Move(layout, patch).attempt(region);
      // What a half-built move has added is undone only when the rule returns.
      if (outcome.applied || !patch.added().empty()) return outcome;
      if (first.reason.empty()) first = std::move(outcome);
    }
  }
  return first;
}

}  // namespace

void add_transpose_moves(Rules& rules, const std::shared_ptr<Lookahead>& lookahead) {
  rules.push_back(
      {"merge-transposes-around", {"Transpose"}, [lookahead](const Node& node, Patch& patch) {
         return merge_transposes_around(node, patch, lookahead->regions);
       }});
}

}  // namespace onnx_surgeon::rules
