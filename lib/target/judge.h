#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "target/conditions.h"

namespace onnx_surgeon {

class TargetJudge::Impl {
 public:
  Impl(const Target& judged, const Inference& facts);

  /// Those for lone nodes that name this one's operator.
  const std::vector<const OperatorRule*>& rules_for(const Node& node);
  Violations violations(const Node& node);

  const Target& target;
  detail::Conditions conditions;

 private:
  Violation not_listed(const Node& node) const;

  std::unordered_map<std::string, std::vector<const OperatorRule*>> by_name_;
  std::unordered_map<std::string, std::vector<const OperatorRule*>> by_operator_;
};

}  // namespace onnx_surgeon
