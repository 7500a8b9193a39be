// Sequences, Optionals and Ifs that can be resolved before the model runs.

#include <algorithm>
#include <set>

#include "onnx_surgeon/unwrap.h"
#include "rules.h"

namespace onnx_surgeon::rules {
namespace {

Outcome unwrap_known_elements(const Node& reader, Patch& patch) {
  constexpr std::size_t most_nodes_for_parts = 64;
  // Picking at run time takes more nodes, or a copy of all the elements.
  if (reader.is("SequenceAt") && !patch.facts().constant(reader.input(1))) {
    return decline("its position is known only at run time");
  }
  Outcome outcome = unwrap_sequence(reader, patch);
  if (!reader.is("ConcatFromSequence") || patch.added().size() <= most_nodes_for_parts)
    return outcome;
  // A sequence that is stacked at every step would cost the square of its length.
  const Value first = look_through(reader.input(0), [](const Node& edit) {
    return edit.is({"SequenceInsert", "SequenceErase", "Identity"}) &&
           edit.output().use_count() == 1;
  });
  if (first.use_count() > 1 || first.producer_if("SplitToSequence")) {
    return decline("its parts would take too many nodes");
  }
  return outcome;
}

/// Takes the node's own size off `budget`, with that of its subgraphs. False if it does not fit.
bool fits_in(const Node& node, std::size_t& budget) {
  if (budget == 0) return false;
  --budget;
  return std::ranges::all_of(node.subgraphs(), [&](const Graph* body) {
    return body->node_count() <= budget &&
           std::ranges::all_of(body->nodes(),
                               [&](const Node& inner) { return fits_in(inner, budget); });
  });
}

/// The nearest nodes of its graph that depend on a node's results, in order.
std::vector<Node> nodes_after(const Node& start) {
  std::size_t budget = 96;
  std::set<Node, bool (*)(const Node&, const Node&)> pending(
      [](const Node& a, const Node& b) { return a.precedes(b); });
  std::vector<Node> found;
  for (Node node = start;; found.push_back(node)) {
    for (const Value& output : node.outputs()) {
      if (!output || output.use_count() > budget) continue;
      for (Use use : output.uses()) {
        while (&use.node.graph() != &start.graph()) use.node = *use.node.graph().owner();
        pending.insert(use.node);
      }
    }
    if (pending.empty()) return found;
    node = pending.extract(pending.begin()).value();
    if (!fits_in(node, budget)) return found;
  }
}

/// Runtimes let others pass with a rank that ONNX forbids, as STFT and Range do.
bool is_strict_about_shapes(const Node& node, const Inference& facts) {
  if (node.is("Gemm")) return facts.type(node.input(0)).rank() != 1U;
  return has_trait(node, Trait::convolves | Trait::recurrent | Trait::pools | Trait::broadcasts) ||
         node.is({"Transpose", "Concat", "MatMul"});
}

/// Whether one of `later`, which can run as things stand, is certain to fail after this branch. It
/// asks inference about copies, which nothing reads.
bool dooms(const Node& choice, const Graph& branch, const std::vector<Node>& later, Patch& patch) {
  const Inference& facts = patch.facts();
  ValueMap values;
  const std::vector<Value> results = Builder::before(choice).splice(branch, values);
  for (std::size_t i = 0; i < results.size(); ++i) values[choice.output(i)] = results[i];
  values.erase(Value());
  return std::ranges::any_of(later, [&](const Node& node) {
    const Node copy = Builder::before(node).copy(node, values);
    return is_strict_about_shapes(copy, facts) && facts.fault(copy) && !facts.fault(node);
  });
}

// PyTorch exports squeeze(axis) as "if the size is 1". The rank is then unknown from there on,
// though a later layer often takes only one of the two.
Outcome inline_viable_branch(const Node& choice, Patch& patch, Lookahead& lookahead) {
  const Inference& facts = patch.facts();
  const Graph& first = choice.subgraph("then_branch");
  const Graph& second = choice.subgraph("else_branch");
  std::size_t budget = 16;
  if (facts.type(choice.output()).rank() || !fits_in(choice, budget) || !first.inputs().empty() ||
      !second.inputs().empty() || first.outputs().size() != choice.output_count() ||
      second.outputs().size() != choice.output_count() ||
      !facts.type(first.outputs().front()).rank() || !facts.type(second.outputs().front()).rank()) {
    return no_match;
  }
  const std::vector<Node> later = nodes_after(choice);
  const bool is_first_doomed = dooms(choice, first, later, patch);
  if (is_first_doomed == dooms(choice, second, later, patch)) {
    lookahead.left_an_if = true;
    return decline("the nodes after it do not tell which branch it takes");
  }
  std::vector<Node> trials = patch.added();
  std::erase_if(trials, [&](const Node& node) { return &node.graph() != &choice.graph(); });
  std::for_each(trials.rbegin(), trials.rend(), [](const Node& node) { node.erase(); });
  ValueMap values;
  return patch.replace(choice,
                       Builder::before(choice).splice(is_first_doomed ? second : first, values));
}

}  // namespace

void add_control_flow(Rules& rules, const std::shared_ptr<Lookahead>& lookahead) {
  rules.insert(
      rules.end(),
      {{"inline-viable-branch",
        {"If"},
        [lookahead](const Node& node, Patch& patch) {
          return inline_viable_branch(node, patch, *lookahead);
        }},
       {"unwrap-sequence",
        {"SequenceAt", "SequenceLength", "ConcatFromSequence"},
        unwrap_known_elements},
       {"unwrap-optional", {"OptionalHasElement", "OptionalGetElement"}, unwrap_optional}});
}

}  // namespace onnx_surgeon::rules
