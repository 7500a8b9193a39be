// The search: which edits are tried, and in what order.

#include "onnx_surgeon/reduce.h"

#include <algorithm>
#include <span>

#include "onnx_surgeon/passes/cleanup.h"
#include "onnx_surgeon/passes/inline.h"
#include "onnx_surgeon/toolkit.h"
#include "reduce/bodies.h"
#include "reduce/cut.h"
#include "reduce/trials.h"

namespace onnx_surgeon {
namespace reduction {
namespace {

/// The nodes that may go, producers first and depth first, so that a side branch lies together.
std::vector<Node> removable_nodes(const Graph& graph) {
  const std::unordered_set<Node> controls = loop_controls(graph.model());
  std::vector<Node> order;
  std::unordered_set<Node> seen;
  // A node is met twice: on the way to its producers, and back from them.
  std::vector<std::pair<Node, bool>> stack;
  const auto push_producers = [&](const std::vector<Value>& values) {
    for (auto value = values.rbegin(); value != values.rend(); ++value) {
      if (*value && &value->graph() == &graph && value->producer()) {
        stack.emplace_back(*value->producer(), false);
      }
    }
  };
  for (const Node& node : graph.nodes()) stack.emplace_back(node, false);
  push_producers(graph.outputs());
  while (!stack.empty()) {
    const auto [node, is_back] = stack.back();
    stack.pop_back();
    if (is_back && !node.is("Constant") && !controls.contains(node)) order.push_back(node);
    if (is_back || !seen.insert(node).second) continue;
    stack.emplace_back(node, true);
    push_producers(node.captures());
    push_producers(node.inputs());
  }
  return order;
}

void remove_unused_imports(Model& model) {
  std::unordered_set<std::string> used{"", "ai.onnx"};
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) used.insert(node.domain());
  }
  for (const Opset& opset : std::vector(model.opsets())) {
    if (!used.contains(opset.domain)) model.remove_opset(opset.domain);
  }
}

class Search {
 public:
  Search(const Model& model, const FailureTest& fails, const ReduceOptions& options)
      : trials_(model, fails, options),
        feed_(options.constants ? Feed::constant : Feed::input),
        run_(options.run) {}

  Reduction run() && {
    fix_sizes();
    do {
      shrink(main());
      if (feed_ == Feed::input) try_constants();
      tidy();
    } while (inline_calls() || replace_by_bodies());
    shrink_bodies();
    return trials_.result();
  }

 private:
  Graph& main() const { return trials_.model().graph(); }

  bool cut(std::span<const Node> nodes, Feed feed, std::string_view step) {
    std::vector<Node> left;
    std::ranges::remove_copy_if(nodes, std::back_inserter(left), &Node::is_erased);
    if (left.empty()) return false;
    const auto apply = [&](Case& subject) {
      // A body's output may need an Identity in the place of what goes.
      const std::size_t before = count_nodes(subject.model);
      return cut_out(subject, left, feed, run_) && count_nodes(subject.model) < before;
    };
    return trials_.attempt({step, apply, feed == Feed::bypass || left.front().graph().owner()});
  }

  /// Bisects for the most that can go from one end.
  void trim(const Graph& graph, bool from_start, Feed feed) {
    std::vector<Node> order = removable_nodes(graph);
    if (!from_start) std::ranges::reverse(order);
    std::size_t gone = 0;
    for (std::size_t too_many = order.size(); too_many - gone > 1;) {
      const std::size_t middle = (gone + too_many) / 2;
      const bool is_kept = cut(std::span(order).first(middle), feed,
                               from_start ? "cut the start off" : "cut the end off");
      (is_kept ? gone : too_many) = middle;
    }
  }

