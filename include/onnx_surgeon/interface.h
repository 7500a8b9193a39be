#pragma once

// For passes that change a model's inputs and outputs.

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon {

/// Whether the word has a *, ? or [.
ONNX_SURGEON_API bool is_glob(std::string_view word);

/// The candidate that is named `pattern`, or else all that fit it as a glob, in order. If there is
/// none, throws `not_found`: "no `kind` is named ...".
ONNX_SURGEON_API std::vector<Value> values_matching(const std::string& pattern,
                                                    const std::vector<Value>& candidates,
                                                    std::string_view kind);

/// A value that is to stand in an output's place, with the type to declare.
struct NewOutput {
  Value value;
  Type type;
};

/// Hands each output's place, name and metadata to another value. Unlike `replace_uses_with`, it
/// leaves the nodes that read the old one alone. What nothing needs any more is erased.
ONNX_SURGEON_API void replace_outputs(Graph& graph,
                                      const std::unordered_map<Value, NewOutput>& heirs);

}  // namespace onnx_surgeon
