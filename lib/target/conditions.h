#pragma once

// Holding one node against one rule.

#include <vector>

#include "onnx_surgeon/target_judge.h"
#include "target/data_flow.h"

namespace onnx_surgeon::detail {

/// The ways in which a rule can name the node's operator.
std::vector<std::string> names_of_operator(const Node& node);

class Conditions {
 public:
  Conditions(const Target& target, const Inference& facts) : target_(target), facts_(facts) {}

  /// `results` are those of the pattern's earlier steps. The rule's opsets are not looked at.
  Violations violations(const OperatorRule& rule, const Node& node,
                        const std::vector<Value>& results = {});
  Violations interface_violations(Value value);

 private:
  /// Collects the violations of one input or output.
  struct Subject;

  Type type_of(Value value) const;

  void check_type(Subject& subject, const TypeSet& allowed) const;
  void check_rank(Subject& subject) const;
  void check_shape(Subject& subject, const InputRule& rule, const Node& node) const;
  void check_contents(Subject& subject, const InputRule& rule);
  Violations check_inputs(const OperatorRule& rule, const Node& node,
                          const std::vector<Value>& inputs, const std::vector<Value>& results);
  void check_outputs(const OperatorRule& rule, const Node& node, Violations& found) const;

  const Target& target_;
  const Inference& facts_;
  DataFlow data_{facts_, DataFlow::Kind::any};
  DataFlow floats_{facts_, DataFlow::Kind::floats};
};

}  // namespace onnx_surgeon::detail
