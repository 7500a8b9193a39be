#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"
#include "onnx_surgeon/report.h"
#include "onnx_surgeon/rewrite.h"

namespace onnx_surgeon {

/// All but `skip` and `extra_rules` are those of FoldConstantsOptions.
struct SimplifyOptions {
  bool freeze_initializers = false;
  std::string max_growth = "auto";
  bool use_runtime = false;
  bool explain = false;
  /// Rules to switch off; `simplify_rules` lists them.
  std::vector<std::string> skip{};
  bool trust_dim_names = false;
  /// Your own, tried after the built-in ones. Their nodes are not checked against the opset.
  std::vector<Rule> extra_rules{};
};

/// The names of the built-in rules, in the order in which they are tried.
ONNX_SURGEON_API std::vector<std::string> simplify_rules();

/// Folds constants and applies every built-in rule. It keeps the interface and the opset, and
/// writes standard operators only.
ONNX_SURGEON_API Report simplify(Model& model, const SimplifyOptions& options = {});

}  // namespace onnx_surgeon
