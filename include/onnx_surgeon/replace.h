#pragma once

// One pattern and its replacement: the short form of a rule for `rewrite`.

#include <functional>
#include <string_view>

#include "onnx_surgeon/pattern.h"
#include "onnx_surgeon/rewrite.h"

namespace onnx_surgeon {

/// Builds what stands for a match's result, or returns a null value to leave that match alone.
using Replacement = std::function<Value(const Match&, Patch&)>;

/// Replaces every match of a `Pattern`, and removes what is dead, as `rewrite` does.
///
///     replace_pattern(model, "Mul(x, Sigmoid(x))",
///                     [](const Match& match, Builder& b) { return b.op("Swish", {match["x"]}); });
ONNX_SURGEON_API Report replace_pattern(Model& model, std::string_view pattern,
                                        const Replacement& replacement,
                                        const RewriteOptions& options = {});

}  // namespace onnx_surgeon
