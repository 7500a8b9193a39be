// Pairing each finding with the repair that removes it, by mending a copy.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "mending.h"
#include "onnx_surgeon/passes/target.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon {
namespace mending {
namespace {

template <class Map, class Key>
std::string text_at(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? "" : found->second;
}

/// What mending would do. The model is as it was afterwards.
class Trial {
 public:
  Trial(Model& model, const Target& target, bool dequantize) {
    const Transaction undone(model);
    result_ = mend(model, target, dequantize);
    for (const Finding& left : result_.left.all) {
      if (left.node) stuck_.try_emplace(result_.history.origin_of(left.node), &left);
      if (!left.node) stuck_places_.emplace(place_of(left));
    }
  }
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  bool is_complete() const { return result_.left.all.empty(); }

  /// Empty if the finding stays.
  std::string repair_of(const Finding& finding) const {
    if (!finding.node)
      return stuck_places_.contains(place_of(finding)) ? "" : text_at(result_.done, finding.kind);
    if (stuck_.contains(finding.node)) return "";
    for (const std::string& repair :
         {text_at(result_.history.repairs, finding.node),
          text_at(result_.history.nearby_repairs, finding.node), result_.detour,
          text_at(result_.done, Finding::Kind::opset)}) {
      if (!repair.empty()) return repair;
    }
    return "remove it, as nothing needs it or what reads it is mended";
  }

  std::string obstacle_of(const Finding& finding) const {
    if (!finding.node) return text_at(result_.obstacles, finding.kind);
    std::string refusal = text_at(result_.history.refusals, finding.node);
    const auto left = stuck_.find(finding.node);
    if (!refusal.empty() || left == stuck_.end() || left->second->node == finding.node)
      return refusal;
    return "its repair would leave " + left->second->cause;
  }

  /// What is left, and is not among the findings from before.
  std::vector<Finding> new_findings(const std::vector<Finding>& before) const {
    std::unordered_set<Node> nodes;
    std::set<Place> places;
    for (const Finding& finding : before) {
      if (finding.node) nodes.insert(finding.node);
      if (!finding.node) places.insert(place_of(finding));
    }
    std::vector<Finding> found = result_.left.all;
    std::erase_if(found, [&](const Finding& left) {
      return left.node ? nodes.contains(result_.history.origin_of(left.node))
                       : places.contains(place_of(left));
    });
    return found;
  }

 private:
  using Place = std::tuple<Finding::Kind, std::string, std::string>;
  static Place place_of(const Finding& finding) {
    return {finding.kind, finding.subject, finding.domain};
  }

  Mending result_;
  std::unordered_map<Node, const Finding*> stuck_;
  std::set<Place> stuck_places_;
};

class Grouping {
 public:
  explicit Grouping(std::vector<Objection>& objections) : objections_(objections) {}

  /// `verdict` holds all but the subjects. Its note is that of the group's first finding.
  void add(const Finding& finding, Objection verdict) {
    const auto [entry, is_new] = positions_.try_emplace(
        {verdict.cause, verdict.repair, verdict.needs_dequantize}, objections_.size());
    if (is_new) objections_.push_back(std::move(verdict));
    Objection& objection = objections_[entry->second];
    if (!finding.subject.empty()) objection.subjects.push_back(finding.subject);
    if (finding.node) objection.nodes.push_back(finding.node_name);
  }

 private:
  std::vector<Objection>& objections_;
  std::map<std::tuple<std::string, std::string, bool>, std::size_t> positions_;
};

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + "; " + second;
}

void add_verdicts(Model& model, const Target& target, const std::vector<Finding>& findings,
                  Grouping& groups) {
  const Trial exact(model, target, false);
  std::optional<Trial> rounding;
  if (!exact.is_complete()) rounding.emplace(model, target, true);
  const Trial& last = rounding ? *rounding : exact;
  for (const Finding& finding : findings) {
    Objection verdict{.cause = finding.cause, .repair = exact.repair_of(finding)};
    if (verdict.repair.empty()) {
      verdict.repair = last.repair_of(finding);
      verdict.needs_dequantize = !verdict.repair.empty();
    }
    if (verdict.repair.empty()) verdict.note = joined(finding.note, last.obstacle_of(finding));
    groups.add(finding, std::move(verdict));
  }
  for (const Finding& finding : last.new_findings(findings))
    groups.add(finding, {.cause = "after the repairs, " + finding.cause, .note = finding.note});
  if (!rounding || !rounding->is_complete()) return;
  for (const Finding& finding : exact.new_findings(findings)) {
    groups.add(finding, {.cause = "after the repairs, " + finding.cause,
                         .repair = "compute in floats",
                         .needs_dequantize = true});
  }
}

}  // namespace
}  // namespace mending

TargetCheck check_target(const Model& model, const Target& target) {
  using mending::Finding;
  TargetCheck check{.target = printable(target.name),
                    .release = printable(target.release),
                    .checked = printable(target.checked)};
  mending::Grouping groups(check.objections);
  Model copy = model.clone();
  mending::Findings findings = mending::find_objections(copy, target);
  if (findings.has(Finding::Kind::functions)) {
    for (const Finding& finding : findings.all) {
      if (finding.kind == Finding::Kind::functions && !target.functions)
        groups.add(finding, {.cause = finding.cause, .repair = "inline them"});
    }
    mending::open_functions(copy, target);
    findings = mending::find_objections(copy, target);
  }
  findings.doubts.append_to(check.doubts);
  if (!findings.all.empty()) mending::add_verdicts(copy, target, findings.all, groups);
  return check;
}

std::vector<std::string> details_of(const Objection& objection) {
  constexpr std::size_t most_shown = 3;
  const std::vector<std::string>& subjects = objection.subjects;
  // One more line is no longer than saying that there is one more.
  const std::size_t shown = subjects.size() > most_shown + 1 ? most_shown : subjects.size();
  std::vector<std::string> lines(subjects.begin(),
                                 subjects.begin() + static_cast<std::ptrdiff_t>(shown));
  if (shown < subjects.size()) lines.push_back(fmt::format("and {} more", subjects.size() - shown));
  if (objection.repair.empty()) {
    lines.push_back(objection.note.empty() ? "no repair" : "no repair: " + objection.note);
  } else {
    lines.push_back(fmt::format(
        "repair{}: {}", objection.needs_dequantize ? ", with " + spell_flag("dequantize") : "",
        objection.repair));
  }
  return lines;
}

}  // namespace onnx_surgeon
