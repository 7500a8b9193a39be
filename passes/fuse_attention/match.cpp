#include "match.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "onnx_surgeon/shapes.h"
#include "onnx_surgeon/traits.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon::attention {
namespace {

using StepKind = ScoreStep::Kind;

/// How many nodes are looked at on either side of a Softmax.
constexpr int most_visits = 64;

/// A Where that sets probabilities to zero.
struct Zeroing {
  StepKind kind;
  Value condition;
  Value probabilities;
};

/// Walks back from the second product to the Softmax, and on to the first product.
class Matcher {
 public:
  explicit Matcher(Sizes& sizes) : sizes_(sizes), facts_(sizes.facts()) {}

  std::optional<Candidate> match(const Product& mixing) {
    found_.mixing = mixing;
    if (!reach_softmax()) return std::nullopt;
    const Value scores = found_.softmax.input(0);
    const std::size_t rank = sizes_.of(scores).size();
    if (!found_.mixing.left.is_in_order() ||
        normalize_axis(found_.softmax.int_attribute("axis", -1), rank) != rank - 1) {
      object("it does not normalise over the keys, as the last axis");
    }
    visits_ = 0;
    const std::vector<Node> after_softmax = path_;
    if (reach_product(scores)) {
      for (const Node& node : after_softmax | std::views::reverse) {
        if (node.is("Reshape")) sizes_.learn(node);
      }
      check_operands();
      check_zeroing();
      check_path();
    } else {
      object("its input is not a matrix product, scaled and masked" + dead_end_);
    }
    return found_;
  }

 private:
  void object(const std::string& reason) {
    if (found_.obstacle.empty()) found_.obstacle = reason;
  }

  bool changes_nothing_or_type(const Node& node) const {
    return passes_through(node, facts_) ||
           (node.is({"Cast", "CastLike"}) && is_floating(facts_.dtype(node.input(0))) &&
            is_floating(facts_.dtype(node.output())));
  }

  /// The input of `node` that holds the probabilities, or null.
  Value probabilities_before(const Node& node) {
    if (changes_nothing_or_type(node)) return node.input(0);
    if (has_trait(node, Trait::reshapes)) {
      return found_.mixing.left.is_in_order() || sizes_.keeps_last_axes(node, 2) ? node.input(0)
                                                                                 : Value();
    }
    if (!node.is("Where")) return {};
    const bool drops = number_in(node.input(1), facts_) == 0.0;
    if (!drops && number_in(node.input(2), facts_) != 0.0) return {};
    const Value kept = node.input(drops ? 2 : 1);
    const auto test = node.input(0).producer_if("IsNaN");
    if (drops && test && test->input(0) == kept) {
      path_.push_back(*test);
      found_.guards_nans = true;
    } else {
      zeroings_.push_back(
          {drops ? StepKind::drop_where : StepKind::keep_where, node.input(0), kept});
    }
    return kept;
  }

  bool reach_softmax() {
    View& view = found_.mixing.left;
    for (; visits_ < most_visits; ++visits_) {
      const auto node = view.value.producer();
      if (!node || node->output() != view.value) return false;
      path_.push_back(*node);
      if (node->is("Softmax")) {
        found_.softmax = *node;
        return true;
      }
      if (const auto earlier = view.before_transpose()) {
        view = *earlier;
        continue;
      }
      const Value earlier = probabilities_before(*node);
      const std::size_t rank = sizes_.of(earlier).size();
      if (rank < 2) return false;
      if (rank != view.rank()) {
        if (!view.is_in_order()) return false;
        view.perm.resize(rank);
        std::iota(view.perm.begin(), view.perm.end(), 0);
      }
      view.value = earlier;
    }
    return false;
  }

  /// Softmax(x - ReduceMax(x)) is Softmax(x).
  std::optional<Node> maximum_subtracted(const Node& node) const {
    const auto maximum = node.is("Sub") ? node.input(1).producer_if("ReduceMax") : std::nullopt;
    if (!maximum || maximum->input(0) != node.input(0) || node.output() != found_.softmax.input(0))
      return std::nullopt;
    const auto axes = facts_.ints(*maximum, "axes");
    const std::size_t rank = sizes_.of(node.output()).size();
    const bool is_by_row = axes && axes->size() == 1 &&
                           normalize_axis(axes->front(), rank) == rank - 1 &&
                           maximum->int_attribute("keepdims", 1) == 1;
    return is_by_row ? maximum : std::nullopt;
  }

  /// What `node` does to the scores, if they are its input number `side`.
  std::optional<ScoreStep> step_of(const Node& node, std::size_t side) const {
    if (node.is("Tanh")) return ScoreStep{StepKind::tanh};
    if (node.is("Where")) {
      if (side == 0) return std::nullopt;
      return ScoreStep{side == 1 ? StepKind::keep_where : StepKind::drop_where, node.input(0),
                       node.input(3 - side)};
    }
    if (node.is("Clip") && side == 0 && node.input(1) && !node.input(2))
      return ScoreStep{StepKind::clamp, node.input(1)};
    if (node.input_count() != 2) return std::nullopt;
    const Value other = node.input(1 - side);
    if (node.is({"Add", "Sum"})) return ScoreStep{StepKind::add, other};
    if (node.is("Max")) return ScoreStep{StepKind::clamp, other};
    if (node.is("Sub") && side == 0) return ScoreStep{StepKind::subtract, other};
    const bool divides = node.is("Div") && side == 0;
    if (!divides && !node.is("Mul")) return std::nullopt;
    if (const auto number = number_in(other, facts_))
      return ScoreStep{.number = divides ? 1 / *number : *number};
    return ScoreStep{divides ? StepKind::divide : StepKind::multiply, other};
  }

