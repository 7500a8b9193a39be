#pragma once

// What each integer operator means in real numbers.

#include <optional>
#include <string>
#include <vector>

#include "quantization.h"

namespace onnx_surgeon::repairs {

struct Operand {
  Value value{};
  /// Nullopt for a value that is taken as it is.
  std::optional<Quantization> quantization{};
  /// A second scale, for the whole tensor: a bias has those of both factors.
  Value factor{};
};

struct FloatForm {
  /// The node whose result this gives: the operator, or the Mul that scales its sums.
  Node last{};
  /// Empty if the result is the only operand.
  std::string op_type{};
  std::vector<Operand> operands{};
  Attributes attributes{};
  DataType dtype = DataType::float32;
  bool channels_last = false;
  /// The operator's result is multiplied by the one, and the other is then added.
  Value factor{};
  Value bias{};
  /// How the result is quantised again, if it is.
  std::optional<Quantization> result{};
};

/// The qualified types of the nodes that may have a float form.
std::vector<std::string> integer_operators();

/// Nullopt for other nodes, and for a MatMulInteger or ConvInteger whose sums are not scaled.
std::optional<FloatForm> float_form_of(const Node& node, const Inference& facts);

/// A MatMulInteger or ConvInteger itself: the form gives its sums, in float32.
FloatForm unscaled_form_of(const Node& product);

}  // namespace onnx_surgeon::repairs
