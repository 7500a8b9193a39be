// A repair whose new nodes the target all takes goes first. Failing that, one is taken on trust:
// its nodes may be repaired in turn. If they cannot be, all is undone and tried again without it.

#include "node_mending.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "general_repairs.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon::mending {
namespace {

using repairs::Repair;

/// Repairs of what repairs have written, so that two which undo each other come to an end.
constexpr int most_generations = 6;
constexpr int most_attempts = 4;

/// A node's id and a repair's position.
using Choice = std::pair<std::size_t, std::size_t>;

std::vector<Repair> repairs_for(const Findings& findings, bool dequantize,
                                const Violations& current) {
  std::vector<Repair> all = light_repairs(current);
  std::set<std::string> lowered;
  for (const Finding& finding : findings.all) {
    const CustomOperator* custom = finding.node ? find_custom_operator(finding.node) : nullptr;
    if (custom && custom->lower && lowered.insert(finding.node.qualified_type()).second)
      std::ranges::move(lowerings_of(finding.node.qualified_type(), *custom), back_inserter(all));
  }
  for (Repair& repair : repairs::node_repairs()) {
    if (dequantize || !repair.changes_rounding) all.push_back(std::move(repair));
  }
  all.push_back(writing_out());
  return all;
}

std::vector<Node> neighbours_of(const Node& node) {
  constexpr std::size_t most_readers = 64;
  std::vector<Node> found;
  for (const Value input : node.inputs()) {
    if (input && input.producer()) found.push_back(*input.producer());
  }
  for (const Value output : node.outputs()) {
    if (!output || output.use_count() > most_readers) continue;
    for (const Use& use : output.uses()) found.push_back(use.node);
  }
  return found;
}

/// One run of the rule driver.
class Attempt {
 public:
  Attempt(const Target& target, const std::vector<Repair>& repairs, Violations& current,
          const std::set<Choice>& banned, History& history)
      : target_(target),
        repairs_(repairs),
        current_(current),
        banned_(banned),
        history_(history),
        counts_(repairs.size()) {}

  Report run(Model& model) {
    const Inference facts(model);
    exempt_ = exempt_nodes(model, target_, TargetJudge(target_, facts));
    std::vector<Rule> rules{{.name = "judge", .apply = std::bind_front(&Attempt::judge, this)}};
    for (const bool on_trust : {false, true}) {
      for (std::size_t index = 0; index < repairs_.size(); ++index) {
        rules.push_back(repairs_[index].rule);
        rules.back().apply = std::bind_front(&Attempt::offer, this, index, on_trust);
      }
    }
    const Report driven = rewrite(model, rules);
    judge_.reset();
    return report(driven);
  }

  /// The repair that was taken on trust for this node, if one was.
  std::optional<Choice> trusted_for(const Node& node) const {
    const auto found = trusted_.find(node);
    return found == trusted_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  /// The first rule for every node: it tells the others what is wrong.
  Outcome judge(const Node& node, Patch& patch) {
    if (!judge_) judge_.emplace(target_, patch.facts());
    current_.clear();
    if (node.graph().function() || exempt_.contains(node)) return no_match;
    current_ = judge_->violations(node);
    std::erase_if(current_, [](const Violation& violation) { return violation.is_doubt; });
    return no_match;
  }

  static Outcome try_repair(const Repair& repair, const Node& node, Patch& patch) {
    try {
      return repair.rule.apply(node, patch);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::io) throw;
      return decline(error.message());
    }
  }

