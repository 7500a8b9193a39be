#pragma once

#include <vector>

#include "ir/data.h"

namespace onnx_surgeon::detail {

/// Removes what no output depends on.
class Sweeper {
 public:
  /// Everything dead in a graph and, if `deep`, in those inside it.
  void sweep(GraphData& graph, bool deep);
  /// Removes `value` if it has just lost its last use, and then whatever only it kept alive.
  void collect(ValueData& value);
  /// Removes the functions that the main graph does not reach, and returns how many.
  std::size_t sweep_functions(Model& model);

  std::size_t nodes() const { return nodes_; }
  std::size_t weights() const { return weights_; }

 private:
  void erase_if_dead(NodeData& node);
  void drain();

  std::vector<ValueData*> suspects_;
  std::size_t nodes_ = 0;
  std::size_t weights_ = 0;
};

}  // namespace onnx_surgeon::detail
