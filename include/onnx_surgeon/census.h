#pragma once

// What a model is made of. No weight is read.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

struct WeightTotal {
  std::size_t tensors = 0;
  std::uint64_t elements = 0;
  std::uint64_t bytes = 0;
};

struct Weight {
  std::string name;
  Tensor tensor;
};

/// Totals over every graph of a model, function bodies included.
struct Census {
  std::size_t nodes = 0;
  /// By `Node::qualified_type`.
  std::map<std::string, std::size_t> operators{};
  /// Initializers and the results of Constant nodes. Of a sparse one, the stored values count.
  WeightTotal weights{};
  std::map<DataType, WeightTotal> weights_by_type{};
  /// The five largest, largest first.
  std::vector<Weight> largest_weights{};
  /// The tensors in the attributes of other nodes than Constant.
  std::uint64_t attribute_bytes = 0;
};

/// Counts the nodes, operators and weights.
ONNX_SURGEON_API Census take_census(const Model& model);

/// `take_census(model).weights.bytes`, without the rest of the work.
ONNX_SURGEON_API std::uint64_t weight_bytes(const Model& model);

}  // namespace onnx_surgeon
