#pragma once

// What an accelerator supports, as docs/partition.md describes it.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "onnx_surgeon/type.h"

namespace onnx_surgeon::partitioning {

/// An empty list allows anything.
struct InputRule {
  std::vector<DataType> types{};
  Ints ranks{};
  bool constant = false;
  /// Only the second axis of the node's result may be longer than 1 in it.
  bool per_channel = false;
  std::optional<double> value{};
  /// The earlier step of the pattern whose result this must be.
  std::optional<std::size_t> from{};
};

/// An allowed setting of an attribute: one word, or some numbers.
struct Choice {
  std::string word{};
  std::vector<double> numbers{};
};

struct OperatorRule {
  /// "Op", or "domain::Op".
  std::vector<std::string> op_types{};
  /// What the first input must be, besides `inputs[0]`.
  InputRule data{};
  std::vector<InputRule> inputs{};
  std::vector<std::pair<std::string, std::vector<Choice>>> attributes{};
  std::optional<std::size_t> max_outputs{};
  bool optional = false;
};

struct FusionRule {
  std::string name;
  /// Each after the first has an input that comes `from` an earlier one.
  std::vector<OperatorRule> steps;
};

struct Target {
  std::string name{};
  std::string domain{};
  /// Whether neighbouring matches share a function.
  bool merge = true;
  /// In the order to try them. A lone operator is a pattern of one step, with no name.
  std::vector<FusionRule> patterns{};
};

/// Reads a YAML file, or the target of that name that is built in.
Target load_target(const std::filesystem::path& target);

}  // namespace onnx_surgeon::partitioning
