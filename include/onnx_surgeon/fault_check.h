#pragma once

// Catching a node that an edit has broken.

#include <string>
#include <unordered_set>

#include "onnx_surgeon/inference.h"
#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

/// Keeps an edit that changes shapes from breaking a node. Make one before the edit. A node that
/// could not run then is not held against the edit, so a broken model can still be worked on.
class ONNX_SURGEON_API FaultCheck {
 public:
  explicit FaultCheck(const Model& model);

  /// Whether inference found no node that cannot run, before the edit.
  bool was_sound() const { return faulty_.empty(); }
  /// Throws `shape_mismatch`, with this hint, at the first node that inference now shows to fail.
  /// Otherwise returns what it has inferred of the edited model.
  Inference require_no_new_fault(const std::string& hint) const;

 private:
  const Model* model_;
  std::unordered_set<Node> faulty_;
};

}  // namespace onnx_surgeon
