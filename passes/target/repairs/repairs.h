#pragma once

// The repairs that rewrite single nodes. They know nothing of targets: the pass offers each one
// only the nodes that its target objects to, and keeps a result only if it helps.
//
// A repair may also replace its node's readers, building before each of them. What it builds may
// need another repair in turn, and a repair that declines may apply after its neighbours have.

#include <functional>
#include <string>
#include <vector>

#include "onnx_surgeon/rewrite.h"

namespace onnx_surgeon::repairs {

struct Repair {
  Rule rule;
  /// What it does, as an imperative phrase that `check --target` can offer.
  std::string summary;
  /// Results may differ by steps of the quantisation, so the user must ask for it.
  bool changes_rounding = false;
  /// Where its results are not quite this node's own, or nothing. The user is warned.
  std::function<std::string(const Node&)> caveat{};
  /// It is no step towards another repair: the target must take all that it writes. Only Casts may
  /// wait, as the next repair or the model's edge can settle them.
  bool must_suffice = false;
};

/// In the order in which to try them: the least invasive first.
std::vector<Repair> node_repairs();

}  // namespace onnx_surgeon::repairs
