#pragma once

// Reading the parts of a target's file that speak of operators.

#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/target.h"
#include "onnx_surgeon/yaml.h"

namespace onnx_surgeon::detail {

/// Throws past the limit on a target's lists, each of which is gone through for every node.
void require_few(const yaml::Node& at, std::size_t count, std::string_view things);
/// The items under a key that may be absent, and must not be empty.
std::vector<yaml::Node> items_of(const yaml::Fields& fields, std::string_view key);
void read_flag(const yaml::Fields& fields, std::string_view key, bool& into);
/// A whole number from `least` to a million.
int read_count(const yaml::Node& node, int least);

TypeSet read_types(const yaml::Node& list);
/// As ONNX spells it.
std::string read_op_type(const yaml::Node& node, const std::string& word);
/// An operator's name, or a map of conditions.
OperatorRule read_operator(const yaml::Node& item);
FusionRule read_pattern(const yaml::Node& entry);

}  // namespace onnx_surgeon::detail
