#pragma once

// Whether two models give the same results. docs/verify.md has the method.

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
  /// Sizes for the inputs' named dimensions.
  std::vector<std::pair<std::string, std::int64_t>> dims{};
  /// As in `Tolerance`. Unset, it is 0, unless `atol` and `rtol` are the defaults and a model uses
  /// float16 (0.01) or bfloat16 (0.05).
  std::optional<double> peak_rtol{};
  /// Turns ONNX Runtime's optimiser on, for both models.
  bool optimize = false;
};

/// The verdict of `verify`, and its evidence.
struct Verification {
  bool agrees = true;
  /// What the reference was fed when the models differed, or else first.
  NamedTensors inputs{};
  /// On those inputs if the models differ, and then at least one of these does not agree. Otherwise
  /// each output where its relative error was largest.
  std::vector<Comparison> outputs{};
  /// On the way to the outputs that differ, the first value that both main graphs have by name and
  /// that differs, and a description of the candidate's node that makes it.
  std::optional<Comparison> first_difference{};
  std::string first_node{};
  /// What weakens the result, in printable words.
  std::vector<std::string> warnings{};
  /// If the models differ, `first_lost_value` on the way to the outputs that do.
  std::string lost_value{};
  /// Every set of inputs that was tried.
  std::vector<NamedTensors> tried{};
  Tolerance tolerance{};
};

/// Runs both models on the inputs that `find_samples` gives, and compares their outputs as
/// `compare_results` does. Throws if either model does not run at all. A difference is a result,
/// not an error; so is a size that only the reference takes, and having nothing finite to compare.
ONNX_SURGEON_API Verification verify(const Model& reference, const Model& candidate,
                                     const VerifyOptions& options = {});

}  // namespace onnx_surgeon
