#include "onnx_surgeon/passes/target.h"

#include <fmt/format.h>

#include <algorithm>

#include "mending.h"
#include "onnx_surgeon/toolkit.h"

namespace onnx_surgeon {
namespace {

Error refusal_of(const TargetCheck& check, bool dequantize) {
  std::vector<Objection> left = check.objections;
  std::erase_if(left, [&](const Objection& objection) {
    return !objection.repair.empty() && (dequantize || !objection.needs_dequantize);
  });
  std::string text =
      fmt::format("the repairs leave {} from {}:", counted(left.size(), "objection"), check.target);
  for (const Objection& objection : left) {
    text += "\n  " + objection.cause;
    for (const std::string& line : details_of(objection)) text += "\n    " + line;
  }
  Error error(ErrorCode::unsupported, text);
  if (std::ranges::all_of(left, &Objection::needs_dequantize))
    error.hint(spell_flag("dequantize") + " mends these, but changes how the results are rounded");
  return error;
}

std::optional<Report> try_to_fit(Model& model, const Target& target, bool dequantize) {
  Transaction transaction(model);
  mending::Mending result = mending::mend(model, target, dequantize);
  if (!result.left.all.empty()) return std::nullopt;
  result.report.notes.push_back(fmt::format("{} has no objection{}", printable(target.name),
                                            result.report.changes > 0 ? " now" : ""));
  result.left.doubts.append_to(result.report.warnings);
  transaction.commit();
  return result.report;
}

}  // namespace

Report fit_to_target(Model& model, const TargetOptions& options) {
  const Target target = load_target(options.target);
  // Leave the rounding alone if exact repairs suffice, even where it may change.
  auto report = try_to_fit(model, target, false);
  if (!report && options.dequantize) report = try_to_fit(model, target, true);
  if (!report) throw refusal_of(check_target(model, target), options.dequantize);
  return *report;
}

void declare_target(Registry& registry) {
  registry
      .add_pass<TargetOptions>("target", "Repair what a consumer, such as TensorRT, would refuse",
                               fit_to_target)
      .argument("target", &TargetOptions::target, "A built-in target, or a YAML file")
      .option(
          "dequantize", &TargetOptions::dequantize,
          "Let integer operators that the target lacks become float ones; this changes rounding")
      .keeps_meaning();
}

}  // namespace onnx_surgeon
