#include "declaration.h"
#include "folding.h"
#include "onnx_surgeon/registry.h"

namespace onnx_surgeon {

namespace folding {
namespace {

Report rewrite_within_budget(Model& model, const FoldConstantsOptions& options, bool merges_weights,
                             const RuleMaker& make_rules) {
  // Each restart closes one of the budget's two shares.
  for (Budget budget(options.max_growth, model);;) {
    WeightPool pool;
    Folder folder(budget, options.use_runtime, merges_weights ? &pool : nullptr);
    try {
      Report report = rewrite(model, make_rules(folder, pool),
                              {.explain = options.explain,
                               .trust_dim_names = options.trust_dim_names,
                               .check_nodes = false});
      folder.summarise(report);
      return report;
    } catch (const Budget::Overspent&) {
      budget.restart();
    }
  }
}

}  // namespace
}  // namespace folding

Report folding::run_rules(Model& model, const FoldConstantsOptions& options, bool merges_weights,
                          const RuleMaker& make_rules) {
  if (model.opset() > newest_known_opset) {
    throw Error(ErrorCode::unsupported,
                "opset " + std::to_string(model.opset()) + " is newer than this release knows (" +
                    std::to_string(newest_known_opset) + "), so no rewrite can be proved safe");
  }
  Transaction transaction(model);
  Report report;
  handle_defaults(model, options.freeze_initializers, report);
  report.append(rewrite_within_budget(model, options, merges_weights, make_rules));
  transaction.commit();
  return report;
}

Report fold_constants(Model& model, const FoldConstantsOptions& options) {
  check_options(options, folding::declare_options<FoldConstantsOptions>);
  return folding::run_rules(
      model, options, false,
      [](folding::Folder& folder, folding::WeightPool&) { return folder.rules(); });
}

void folding::declare_pass(Registry& registry) {
  declare_options(registry.add_pass("fold-constants", "Compute ahead of time what needs no input",
                                    fold_constants));
}

}  // namespace onnx_surgeon
