#include "onnx_surgeon/passes/inline.h"

#include <unordered_map>

#include "editing/graphs.h"
#include "editing/words.h"
#include "onnx_surgeon/passes/set_opset.h"
#include "onnx_surgeon/registry.h"

namespace onnx_surgeon {
namespace inlining {
namespace {

using Functions = std::unordered_set<const Function*>;

/// A few nested functions can stand for billions of nodes.
constexpr std::size_t max_nodes = 5'000'000;
constexpr std::size_t max_depth = 100;

Functions functions_to_keep(const Model& model, const std::vector<std::string>& patterns) {
  Functions kept;
  for (const std::string& pattern : patterns) {
    std::vector<std::string> others;
    for (const Function* function : model.functions()) {
      if (editing::matches_glob(pattern, function->name())) {
        kept.insert(function);
      } else {
        others.push_back(function->name());
      }
    }
    if (others.size() == model.functions().size()) {
      throw editing::unknown_name("no function is named", pattern, others);
    }
  }
  return kept;
}

/// Counts what inlining would add, before any of it is made.
class Expansion {
 public:
  Expansion(const Model& model, const Functions& kept) : model_(model), kept_(kept) {}

  std::size_t size_of(Graph& scope, std::size_t depth = 0) {
    std::size_t size = 0;
    for (const Node& node : editing::nodes_under(scope)) {
      const Function* function = model_.find_function(node);
      if (function && !kept_.contains(function)) size += size_of(*function, depth + 1);
      size += depth > 0 ? 1 : 0;
      if (size <= max_nodes) continue;
      throw Error(ErrorCode::limit_exceeded,
                  fmt::format("inlining would add over {} nodes", max_nodes));
    }
    return size;
  }

  /// The functions that were met, each after those that it calls.
  const std::vector<const Function*>& functions() const { return order_; }

 private:
  std::size_t size_of(const Function& function, std::size_t depth) {
    if (const auto known = sizes_.find(&function); known != sizes_.end()) return known->second;
    if (depth > max_depth) {
      throw Error(ErrorCode::limit_exceeded,
                  fmt::format("it calls itself, or calls nest over {} deep", max_depth))
          .at("function " + quote(function.name()));
    }
    const std::size_t size = size_of(function.body(), depth);
    order_.push_back(&function);
    return sizes_[&function] = size;
  }

  const Model& model_;
  const Functions& kept_;
  std::unordered_map<const Function*, std::size_t> sizes_;
  std::vector<const Function*> order_;
};

/// Makes the model import what the bodies need, and the bodies mean the same in its opset.
void align_imports(Model& model, const std::vector<const Function*>& functions, Report& report) {
  bool differs = false;
  for (const Function* function : functions) {
    for (const auto& [domain, version] : function->opsets()) {
      if (model.opset(domain) == 0) model.set_opset(domain, version);
    }
    const int own = function->body().opset();
    differs = differs || (own != 0 && own != model.opset());
  }
  if (differs) report.warnings = set_opset(model, {.version = model.opset()}).warnings;
}

void inline_call(const Node& call) {
  Builder build = Builder::before(call);
  const auto results = expand(call, build, call.inputs(), std::vector<Type>(call.input_count()));
  if (!results) {
    throw Error(ErrorCode::unsupported, "its body means something else in the model's opsets")
        .at(call);
  }
  editing::replace_node(call, *results);
}

/// Removes the functions that are no longer called, and the imports that served only them.
void remove_uncalled(Model& model) {
  Functions called;
  std::unordered_set<std::string> used_domains{""};
  std::vector<Graph*> scopes{&model.graph()};
  while (!scopes.empty()) {
    Graph* scope = scopes.back();
    scopes.pop_back();
    for (const Node& node : editing::nodes_under(*scope)) {
      used_domains.insert(node.domain());
      const Function* function = model.find_function(node);
      if (function && called.insert(function).second) scopes.push_back(&function->body());
    }
  }
  for (Function* function : model.functions()) {
    if (called.contains(function)) continue;
    if (!used_domains.contains(function->domain())) model.remove_opset(function->domain());
    model.remove_function(*function);
  }
}

}  // namespace
}  // namespace inlining

Report inline_functions(Model& model, const InlineOptions& options) {
  const inlining::Functions kept = inlining::functions_to_keep(model, options.keep);
  const std::size_t defined = model.functions().size();
  if (defined == 0) return {.notes = {"the model has no local functions"}};
  inlining::Expansion expansion(model, kept);
  expansion.size_of(model.graph());

  Transaction transaction(model);
  Report report;
  inlining::align_imports(model, expansion.functions(), report);
  std::size_t calls = 0;
  for (bool again = true; std::exchange(again, false);) {
    for (const Node& node : editing::nodes_under(model.graph())) {
      const Function* function = node.is_erased() ? nullptr : model.find_function(node);
      if (!function || kept.contains(function)) continue;
      inlining::inline_call(node);
      ++calls;
      again = true;
    }
  }
  inlining::remove_uncalled(model);
  transaction.commit();

  const std::size_t removed = defined - model.functions().size();
  report.changes = calls + removed;
  report.notes.push_back(fmt::format("inlined {} and removed {}", editing::counted(calls, "call"),
                                     editing::counted(removed, "function")));
  return report;
}

void declare_inline(Registry& registry) {
  registry
      .add_pass("inline", "Replace calls of local functions with their bodies", inline_functions)
      .option("keep", &InlineOptions::keep, "A name or glob of functions whose calls stay")
      .keeps_meaning();
}

}  // namespace onnx_surgeon
