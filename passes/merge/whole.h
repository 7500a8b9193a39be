#pragma once

// The record in which the second part of a split model keeps the interface of the whole.

#include <optional>
#include <string>
#include <unordered_map>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon::merging {

struct Whole {
  /// The position of each name.
  std::unordered_map<std::string, std::size_t> inputs;
  std::unordered_map<std::string, std::size_t> outputs;

  /// Puts the graph's inputs and outputs in that order, and any others after them.
  void restore_order(Graph& graph) const;
};

/// Reads the record, and removes it.
std::optional<Whole> take_whole(Model& part);

}  // namespace onnx_surgeon::merging
