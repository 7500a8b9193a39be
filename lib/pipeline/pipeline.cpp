#include "onnx_surgeon/pipeline.h"

#include <algorithm>
#include <chrono>

#include "ir/access.h"
#include "onnx_surgeon/side_files.h"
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
  if (!found.lost_value.empty()) cause += "; " + found.lost_value;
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

std::vector<std::string> dimension_names(const Model& model) {
  std::vector<std::string> names;
  for (const Value input : model.graph().required_inputs()) {
    for (const Dim& dim : input.shape().value_or(Shape())) {
      if (!dim.symbol().empty()) names.push_back(dim.symbol());
    }
  }
  return names;
}

/// The inputs and dimensions that were given, and that the model has not had so far.
struct Unused {
  std::vector<std::string> inputs{};
  std::vector<std::string> dims{};
};

// Passes add, remove and rename inputs, so given ones apply wherever the model has them.
VerifyOptions options_for(const Model& model, VerifyOptions options, Unused& unused) {
  const auto is_foreign = [&](const auto& given) {
    const Value input = model.graph().find_value(given.first);
    if (!input || !input.is_input()) return true;
    std::erase(unused.inputs, given.first);
    return false;
  };
  std::erase_if(options.inputs, is_foreign);
  std::erase_if(options.shapes, is_foreign);
  const std::vector<std::string> dims = dimension_names(model);
  for (const std::string& name : dims) std::erase(unused.dims, name);
  std::erase_if(options.dims,
                [&](const auto& given) { return std::ranges::count(dims, given.first) == 0; });
  return options;
}

// A pass that rounds on purpose is held to its own option `tolerance`, unless the caller has set
// one.
void allow_rounding(const PassInfo& pass, const Settings& settings, VerifyOptions& options) {
  const OptionInfo* declared = pass.find_option("tolerance");
  const Tolerance usual;
  if (!declared || declared->kind != OptionInfo::Kind::number || options.peak_rtol ||
      options.atol != usual.atol || options.rtol != usual.rtol)
    return;
  std::string word = declared->default_value;
  for (const auto& [name, given] : pass.check(settings)) {
    if (name == declared->name) word = given;
  }
  if (!word.empty()) detail::read_word(word, options.peak_rtol);
}

Unused given_names(const std::optional<VerifyOptions>& options) {
  Unused names;
  if (!options) return names;
  for (const auto& input : options->inputs) names.inputs.push_back(input.first);
  for (const auto& shape : options->shapes) names.inputs.push_back(shape.first);
  for (const auto& dim : options->dims) names.dims.push_back(dim.first);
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
  SideFiles side_files;
  Unused unused = given_names(options.verify);
  for (const Stage& stage : stages_) {
    if (options.before_step) options.before_step(stage.step);
    StepResult result;
    try {
      std::optional<VerifyOptions> checks;
      if (options.verify) {
        checks = options_for(model, *options.verify, unused);
        allow_rounding(registry_->pass(stage.step.pass), stage.step.settings, *checks);
      }
      result = checks && stage.keeps_meaning ? run_verified(stage.run, model, *checks)
                                             : run_timed(stage.run, model);
    } catch (Error& error) {
      error.at(stage.step.pass);
      throw;
    }
    if (options.after_step) options.after_step(stage.step, result);
  }
  // A name that the model never had is misspelt, which this look-up reports.
  for (const std::string& name : unused.inputs) model.graph().input(name);
  const std::vector<std::string> dims = dimension_names(model);
  for (const std::string& name : unused.dims) {
    if (std::ranges::count(dims, name) == 0)
      throw unknown_name("no input has a dimension named", name, dims);
  }
  side_files.commit();
}

}  // namespace onnx_surgeon