  /// Whether `node` may repeat `input` along the queries or keys, as it does a bias.
  bool is_stretched(Value input, const Node& node) const {
    const Shape before = sizes_.of(input);
    const Shape after = sizes_.of(node.output());
    if (before.size() < 2 || after.size() < 2) return true;
    return std::ranges::any_of(Ints{1, 2}, [&](std::int64_t back) {
      return before.end()[-back] == 1 && after.end()[-back] != 1 && is_traced(after.end()[-back]);
    });
  }

  /// On success, it has noted the nodes and steps from the product up to `scores`.
  bool reach_product(Value scores) {
    const auto node = scores.producer();
    if (!node || node->output() != scores || ++visits_ > most_visits) return false;
    if (!reach_product_through(*node)) return false;
    if (node->is("Reshape")) sizes_.learn(*node);
    path_.push_back(*node);
    return true;
  }

  /// The scores are stacked as the queries are, where the keys are so too.
  void note_stack() {
    const Shape queries = found_.scoring.left.shape(sizes_);
    const Shape keys = found_.scoring.right.shape(sizes_);
    const Shape scores = sizes_.of(found_.scoring.node.output());
    if (queries.size() != scores.size() || keys.size() != scores.size()) return;
    for (std::size_t axis = 0; axis + 2 < scores.size(); ++axis) {
      if (queries[axis] == keys[axis]) sizes_.note(scores[axis], queries[axis]);
    }
  }

  bool reach_product_through(const Node& node) {
    if (const auto product = as_product(node, sizes_)) {
      found_.scoring = std::ranges::is_sorted(product->perm) ? *product : product->flipped();
      if (!std::ranges::is_sorted(found_.scoring.perm)) return false;
      note_stack();
      if (!node.input(2)) return true;
      if (node.float_attribute("beta", 1) != 1) return false;
      found_.steps.push_back(
          {.kind = StepKind::add, .operand = node.input(2), .shape = sizes_.of(node.output())});
      return true;
    }
    if (changes_nothing_or_type(node) || has_trait(node, Trait::reshapes))
      return reach_product(node.input(0));
    if (const auto maximum = maximum_subtracted(node)) {
      path_.push_back(*maximum);
      return reach_product(node.input(0));
    }
    for (std::size_t side = 0; side < node.input_count(); ++side) {
      auto step = step_of(node, side);
      if (!step || is_stretched(node.input(side), node) || !reach_product(node.input(side)))
        continue;
      sizes_.assume_not_enlarged(node.input(side), node.output());
      step->shape = sizes_.of(node.output());
      found_.steps.push_back(*step);
      return true;
    }
    if (dead_end_.empty()) dead_end_ = ": it comes through " + printable(node.qualified_type());
    return false;
  }

  void check_operands() {
    const auto is_weight = [](const View& view) {
      return view.rank() == 2 && look_through(view.value, {"Transpose", "Cast"}).constant();
    };
    if (is_weight(found_.scoring.right) && is_weight(found_.mixing.right))
      object("it lies between two linear layers");
  }

  /// Zeroing probabilities changes only wholly masked rows, if it is by the mask of the last step.
  void check_zeroing() {
    const auto source = [&](Value value) {
      return look_through(value, [&](const Node& node) { return passes_through(node, facts_); });
    };
    for (const Zeroing& zeroing : zeroings_) {
      ScoreStep* last = found_.steps.empty() ? nullptr : &found_.steps.back();
      if (last && last->kind == zeroing.kind && last->shape == sizes_.of(zeroing.probabilities) &&
          source(last->operand) == source(zeroing.condition)) {
        last->is_zeroed = true;
      } else {
        object("its result is masked again");
      }
    }
  }

  void check_path() {
    const auto is_on_path = [&](const Node& node) {
      return node == found_.mixing.node || std::ranges::find(path_, node) != path_.end();
    };
    for (const Node& node : path_) {
      if (has_trait(node, Trait::reshapes) && !passes_through(node, facts_)) {
        if (!sizes_.keeps_last_axes(node, 2))
          object("its scores are reshaped, and not provably to as many queries and keys");
        found_.regroupings.push_back(sizes_.of(node.output()));
      }
      for (const Value result : node.outputs()) {
        if (!result) continue;
        if (result.is_output()) object("its scores or probabilities are an output");
        for (const Use& use : result.uses()) {
          if (is_on_path(use.node)) continue;
          const bool is_turned = node.is({"Transpose", "ReduceMax"});
          if (use.node.is("Shape") && !is_turned) {
            found_.shape_readers.push_back(use.node);
          } else {
            object("its scores or probabilities are also read by " +
                   printable(use.node.qualified_type()));
          }
        }
      }
    }
  }

  Sizes& sizes_;
  const Inference& facts_;
  Candidate found_{};
  /// The nodes that fusing makes needless.
  std::vector<Node> path_;
  std::vector<Zeroing> zeroings_;
  std::string dead_end_;
  int visits_ = 0;
};

}  // namespace

std::optional<Candidate> find_candidate(const Node& node, Sizes& sizes) {
  const auto product = as_product(node, sizes);
  if (!product || node.input(2)) return std::nullopt;
  const auto found = Matcher(sizes).match(*product);
  return found ? found : Matcher(sizes).match(product->flipped());
}

}  // namespace onnx_surgeon::attention
