#pragma once

// What `--json` prints. docs/reports.md has the shapes.

#include <string>
#include <utility>
#include <vector>

#include "onnx_surgeon/diff.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/passes/target.h"
#include "onnx_surgeon/pipeline.h"

namespace onnx_surgeon::cli {

/// Each pass's name, with what it did.
using StepResults = std::vector<std::pair<std::string, StepResult>>;

std::string edit_json(const StepResults& steps, const SavedFiles& saved);
/// With `only_stat`, the differences are not listed.
std::string diff_json(const std::vector<Difference>& differences, const DiffSummary& summary,
                      bool only_stat);
std::string verify_json(const Verification& verification);
/// `fault` is null for a valid model.
std::string check_json(const Error* fault);
std::string check_json(const TargetCheck& check);

}  // namespace onnx_surgeon::cli