  Outcome offer(std::size_t index, bool on_trust, const Node& node, Patch& patch) {
    if (current_.empty()) return no_match;
    const Choice choice{node.id(), index};
    const int generation = generations_[node];
    if (generation == most_generations || applied_.contains(choice) ||
        (on_trust && banned_.contains(choice))) {
      return no_match;
    }
    const Repair& repair = repairs_[index];
    const std::vector<Node> neighbours = neighbours_of(node);
    Outcome outcome = try_repair(repair, node, patch);
    if (!outcome.reason.empty()) history_.refusals.try_emplace(node, outcome.reason);
    if (!outcome.applied) return no_match;
    const std::vector<Node> added = patch.added();
    const auto may_stay = [&](const Node& each) {
      return (on_trust && (!repair.must_suffice || each.is("Cast"))) || judge_->accepts(each);
    };
    if (!std::ranges::all_of(added, may_stay)) return no_match;

    ++counts_[index];
    if (const std::string caveat = repair.caveat ? repair.caveat(node) : ""; !caveat.empty())
      caveats_.add(describe(node), caveat);
    applied_.insert(choice);
    if (on_trust) trusted_.try_emplace(node, choice);
    history_.repairs.try_emplace(node, repair.summary);
    for (const Node& neighbour : neighbours)
      history_.nearby_repairs.try_emplace(neighbour, repair.summary);
    for (const Node& each : added) {
      history_.origins[each] = history_.origin_of(node);
      generations_[each] = generation + 1;
    }
    return outcome;
  }

  Report report(const Report& driven) const {
    Report result{.changes = driven.changes, .warnings = driven.warnings};
    std::map<std::string, std::size_t> by_summary;
    for (std::size_t index = 0; index < repairs_.size(); ++index) {
      if (counts_[index] == 0) continue;
      const Repair& repair = repairs_[index];
      result.counts[repair.rule.name] += counts_[index];
      result.counts["repairs"] += counts_[index];
      by_summary[repair.summary] += counts_[index];
    }
    for (const auto& [summary, count] : by_summary)
      result.notes.push_back(fmt::format("{}: {}", counted(count, "node"), summary));
    caveats_.append_to(result.warnings);
    if (const auto dead = driven.counts.find("dead nodes");
        dead != driven.counts.end() && dead->second > 0) {
      result.counts.insert(*dead);
      result.notes.push_back(counted(dead->second, "node") + ": remove it, as nothing needs it");
    }
    return result;
  }

  const Target& target_;
  const std::vector<Repair>& repairs_;
  Violations& current_;
  const std::set<Choice>& banned_;
  History& history_;
  std::vector<std::size_t> counts_;
  std::optional<TargetJudge> judge_;
  std::unordered_set<Node> exempt_;
  std::unordered_map<Node, int> generations_;
  std::unordered_map<Node, Choice> trusted_;
  std::set<Choice> applied_;
  Remarks caveats_;
};

}  // namespace

Node History::origin_of(const Node& node) const {
  const auto found = origins.find(node);
  return found == origins.end() ? node : found->second;
}

Report mend_nodes(Model& model, const Target& target, bool dequantize, Findings& findings,
                  History& history) {
  Violations current;
  const std::vector<Repair> repairs = repairs_for(findings, dequantize, current);
  std::set<Choice> banned;
  for (int attempts = 1;; ++attempts) {
    Transaction transaction(model);
    History tried = history;
    Attempt attempt(target, repairs, current, banned, tried);
    Report report = attempt.run(model);

    const std::size_t banned_before = banned.size();
    Findings after = find_objections(model, target);
    for (const Finding& left : after.all) {
      // What only another opset can cure is no fault of the repair.
      if (!left.node || left.violation.kind == Violation::Kind::opset) continue;
      const Node origin = tried.origin_of(left.node);
      const auto choice = origin == left.node ? std::nullopt : attempt.trusted_for(origin);
      if (!choice || attempts == most_attempts || !banned.insert(*choice).second) continue;
      history.refusals.try_emplace(
          origin, fmt::format("to {} would leave {}", repairs[choice->second].summary, left.cause));
    }
    if (banned.size() > banned_before) continue;
    history = std::move(tried);
    findings = std::move(after);
    transaction.commit();
    return report;
  }
}

}  // namespace onnx_surgeon::mending
