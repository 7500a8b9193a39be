#pragma once

// Checking a model against a consumer, and mending what that would refuse.

#include <filesystem>
#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"
#include "onnx_surgeon/target.h"

namespace onnx_surgeon {

/// One cause for which a target refuses a model. All but `nodes` is printable text for people.
struct Objection {
  std::string cause;
  /// The nodes, inputs or outputs that have it, as messages call them.
  std::vector<std::string> subjects{};
  /// The nodes' own names, or their first outputs' where they have none.
  std::vector<std::string> nodes{};
  /// What `fit_to_target` would do about it; empty if nothing helps.
  std::string repair{};
  bool needs_dequantize = false;
  /// Why nothing helps, or what else to know.
  std::string note{};
};

/// What a target would refuse in a model. With no objection, it accepts the model.
struct TargetCheck {
  /// As in `Target`, printable.
  std::string target{};
  std::string release{};
  std::string checked{};
  std::vector<Objection> objections{};
  /// Conditions that were taken as met, since a type or rank is not known.
  std::vector<std::string> doubts{};
};

/// Every objection, grouped by cause. The repairs are tried on a copy, so one that is named works.
ONNX_SURGEON_API TargetCheck check_target(const Model& model, const Target& target);

/// Lines that give an objection's first few subjects, its repair and its note.
ONNX_SURGEON_API std::vector<std::string> details_of(const Objection& objection);

struct TargetOptions {
  /// The name of a built-in target, such as "tensorrt", or a YAML file.
  std::filesystem::path target{};
  /// Let integer operators that the target lacks become float ones, which round differently.
  bool dequantize = false;
};

/// Applies the repairs that the target needs. Throws `unsupported`, with what is left, if they do
/// not suffice.
ONNX_SURGEON_API Report fit_to_target(Model& model, const TargetOptions& options);

}  // namespace onnx_surgeon
