#pragma once

#include <string>
#include <string_view>

#include "support/support.h"

namespace onnx_surgeon::test {

/// A model from ONNX text, with two shorthands. An input whose name starts with a capital letter
/// becomes a seeded weight, which is positive if that letter is P. An output with no type gets the
/// inferred one.
Model with_weights(std::string_view text, int opset = 17);

/// The operator of each node in every graph, sorted, such as "Add Add Relu".
std::string operators_of(const Model& model);

/// Whether a note or warning holds `text`.
bool mentions(const Report& report, std::string_view text);

}  // namespace onnx_surgeon::test
