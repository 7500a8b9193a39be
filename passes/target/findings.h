#pragma once

// All that a target has against a model, place by place.

#include <string>
#include <unordered_set>
#include <vector>

#include "onnx_surgeon/report.h"
#include "onnx_surgeon/target_judge.h"

namespace onnx_surgeon::mending {

struct Finding {
  enum class Kind { functions, opset, other_opset, ir_version, order, interface, node };

  Kind kind = Kind::node;
  std::string cause{};
  /// As messages call it; empty for the whole model.
  std::string subject{};
  std::string note{};
  /// Of `other_opset`.
  std::string domain{};
  /// Of `node`.
  Node node{};
  std::string node_name{};
  Violation violation{};
};

struct Findings {
  std::vector<Finding> all{};
  Remarks doubts{};

  bool has(Finding::Kind kind) const;
};

/// It does not look inside functions, but says so if something there must change.
Findings find_objections(const Model& model, const Target& target);

/// The nodes that need no rule of their own: those in a pattern, and calls of functions.
std::unordered_set<Node> exempt_nodes(const Model& model, const Target& target,
                                      const TargetJudge& judge);

/// Opens the functions that the target does not know as operators. Returns the pass's report.
Report open_functions(Model& model, const Target& target);

}  // namespace onnx_surgeon::mending
