#include "onnx_surgeon/passes/lower.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/rewrite.h"

namespace onnx_surgeon {
namespace {

bool is_named_by(const Node& node, const std::string& pattern) {
  const std::string qualified = node.domain() + "::" + node.op_type();
  return pattern == qualified || matches_glob(pattern, node.op_type()) ||
         matches_glob(pattern, qualified);
}

bool is_chosen(const Node& node, const LowerOptions& options) {
  return options.ops.empty() || std::ranges::any_of(options.ops, [&](const std::string& pattern) {
           return is_named_by(node, pattern);
         });
}

const CustomOperator* lowering_of(const Node& node) {
  const CustomOperator* custom = find_custom_operator(node);
  return custom != nullptr && custom->lower ? custom : nullptr;
}

// ONNX has no operator of that name, and the model does not define one.
bool is_foreign(const Node& node) {
  if (node.graph().model().find_function(node) != nullptr) return false;
  if (node.is_standard()) {
    return node.opset() <= newest_known_opset && !operator_revision(node.op_type(), node.opset());
  }
  return !node.domain().starts_with("ai.onnx.");
}

struct Survey {
  std::vector<Node> lowerable;
  /// The operators that nothing can lower, as printable names.
  std::set<std::string> foreign;
  std::set<std::string> domains;
};

Survey survey(const Model& model) {
  Survey found;
  for (const Graph* graph : model.graphs()) {
    for (const Node& node : graph->nodes()) {
      found.domains.insert(node.domain());
      if (lowering_of(node) != nullptr) {
        found.lowerable.push_back(node);
      } else if (is_foreign(node)) {
        found.foreign.insert(quote(node.qualified_type()));
      }
    }
  }
  return found;
}

/// Leaves only what the options ask for.
void choose(Survey& found, const LowerOptions& options) {
  if (options.ops.empty()) return;
  std::erase_if(found.lowerable, [&](const Node& node) { return !is_chosen(node, options); });
  found.foreign.clear();
}

void require_matches(const std::vector<Node>& lowerable, const LowerOptions& options) {
  for (const std::string& pattern : options.ops) {
    if (std::ranges::any_of(lowerable, [&](const Node& n) { return is_named_by(n, pattern); }))
      continue;
    std::set<std::string> known;
    for (const Node& node : lowerable) known.insert(node.op_type());
    throw unknown_name("nothing that a plugin can lower in this model is named", pattern,
                       {known.begin(), known.end()});
  }
}

Remarks caveats_of(const std::vector<Node>& nodes) {
  Remarks caveats;
  for (const Node& node : nodes) {
    const auto& caveat_of = lowering_of(node)->lowering_caveat;
    const bool can_tell = caveat_of && !node.has_attribute_references();
    if (const std::string caveat = can_tell ? caveat_of(node) : ""; !caveat.empty())
      caveats.add(describe(node), caveat);
  }
  return caveats;
}

int opset_needed(const Model& model, const std::vector<Node>& nodes) {
  const Inference facts(model);
  int needed = 1;
  for (const Node& node : nodes) {
    const auto& minimum = lowering_of(node)->minimum_opset;
    try {
      if (minimum) needed = std::max(needed, minimum(node, facts));
    } catch (Error& error) {
      throw Error(error.at(node));
    }
  }
  return needed;
}

void provide_opset(Model& model, const std::vector<Node>& nodes, Report& report) {
  const int needed = opset_needed(model, nodes);
  // A model or function that holds only custom nodes need not import ONNX's own operators.
  if (model.opset() == 0) model.set_opset("", needed);
  bool too_old = false;
  for (const Node& node : nodes) {
    if (node.graph().opset() == 0) node.graph().function()->set_opset("", model.opset());
    too_old = too_old || node.graph().opset() < needed;
  }
  if (!too_old) return;
  const int before = model.opset();
  const int after = std::max(before, needed);
  set_opset(model, {.version = after, .keep_ir_version = true});
  report.notes.push_back(fmt::format("raised the opset from {} to {}", before, after));
}

Rule lowering_rule(const LowerOptions& options) {
  return {.name = "lower", .apply = [&options](const Node& node, Patch& patch) {
            const CustomOperator* custom = lowering_of(node);
            if (custom == nullptr || !is_chosen(node, options)) return no_match;
            return patch.replace(node, custom->lower(node, patch.facts(), patch));
          }};
}

void drop_import(Model& model, const std::string& domain) {
  if (model.opset(domain) != 0) model.remove_opset(domain);
  for (Function* function : model.functions()) {
    if (function->body().opset(domain) != 0) function->remove_opset(domain);
  }
}

}  // namespace

Report lower(Model& model, const LowerOptions& options) {
  Survey before = survey(model);
  require_matches(before.lowerable, options);
  choose(before, options);
  const std::string stuck = fmt::format("no plugin can lower {}", fmt::join(before.foreign, ", "));
  if (before.lowerable.empty()) {
    if (before.foreign.empty()) return {.notes = {"the model is standard ONNX already"}};
    throw Error(ErrorCode::unsupported, stuck).hint("load a plugin that can");
  }

  Report report{.changes = before.lowerable.size(), .counts = {{"nodes", before.lowerable.size()}}};
  std::map<std::string, std::size_t> counts;
  for (const Node& node : before.lowerable) ++counts[printable(node.op_type())];

  const Remarks caveats = caveats_of(before.lowerable);

  Transaction transaction(model);
  provide_opset(model, before.lowerable, report);
  report.warnings = rewrite(model, {lowering_rule(options)}).warnings;
  caveats.append_to(report.warnings);
  Survey after = survey(model);
  choose(after, options);
  if (!after.lowerable.empty()) {
    throw Error(ErrorCode::unsupported,
                fmt::format("it cannot be lowered here, in opset {}", model.opset()))
        .at(after.lowerable.front());
  }
  for (const std::string& domain : before.domains) {
    if (!domain.empty() && !after.domains.contains(domain)) drop_import(model, domain);
  }
  for (const auto& [op_type, count] : counts) {
    report.notes.push_back(fmt::format("replaced {} {} with standard operators", count, op_type));
  }
  if (!after.foreign.empty()) report.warnings.push_back(stuck);
  transaction.commit();
  return report;
}

void declare_lower(Registry& registry) {
  registry.add_pass("lower", "Replace the vendor nodes that plugins know with standard ONNX", lower)
      .option("op", &LowerOptions::ops, "Lower only this operator type, which may be a glob")
      .field_name("ops")
      .keeps_meaning();
}

}  // namespace onnx_surgeon
