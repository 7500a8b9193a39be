#include "onnx_surgeon/pipeline.h"

#include <algorithm>
#include <chrono>

#include "ir/access.h"
#include "registry/data.h"

namespace onnx_surgeon {
namespace {

StepResult run_timed(const std::function<Report(Model&)>& pass, Model& model) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  StepResult result{.report = pass(model)};
  result.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return result;
}

Error changed_results(const Verification& found) {
  const auto wrong = std::ranges::find(found.outputs, false, &Comparison::agrees);
  std::string cause =
      "the pass changed the results: output " + quote(wrong->name) + ": " + wrong->summary;
  if (found.first_difference) {
    cause += "; the first value that differs is " + quote(found.first_difference->name) +
             ", from " + found.first_node;
  }
  for (const std::string& warning : found.warnings) cause += "; " + warning;
  return Error(ErrorCode::verification_failed, cause)
      .hint("leave the pass out, or widen the tolerance if rounding explains the difference");
}

StepResult run_verified(const std::function<Report(Model&)>& pass, Model& model,
                        const VerifyOptions& options) {
  const Model before = model.clone();
  Transaction transaction(model);
  StepResult result = run_timed(pass, model);
  result.verification = verify(before, model, options);
  if (!result.verification->agrees) throw changed_results(*result.verification);
  transaction.commit();
  return result;
}

// Passes add, remove and rename inputs, so given ones apply wherever the model has them.
VerifyOptions options_for(const Model& model, VerifyOptions options,
                          std::vector<std::string>& unused) {
  const auto is_foreign = [&](const auto& given) {
    const Value input = model.graph().find_value(given.first);
    if (!input || !input.is_input()) return true;
    std::erase(unused, given.first);
    return false;
  };
  std::erase_if(options.inputs, is_foreign);
  std::erase_if(options.shapes, is_foreign);
  return options;
}

std::vector<std::string> given_names(const std::optional<VerifyOptions>& options) {
  std::vector<std::string> names;
  if (!options) return names;
  for (const auto& input : options->inputs) names.push_back(input.first);
  for (const auto& shape : options->shapes) names.push_back(shape.first);
  return names;
}

}  // namespace

Pipeline::Pipeline(const std::vector<Step>& steps) : Pipeline(steps, registry()) {}

Pipeline::Pipeline(const std::vector<Step>& steps, const Registry& passes) : registry_(&passes) {
  for (const Step& step : steps) {
    const bool keeps_meaning = passes.pass(step.pass).keeps_meaning;
    try {
      stages_.push_back({step, keeps_meaning, passes.configure(step.pass, step.settings)});
    } catch (Error& error) {
      error.at(step.pass);
      throw;
    }
  }
}

void Pipeline::run(Model& model, const PipelineOptions& options) const {
  // Verifying needs the operators too.
  const detail::OperatorScope scope(detail::Access::data(*registry_)->operators);
  std::vector<std::string> unused = given_names(options.verify);
  for (const Stage& stage : stages_) {
    if (options.before_step) options.before_step(stage.step);
    StepResult result;
    try {
      std::optional<VerifyOptions> checks;
      if (options.verify) checks = options_for(model, *options.verify, unused);
      result = checks && stage.keeps_meaning ? run_verified(stage.run, model, *checks)
                                             : run_timed(stage.run, model);
    } catch (Error& error) {
      error.at(stage.step.pass);
      throw;
    }
    if (options.after_step) options.after_step(stage.step, result);
  }
  // A name that the model never had is misspelt, which this look-up reports.
  for (const std::string& name : unused) model.graph().input(name);
}

}  // namespace onnx_surgeon
