#include "fold_constants/declaration.h"
#include "fold_constants/folding.h"
#include "onnx_surgeon/registry.h"

namespace onnx_surgeon {

Report folding::run_rules(Model& model, const FoldConstantsOptions& options, const Folder& folder,
                          const std::vector<Rule>& rules) {
  if (model.opset() > newest_known_opset) {
    throw Error(ErrorCode::unsupported,
                "opset " + std::to_string(model.opset()) + " is newer than this release knows (" +
                    std::to_string(newest_known_opset) + "), so no rewrite can be proved safe");
  }
  Transaction transaction(model);
  Report first;
  handle_defaults(model, options.freeze_initializers, first);
  Report report = rewrite(model, rules, {.explain = options.explain});
  report.changes += first.changes;
  report.notes.insert(report.notes.begin(), first.notes.begin(), first.notes.end());
  report.warnings.insert(report.warnings.begin(), first.warnings.begin(), first.warnings.end());
  folder.summarise(report);
  transaction.commit();
  return report;
}

Report fold_constants(Model& model, const FoldConstantsOptions& options) {
  folding::Folder folder(model, options, nullptr);
  return folding::run_rules(model, options, folder, folder.rules());
}

void declare_fold_constants(Registry& registry) {
  auto pass = registry.add_pass("fold-constants", "Compute ahead of time what needs no input",
                                fold_constants);
  folding::declare_options(pass);
}

}  // namespace onnx_surgeon
