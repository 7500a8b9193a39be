#pragma once

#include <memory>
#include <unordered_map>

#include "onnx_surgeon/rewrite.h"

namespace onnx_surgeon::rules {

/// Finds the values that go into a step function, such as Floor or a Cast to an integer, where a
/// change in the last digit becomes a whole step: 360 / 640 * 416 is 234, and 360 * 0.65 is 233.99.
/// Answers are remembered, so all questions together take time linear in the graph.
class StepFinder {
 public:
  bool feeds_a_step(Value value);
  /// Whether a value that was found to feed a step no longer does, as when the step has died.
  bool is_outdated() const;

 private:
  std::unordered_map<Value, bool> known_;
  std::vector<Value> found_;
};

/// For a rule that changes how the result of its node is rounded: it then declines before a step.
using RuleFunction = Outcome (*)(const Node&, Patch&);
decltype(Rule::apply) unless_before_a_step(RuleFunction rule, std::shared_ptr<StepFinder> steps);

}  // namespace onnx_surgeon::rules
