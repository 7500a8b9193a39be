#pragma once

#include <string>

#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/target.h"

namespace onnx_surgeon::detail {

/// Files round their numbers: sqrt(2 / pi) is written with anything from four digits to sixteen.
bool is_close(double actual, double wanted);

/// Which bound one of `numbers` passes, such as "above 3840"; empty if none does.
std::string passed_bound(const std::vector<double>& numbers, const Bounds& bounds);

/// Why the node's attribute, or its default, does not meet the rule; empty if it does.
std::string attribute_violation(const AttributeRule& rule, const Node& node,
                                const Inference& facts);

}  // namespace onnx_surgeon::detail
