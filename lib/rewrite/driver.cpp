// The worklist that runs inference, rules and the removal of dead nodes together.

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "infer/engine.h"
#include "ir/edit.h"
#include "rewrite/commit.h"

namespace onnx_surgeon {

using namespace detail;

namespace {

/// Whether some node's attribute is the caller's, which leaves rules nothing to judge by.
bool awaits_attributes(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node& node) {
    return node.has_attribute_references() ||
           std::ranges::any_of(node.subgraphs(),
                               [](Graph* inner) { return awaits_attributes(*inner); });
  });
}

class Driver {
 public:
  Driver(Model& model, const std::vector<Rule>& rules, const RewriteOptions& options,
         Sweeper& sweeper)
      : model_(data_of(model)),
        rules_(rules),
        options_(options),
        sweeper_(sweeper),
        facts_(model, {.trust_dim_names = options.trust_dim_names}),
        engine_(Access::engine(facts_)),
        keeper_(model_),
        applied_(rules.size()),
        budget_(10'000 +
                20 * (model_.nodes.size() + (model_.expands_too_far ? 0 : expanded_size(model)))) {
    engine_.unite_namesakes();
    for (const Rule& rule : rules) depth_ = std::max(depth_, rule.depth);
  }

  /// Visits each node once, producers first. What a change touches is visited again at once.
  void run(GraphData& graph) {
    std::vector<NodeData*> nodes;
    // Rules rely on `precedes`, and their own edits keep the order.
    sort_nodes(graph, nodes);
    const std::size_t of_outer_graphs = agenda_.size();
    agenda_.insert(agenda_.end(), nodes.rbegin(), nodes.rend());
    while (agenda_.size() > of_outer_graphs) {
      NodeData* node = agenda_.back();
      agenda_.pop_back();
      if (node->erased || mark(*node).visited) continue;
      visit(*node);
      // A subgraph's changes may erase the nodes around it, which must wait until it is done.
      drain(graph);
    }
  }

  /// Sharper inference makes ONNX's tools trip over wrong declarations that they had overlooked.
  void correct_declarations(Report& report) {
    for (const Graph* graph : model_.owner->graphs()) {
      if (graph->function()) continue;
      for (const NodeData* node = data_of(*graph).first; node; node = node->next) {
        for (ValueData* value : node->outputs) {
          if (value && value->type.is_known()) correct_declaration(handle(value), report);
        }
      }
    }
  }