  /// Tries each run of `length` nodes, readers first.
  void sweep(const Graph& graph, std::size_t length) {
    const std::vector<Node> order = removable_nodes(graph);
    for (std::size_t end = order.size(); end > 0; end -= std::min(end, length)) {
      const auto nodes = std::span(order).first(end).last(std::min(end, length));
      if (!cut(nodes, feed_, "cut a part out")) cut(nodes, Feed::bypass, "bypassed a part");
    }
  }

  void shrink(const Graph& graph) {
    trim(graph, false, feed_);
    trim(graph, true, feed_);
    for (std::size_t length = SIZE_MAX; length > 3;) {
      length = std::min(length, removable_nodes(graph).size()) / 2;
      if (length > 1) sweep(graph, length);
    }
    for (std::size_t before = SIZE_MAX; before != trials_.kept();) {
      before = trials_.kept();
      sweep(graph, 1);
      if (!graph.owner()) drop_outputs();
    }
  }

  /// An output that other nodes read can go without any node going.
  void drop_outputs() {
    for (const Value& output : main().outputs()) {
      if (output.is_erased() || !output.is_output() || main().outputs().size() == 1) continue;
      trials_.attempt({"dropped an output", [&](Case& subject) {
                         main().remove_output(output);
                         cleanup(subject.model, {.drop_unused_inputs = true});
                         return true;
                       }});
    }
  }

  /// A failure may need the real values, from a test that feeds the model its own.
  void try_constants() {
    const std::size_t before = trials_.kept();
    trim(main(), true, Feed::constant);
    if (trials_.kept() == before) return;
    feed_ = Feed::constant;
    shrink(main());
  }

  void fix_sizes() {
    trials_.attempt({"fixed the sizes of the inputs", [&](Case& subject) {
                       const auto is_open = [](const Value& input) {
                         return !input.type().sizes();
                       };
                       if (std::ranges::none_of(main().required_inputs(), is_open)) return false;
                       fix_input_sizes(subject);
                       redeclare_outputs(subject, run_);
                       return true;
                     }});
  }

  void tidy() {
    trials_.attempt({"removed what is unused", [](Case& subject) {
                       cleanup(subject.model, {.drop_unused_inputs = true});
                       remove_unused_imports(subject.model);
                       return true;
                     }});
  }

  bool inline_all_but(const std::vector<std::string>& names) {
    return trials_.attempt({"inlined functions", [&](Case& subject) {
                              return inline_functions(subject.model, {names}).changes > 0;
                            }});
  }

  /// All the functions, or else one.
  bool inline_calls() {
    std::vector<std::string> names;
    for (const Function* function : trials_.model().functions()) names.push_back(function->name());
    if (names.empty()) return false;
    return inline_all_but({}) || std::ranges::any_of(names, [&](const std::string& name) {
             std::vector<std::string> others = names;
             std::erase(others, name);
             return inline_all_but(others);
           });
  }

  /// Puts one branch or iteration in the place of its If, Loop or Scan.
  bool replace_by_bodies() {
    const std::unordered_set<Node> controls = loop_controls(trials_.model());
    return std::ranges::any_of(graphs_under(main()), [&](const Graph* body) {
      if (!body->owner() || controls.contains(*body->owner()) || !can_unroll(*body)) return false;
      const auto apply = [&](Case& subject) {
        replace_owner(*body);
        cleanup(subject.model, {.drop_unused_inputs = true});
        redeclare_outputs(subject, run_);
        return true;
      };
      return trials_.attempt({"replaced a node by its body", apply, true});
    });
  }

  void shrink_bodies() {
    const std::size_t before = trials_.kept();
    for (const Graph* body : graphs_under(main())) {
      if (!body->is_erased() && body->owner()) shrink(*body);
    }
    if (trials_.kept() == before) return;
    tidy();
    shrink(main());
  }

  Trials trials_;
  Feed feed_;
  bool run_;
};

}  // namespace
}  // namespace reduction

Reduction reduce(const Model& model, const FailureTest& fails, const ReduceOptions& options) {
  return reduction::Search(model, fails, options).run();
}

}  // namespace onnx_surgeon
