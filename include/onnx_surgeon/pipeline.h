#pragma once

// Running passes by name, one after another, as the program does.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "onnx_surgeon/registry.h"
#include "onnx_surgeon/verify.h"

namespace onnx_surgeon {

/// A pass with its options: `{"add-nms", {{"topk", "20"}}}`.
struct Step {
  std::string pass;
  Settings settings{};
  bool operator==(const Step&) const = default;
};

/// Reads the steps of a YAML recipe, making its paths relative to its own folder. A mistake is
/// reported with its line.
ONNX_SURGEON_API std::vector<Step> load_recipe(const std::filesystem::path& path);
/// The same for the passes of a registry of your own.
ONNX_SURGEON_API std::vector<Step> load_recipe(const std::filesystem::path& path,
                                               const Registry& passes);

/// What one pass of a pipeline did.
struct StepResult {
  Report report{};
  /// The pass's own time, without verification.
  double seconds = 0;
  /// Absent unless it was asked for and the pass claims to keep the model's meaning.
  std::optional<Verification> verification{};
};

struct PipelineOptions {
  /// Compare the results before and after each pass that claims to keep them.
  std::optional<VerifyOptions> verify{};
  std::function<void(const Step&)> before_step{};
  std::function<void(const Step&, const StepResult&)> after_step{};
};

/// Passes to run in order, on any number of models.
class ONNX_SURGEON_API Pipeline {
 public:
  /// Checks every name and option, so that a mistake shows before any model is read.
  explicit Pipeline(const std::vector<Step>& steps);
  /// The same with a registry of your own, which must outlive the pipeline.
  Pipeline(const std::vector<Step>& steps, const Registry& passes);

  /// An error names its pass, and leaves the model as the pass before that one left it. A pass that
  /// changes the results when it should not throws `verification_failed`.
  void run(Model& model, const PipelineOptions& options = {}) const;

 private:
  struct Stage {
    Step step;
    bool keeps_meaning;
    std::function<Report(Model&)> run;
  };
  const Registry* registry_;
  std::vector<Stage> stages_;
};

}  // namespace onnx_surgeon