  void summarise(Report& report) const {
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      report.changes += applied_[i];
      if (applied_[i] == 0) continue;
      report.notes.push_back(fmt::format("{}: {}", rules_[i].name, applied_[i]));
      report.counts[rules_[i].name] += applied_[i];
    }
    for (const auto& [id, refusal] : refusals_) {
      if (refusal.node->erased) continue;
      report.notes.push_back(describe(handle(refusal.node)) + " stays: " + refusal.reasons);
    }
  }

 private:
  struct Mark {
    bool visited = false;
    bool queued = false;
    /// Its subgraphs have been worked on.
    bool entered = false;
    /// Its inputs have changed since it was inferred.
    bool stale = true;
  };
  struct Refusal {
    NodeData* node;
    std::string reasons;
  };

  Mark& mark(const NodeData& node) {
    if (node.id >= marks_.size()) marks_.resize(model_.nodes.size());
    return marks_[node.id];
  }

  void enqueue(NodeData& node) {
    if (!std::exchange(mark(node).queued, true)) queue_.push_back(&node);
  }

  /// Visits the queued nodes that are in `graph` or inside it.
  void drain(const GraphData& graph) {
    std::vector<NodeData*> outside;
    while (!queue_.empty()) {
      NodeData& node = *queue_.front();
      queue_.pop_front();
      if (node.erased) continue;
      if (!ancestor_in(graph, &node)) {
        outside.push_back(&node);
        continue;
      }
      mark(node).queued = false;
      visit(node);
    }
    if (!graph.holder) return;
    waiting_.insert(waiting_.end(), outside.begin(), outside.end());
  }

  void refresh(NodeData& node) {
    if (!std::exchange(mark(node).stale, false) || !engine_.refresh(handle(&node))) return;
    for (const ValueData* output : node.outputs) {
      if (!output) continue;
      for (const UseData& use : output->uses) touch(*use.node);
    }
  }

  void visit(NodeData& node) {
    mark(node).visited = true;
    refresh(node);
    // A rule that edits the node brings it here again, so its subgraphs can wait until then.
    if (try_rules(node) || !options_.subgraphs || std::exchange(mark(node).entered, true)) return;
    const auto bodies = handle(&node).subgraphs();
    if (bodies.empty()) return;
    auto earlier = std::exchange(queue_, {});
    const std::size_t first_waiting = waiting_.size();
    for (Graph* body : bodies) run(data_of(*body));
    queue_ = std::move(earlier);
    queue_.insert(queue_.end(), waiting_.begin() + static_cast<std::ptrdiff_t>(first_waiting),
                  waiting_.end());
    waiting_.resize(first_waiting);
    touch(node);
  }

  const std::vector<std::size_t>& rules_for(NodeData& node) {
    const Operator& op = *node.op;
    if (op.index >= rules_by_operator_.size()) rules_by_operator_.resize(op.index + 1);
    auto& found = rules_by_operator_[op.index];
    if (found) return *found;
    const std::string root = handle(&node).qualified_type();
    found.emplace();
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      const auto& roots = rules_[i].roots;
      if (roots.empty() || std::ranges::find(roots, root) != roots.end()) found->push_back(i);
    }
    return *found;
  }

  bool try_rules(NodeData& data) {
    const Node node = handle(&data);
    if (options_.explain) refusals_.erase(data.id);
    for (const std::size_t index : rules_for(data)) {
      const Checkpoint before(model_);
      Patch patch = Access::make<Patch>(Builder::before(node), facts_, before.journal);
      Access::set_checking(patch, options_.check_nodes);
      const Outcome outcome = apply(rules_[index], node, patch);
      if (outcome.applied) {
        count(index);
        const bool inlines = !data.erased && (!node.is_standard() || !node.subgraphs().empty());
        commit(patch, before, model_, sweeper_);
        keeper_.tidy(model_, before);
        if (inlines) put_on_agenda(before, *data.graph);
        follow_changes(before, !inlines);
        if (!data.erased) touch(data);
        return true;
      }
      roll_back(model_, before.journal);
      if (options_.explain && !outcome.reason.empty()) {
        auto& reasons = refusals_.try_emplace(data.id, Refusal{&data, ""}).first->second.reasons;
        reasons += fmt::format("{}{} ({})", reasons.empty() ? "" : "; ", outcome.reason,
                               rules_[index].name);
      }
    }
    return false;
  }

  static Outcome apply(const Rule& rule, const Node& node, Patch& patch) {
    try {
      return rule.apply(node, patch);
    } catch (Error& error) {
      if (!node.is_erased()) error.at(node);
      error.at("rule " + rule.name);
      throw;
    }
  }

  void count(std::size_t rule) {
    ++applied_[rule];
    if (budget_ <= last_applications) cycling_.insert(rules_[rule].name);
    if (--budget_ > 0) return;
    std::string names;
    for (const std::string& name : cycling_) names += (names.empty() ? "" : ", ") + quote(name);
    throw Error(ErrorCode::limit_exceeded, "rewriting does not end; these rules cycle: " + names);
  }

  /// A node's inputs, or what is known of them, have changed.
  void touch(NodeData& node) {
    NodeData* reader = node.is_graph_results() ? node.graph->holder : &node;
    if (!reader || reader->erased) return;
    mark(*reader).stale = true;
    if (mark(*reader).visited) enqueue(*reader);
  }

  /// A change may complete a pattern whose root lies a few nodes further on.
  void revisit_below(const ValueData& value, int depth) {
    constexpr std::size_t most_readers = 4;
    if (depth == 0 || value.uses.size() > most_readers) return;
    for (const UseData& use : value.uses) {
      NodeData& reader = *use.node;
      if (reader.is_graph_results() || !mark(reader).visited || mark(reader).queued) continue;
      enqueue(reader);
      if (reader.outputs.size() > most_readers) continue;
      for (const ValueData* output : reader.outputs) {
        if (output) revisit_below(*output, depth - 1);
      }
    }
  }

  /// An inlined body is visited as if it had stood there from the start: each node is finished
  /// before the next, which rules that remember earlier nodes rely on.
  void put_on_agenda(const Checkpoint& before, const GraphData& graph) {
    for (std::size_t at = model_.journal.size(); at-- > before.journal;) {
      const Change& change = model_.journal[at];
      if (change.kind == Change::Kind::node_added && change.node->graph == &graph) {
        agenda_.push_back(change.node);
      }
    }
  }

  void follow_changes(const Checkpoint& before, bool queues_new_nodes) {
    for (std::size_t at = before.journal; at < model_.journal.size(); ++at) {
      const Change& change = model_.journal[at];
      const bool is_new = change.kind == Change::Kind::node_added && !change.node->erased;
      if (is_new && queues_new_nodes) enqueue(*change.node);
      if (change.kind == Change::Kind::value_erased) engine_.discard(*change.value);
      if (change.kind != Change::Kind::input) continue;
      touch(*change.node);
      if (!change.node->erased && !change.node->outputs.empty() && change.node->outputs.front()) {
        revisit_below(*change.node->outputs.front(), depth_);
      }
      // A value that has lost a reader may now have few enough for a rule.
      const ValueData* lost = change.value;
      if (!lost || lost->erased) continue;
      if (lost->producer || !lost->tensor || lost->tensor->byte_size() > small_weight_bytes) {
        revisit_below(*lost, lost->producer ? depth_ : 1);
      }
      if (lost->producer && lost->uses.empty()) touch(*lost->producer);
    }
  }

  void correct_declaration(const Value& value, Report& report) {
    Type correct = engine_.reconciled_type(value, false);
    if (correct == value.type()) return;
    if (value.is_output() && !value.graph().owner()) {
      report.warnings.push_back(fmt::format("output {} was declared {}, but is {}; corrected",
                                            quote(value.name()), to_string(value.type()),
                                            to_string(correct)));
    }
    value.set_type(std::move(correct));
  }

  static constexpr std::size_t last_applications = 100;
  static constexpr std::size_t small_weight_bytes = 256;

  ModelData& model_;
  const std::vector<Rule>& rules_;
  const RewriteOptions& options_;
  Sweeper& sweeper_;
  Inference facts_;
  Engine& engine_;
  WeightKeeper keeper_;
  std::vector<std::optional<std::vector<std::size_t>>> rules_by_operator_;
  std::vector<Mark> marks_;
  /// The nodes that await their first visit, the next one last.
  std::vector<NodeData*> agenda_;
  std::deque<NodeData*> queue_;
  /// Queued nodes outside the subgraph that is being worked on.
  std::vector<NodeData*> waiting_;
  std::vector<std::size_t> applied_;
  std::size_t budget_;
  int depth_ = 1;
  std::set<std::string> cycling_;
  std::map<std::size_t, Refusal> refusals_;
};

}  // namespace

