#pragma once

#include <string_view>
#include <vector>

#include "conversion.h"

namespace onnx_surgeon::opset {

/// A revision that changed what operators mean, or where they take their settings. Those that only
/// added types, or attributes whose defaults do what was done before, need no entry. Nor do the
/// `moved_lists`, which are in their new place by the time that an adapter runs.
struct Revision {
  std::vector<std::string_view> op_types;
  int opset = 0;
  /// Takes a node from the opset before to this one, and back. Null if there is nothing to do.
  void (*up)(Conversion&) = nullptr;
  void (*down)(Conversion&) = nullptr;
};

/// Up to opset 7, which is as far down as a model can go.
std::vector<Revision> legacy_revisions();
/// Axes, sizes and indices.
std::vector<Revision> indexing_revisions();
/// Upsample, Resize and other sampling.
std::vector<Revision> sampling_revisions();
/// Arithmetic, layers and control flow.
std::vector<Revision> layer_revisions();

}  // namespace onnx_surgeon::opset
