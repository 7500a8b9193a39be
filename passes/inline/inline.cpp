#include "onnx_surgeon/passes/inline.h"

#include <fmt/format.h>

#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon {
namespace {

using Functions = std::unordered_set<const Function*>;

/// Loading refuses functions that nest deeper, or call themselves; this stops those built by hand.

Functions functions_to_keep(const Model& model, const std::vector<std::string>& patterns) {
  Functions kept;
  for (const std::string& pattern : patterns) {
    std::vector<std::string> others;
    for (const Function* function : model.functions()) {
      if (matches_glob(pattern, function->name())) {
        kept.insert(function);
      } else {
        others.push_back(function->name());
      }
    }
    if (others.size() == model.functions().size()) {
      throw unknown_name("no function is named", pattern, others);
    }
  }
  return kept;
}

/// The functions that the main graph reaches, and the domains of the nodes on the way.
struct Reach {
  std::vector<const Function*> functions{};
  std::unordered_set<std::string> domains{""};
};

Reach reach_of(const Model& model) {
  Reach reach;
  Functions seen;
  for (std::size_t done = 0; done <= reach.functions.size(); ++done) {
    Graph& scope = done == 0 ? model.graph() : reach.functions[done - 1]->body();
    for (const Node& node : nodes_under(scope)) {
      reach.domains.insert(node.domain());
      const Function* function = model.find_function(node);
      if (function && seen.insert(function).second) reach.functions.push_back(function);
    }
  }
  return reach;
}

/// Makes the model import what the bodies need, and the bodies mean the same in its opset.
void align_imports(Model& model) {
  bool differs = false;
  const Reach reach = reach_of(model);
  for (const Function* function : reach.functions) {
    for (const auto& [domain, version] : function->opsets()) {
      if (model.opset(domain) == 0) model.set_opset(domain, version);
    }
    const int own = function->body().opset();
    differs = differs || (own != 0 && own != model.opset());
  }
  if (differs) set_opset(model, {.version = model.opset(), .keep_ir_version = true});
}

void inline_call(const Node& call) {
  Builder build = Builder::before(call);
  const auto results = expand(call, build, call.inputs(), std::vector<Type>(call.input_count()));
  if (!results) {
    throw Error(ErrorCode::unsupported, "its body means something else in the model's opsets")
        .at(call);
  }
  replace_node(call, *results);
}

/// Inlines one level of calls, and returns how many there were.
std::size_t inline_level(Model& model, const Functions& kept) {
  std::size_t calls = 0;
  for (const Node& node : nodes_under(model.graph())) {
    const Function* function = model.find_function(node);
    if (!function || kept.contains(function)) continue;
    inline_call(node);
    ++calls;
  }
  return calls;
}

/// Removes the functions that are no longer called, and the imports that served only them.
void remove_uncalled(Model& model) {
  const Reach reach = reach_of(model);
  const Functions called(reach.functions.begin(), reach.functions.end());
  for (Function* function : model.functions()) {
    if (called.contains(function)) continue;
    if (!reach.domains.contains(function->domain())) model.remove_opset(function->domain());
    model.remove_function(*function);
  }
}

}  // namespace

Report inline_functions(Model& model, const InlineOptions& options) {
  const Functions kept = functions_to_keep(model, options.keep);
  const std::size_t defined = model.functions().size();
  if (defined == 0) return {.notes = {"the model has no local functions"}};

  Transaction transaction(model);
  Report report;
  align_imports(model);
  std::size_t calls = 0;
  for (int depth = 0; const std::size_t level = inline_level(model, kept); ++depth) {
    if (depth > limits::nesting) {
      throw Error(ErrorCode::limit_exceeded,
                  fmt::format("functions nest more than {} deep", limits::nesting));
    }
    calls += level;
  }
  remove_uncalled(model);
  transaction.commit();

  const std::size_t removed = defined - model.functions().size();
  report.changes = calls + removed;
  report.counts = {{"calls", calls}, {"functions", removed}};
  report.notes.push_back(fmt::format("inlined {} and removed {}", counted(calls, "call"),
                                     counted(removed, "function")));
  return report;
}

void declare_inline(Registry& registry) {
  registry
      .add_pass("inline", "Replace calls of local functions with their bodies", inline_functions)
      .option("keep", &InlineOptions::keep, "A name or glob of functions whose calls stay")
      .keeps_meaning();
}

}  // namespace onnx_surgeon
