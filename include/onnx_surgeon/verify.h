#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "onnx_surgeon/compare.h"

namespace onnx_surgeon {

struct VerifyOptions {
  /// As in `Tolerance`.
  double atol = Tolerance().atol;
  double rtol = Tolerance().rtol;
  /// Inputs to use. The others are made from `seed`.
  NamedTensors inputs{};
  /// Sizes for the inputs that are made. Dynamic dimensions that are not given are guessed.
  std::vector<std::pair<std::string, Ints>> shapes{};
  std::uint64_t seed = 0;
};

struct Verification {
  bool agrees = true;
  /// What the reference was fed.
  NamedTensors inputs{};
  std::vector<Comparison> outputs{};
  /// On the way to the outputs that differ, the first value that both main graphs have by name and
  /// that differs, and a description of the candidate's node that makes it.
  std::optional<Comparison> first_difference{};
  std::string first_node{};
  /// What weakens the result, in printable words.
  std::vector<std::string> warnings{};
};

/// Runs both models on the same inputs and compares their outputs by name. Throws if either model
/// does not run; a difference is a result, not an error.
ONNX_SURGEON_API Verification verify(const Model& reference, const Model& candidate,
                                     const VerifyOptions& options = {});

}  // namespace onnx_surgeon
