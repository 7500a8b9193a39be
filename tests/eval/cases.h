#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnx_surgeon/evaluate.h"

namespace onnx_surgeon::test {

/// One node in ONNX text. An input with no value of its own gets seeded ones.
struct Case {
  int opset;
  /// "float[2,3] a, int64[1] b = {0}"
  std::string inputs;
  /// "y = Gather(a, b)"
  std::string node;
  /// Functions of the domain "local".
  std::string functions{};
};

inline constexpr std::size_t ample_bytes = std::size_t{1} << 24;

Evaluation evaluate_case(const Case& example, std::size_t max_bytes = ample_bytes);

/// Checks the results against ONNX Runtime's. Returns why not, if either side declines.
std::optional<std::string> compare_with_runtime(const Case& example);

/// Each case must fold, to what ONNX Runtime computes.
void check_agree(const std::vector<Case>& examples);

/// The first result of a case that must fold.
Tensor result_of(const Case& example);

}  // namespace onnx_surgeon::test
