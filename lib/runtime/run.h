#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon::runtime {

/// Whether the model has an operator that a plugin can lower.
bool needs_lowering(const Model& model);

/// A copy of the model in which plugins' operators are written as standard ones.
Model runnable_copy(const Model& model);

/// Throws, saying what the input needs and what it got, unless `given` fits its declared type.
void require_fit(const std::string& input, const Type& declared, const Type& given);

/// What a graph takes, which a session remembers once the graph has gone.
class InputTypes {
 public:
  explicit InputTypes(const Graph& graph);

  /// Throws unless `inputs` feeds every required input once, and fits.
  void require(const NamedTensors& inputs) const;

 private:
  struct Entry {
    std::string name;
    Type type;
    bool required;
  };
  std::vector<Entry> entries_;
};

/// Null if there is none of that name.
const Tensor* find_named(const NamedTensors& tensors, std::string_view name);

}  // namespace onnx_surgeon::runtime
