#include "mending.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/toolkit.h"
#include "onnx_surgeon/unwrap.h"

namespace onnx_surgeon::mending {
namespace {

class Mender {
 public:
  Mender(Model& model, const Target& target, bool dequantize)
      : model_(model), target_(target), dequantize_(dequantize) {
    if (const auto range = target.opsets.find(""); range != target.opsets.end())
      opsets_ = range->second;
  }

  Mending run() {
    look();
    if (state_.left.all.empty()) return std::move(state_);
    const std::set<std::string> domains = domains_in_use(model_);
    if (state_.left.has(Kind::functions)) {
      state_.report.append(open_functions(model_, target_));
      state_.done[Kind::functions] = "inline them";
      look();
    }
    free_outputs();
    mend_opset_and_nodes();
    keep_if_it_helps([&] { return open_decided_branches(); });
    try_other_opsets();
    mend_imports(domains);
    mend_ir_version();
    if (state_.left.has(Kind::order)) {
      for (Graph* graph : model_.graphs()) graph->sort();
      note(Kind::order, "sort the nodes");
    }
    look();
    return std::move(state_);
  }

 private:
  using Kind = Finding::Kind;

  void look() { state_.left = find_objections(model_, target_); }

  void note(Kind kind, const std::string& action) {
    state_.done[kind] = action;
    state_.report.append({.changes = 1, .notes = {action}});
  }

  bool convert_to(int opset) {
    try {
      state_.report.append(set_opset(model_, {.version = opset, .keep_ir_version = true}));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::io) throw;
      state_.obstacles[Kind::opset] = error.message();
      return false;
    }
    state_.done[Kind::opset] = fmt::format("convert the model to opset {}", opset);
    look();
    return true;
  }

  void enter_range() {
    if (state_.left.has(Kind::opset))
      convert_to(std::clamp(model_.opset(), opsets_.oldest, opsets_.newest));
  }

  /// The oldest in which the plugins can lower all that the target objects to.
  int opset_for_lowerings() const {
    const Inference facts(model_);
    int needed = 0;
    for (const Finding& finding : state_.left.all) {
      const CustomOperator* custom = finding.node ? find_custom_operator(finding.node) : nullptr;
      if (!custom || !custom->lower || facts.fault(finding.node)) continue;
      try {
        needed = std::max(needed, custom->minimum_opset ? custom->minimum_opset(finding.node, facts)
                                                        : opsets_.oldest);
      } catch (const Error&) {
        continue;  // The lowering will decline, and say why.
      }
    }
    return needed;
  }

  void mend_nodes_once() {
    if (!state_.left.has(Kind::node)) return;
    if (const int needed = opset_for_lowerings(); needed > model_.opset()) {
      // A model that holds only custom nodes need not import ONNX's own operators.
      if (model_.opset() == 0) model_.set_opset("", std::max(needed, opsets_.oldest));
      if (needed > model_.opset()) convert_to(needed);
    }
    state_.report.append(mend_nodes(model_, target_, dequantize_, state_.left, state_.history));
  }

  /// A lowering may need too new an opset, and a conversion may fail until a node is mended.
  void mend_opset_and_nodes() {
    enter_range();
    mend_nodes_once();
    const int opset = model_.opset();
    enter_range();
    if (model_.opset() != opset) mend_nodes_once();
  }

  /// The target may take in another opset what it refuses in this one.
  void try_other_opsets() {
    std::set<int> wanted;
    for (const Finding& finding : state_.left.all) {
      const auto opset = static_cast<int>(finding.violation.index);
      if (finding.violation.kind == Violation::Kind::opset && opsets_.contains(opset))
        wanted.insert(opset);
    }
    std::vector<int> nearest_first(wanted.begin(), wanted.end());
    const int present = model_.opset();
    std::ranges::stable_sort(nearest_first, {}, [&](int to) { return std::abs(to - present); });
    for (const int opset : nearest_first) {
      keep_if_it_helps([&] { return convert_to(opset); });
    }
  }

  /// An If hides that a branch never runs, and that nothing reads what goes into it.
  bool open_decided_branches() {
    const std::string name = "inline-if";
    const std::size_t count = rewrite(model_, {{name, {"If"}, inline_taken_branch}}).counts[name];
    if (count == 0) return false;
    state_.detour = "replace each If whose condition is fixed with its branch";
    state_.report.append({.changes = count,
                          .notes = {fmt::format("{}: {}", counted(count, "node"), state_.detour)},
                          .counts = {{name, count}, {"repairs", count}}});
    look();
    return true;
  }

  /// Makes a change that is no repair itself, and mends the nodes again.
  void keep_if_it_helps(const std::function<bool()>& change) {
    if (!state_.left.has(Kind::node)) return;
    const std::size_t before = state_.left.all.size();
    undo_unless([&] {
      if (change()) mend_nodes_once();
      return state_.left.all.size() < before && !state_.left.has(Kind::opset);
    });
  }

  /// PyTorch hands MaxPool's indices to such an If. Computing them another way would be wasted.
  void free_outputs() {
    const auto used = [&] {
      return std::ranges::count_if(state_.left.all, [](const Finding& finding) {
        return finding.violation.kind == Violation::Kind::used_output;
      });
    };
    if (const auto before = used(); before > 0)
      undo_unless([&] { return open_decided_branches() && used() < before; });
  }

  void undo_unless(const std::function<bool()>& succeeds) {
    Transaction transaction(model_);
    Mending before = state_;
    if (succeeds()) {
      transaction.commit();
    } else {
      state_ = std::move(before);
    }
  }

  bool means_the_same(const std::string& domain, int version) const {
    return std::ranges::all_of(model_.graphs(), [&](const Graph* graph) {
      return std::ranges::all_of(graph->nodes(), [&](const Node& node) {
        if (node.domain() != domain) return true;
        const auto revision = operator_revision(node.op_type(), node.opset(), domain);
        return revision && revision == operator_revision(node.op_type(), version, domain);
      });
    });
  }

  void mend_imports(const std::set<std::string>& used_before) {
    const std::set<std::string> used = domains_in_use(model_);
    for (const Finding& finding : state_.left.all) {
      if (finding.kind != Kind::other_opset) continue;
      const OpsetRange& range = target_.opsets.at(finding.domain);
      const int version = std::clamp(model_.opset(finding.domain), range.oldest, range.newest);
      if (means_the_same(finding.domain, version)) {
        model_.set_opset(finding.domain, version);
        note(Kind::other_opset,
             fmt::format("import opset {} of {}", version, quote(finding.domain)));
      } else {
        state_.obstacles[Kind::other_opset] = "one of its operators differs there";
      }
    }
    for (const std::string& domain : used_before) {
      if (!domain.empty() && !used.contains(domain) && model_.opset(domain) != 0)
        model_.remove_opset(domain);
    }
  }

  void mend_ir_version() {
    if (!target_.ir_version || model_.ir_version() <= *target_.ir_version) return;
    const std::string obstacle = lower_ir_version(model_, *target_.ir_version);
    if (obstacle.empty()) {
      note(Kind::ir_version, fmt::format("mark the model as IR version {}", model_.ir_version()));
    } else {
      state_.obstacles[Kind::ir_version] = "it is needed for " + obstacle;
    }
  }

  Model& model_;
  const Target& target_;
  bool dequantize_;
  OpsetRange opsets_;
  Mending state_;
};

}  // namespace

Mending mend(Model& model, const Target& target, bool dequantize) {
  return Mender(model, target, dequantize).run();
}

}  // namespace onnx_surgeon::mending
