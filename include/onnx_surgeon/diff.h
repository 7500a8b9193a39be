#pragma once

#include <string>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

/// One way in which two models differ. All its text is printable.
struct Difference {
  enum class Kind { removed, added, changed };

  Kind kind = Kind::changed;
  /// From the outside in, such as {"node 'y'", "attribute 'axis'"}. Empty for the main graph
  /// itself.
  std::vector<std::string> path{};
  /// What each model has there. Empty where it has nothing, or where the change has no short form.
  std::string before{};
  std::string after{};
  /// The change in words, whose wording may change.
  std::string summary{};

  bool operator==(const Difference&) const = default;
};

/// What differs in the interface, weights, nodes, subgraphs, functions, opsets and metadata. Values
/// are matched by name and nodes by their first output. Weights are read a block at a time.
ONNX_SURGEON_API std::vector<Difference> diff(const Model& first, const Model& second);

}  // namespace onnx_surgeon