Report rewrite(Model& model, const std::vector<Rule>& rules, const RewriteOptions& options) {
  Transaction transaction(model);
  Report report;
  Sweeper sweeper;
  sweeper.sweep(data_of(model.graph()), options.subgraphs);
  std::size_t functions = sweeper.sweep_functions(model);
  for (const Function* function :
       options.subgraphs ? model.functions() : std::vector<Function*>()) {
    sweeper.sweep(data_of(function->body()), true);
  }
  report.changes = sweeper.nodes() + sweeper.weights();
  if (report.changes > 0) {
    report.counts = {{"dead nodes", sweeper.nodes()}, {"dead weights", sweeper.weights()}};
    report.notes.push_back(
        fmt::format("dead nodes: {}, dead weights: {}", sweeper.nodes(), sweeper.weights()));
  }
  if (!rules.empty()) {
    Driver driver(model, rules, options, sweeper);
    driver.run(data_of(model.graph()));
    functions += sweeper.sweep_functions(model);
    for (const Function* function :
         options.subgraphs ? model.functions() : std::vector<Function*>()) {
      if (!awaits_attributes(function->body())) driver.run(data_of(function->body()));
    }
    driver.summarise(report);
    if (report.changes > 0) driver.correct_declarations(report);
  }
  functions += sweeper.sweep_functions(model);
  if (functions > 0) {
    report.notes.push_back(fmt::format("unused functions: {}", functions));
    report.counts["unused functions"] = functions;
  }
  report.changes += functions;
  transaction.commit();
  return report;
}

}  // namespace onnx_surgeon
