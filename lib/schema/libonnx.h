#pragma once

// What the library asks of libonnx, behind a header that is quick to compile.

#include <optional>
#include <string>
#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon::detail {

/// Between ONNX text and a serialised ModelProto.
std::string parse_text(std::string_view text);
std::string print_text(const std::string& model);

/// The first field in which two serialised ModelProtos differ, in words, if there is one.
std::optional<std::string> first_difference(const std::string& model, const std::string& other);

/// What ONNX's full checker says against a serialised ModelProto, if anything.
std::optional<std::string> checker_complaint(const std::string& model);

/// ONNX's inference for one node with no subgraphs. It gives no types if it does not know the
/// operator, and throws `shape_mismatch` if the inputs do not fit.
std::vector<Type> infer_with_schema(const Node& node, const std::vector<Type>& input_types,
                                    const std::vector<std::optional<Tensor>>& input_data);

/// The serialised FunctionProto that defines a composite operator, its defaults included.
std::optional<std::string> function_body(const Node& node, const std::vector<Type>& input_types);

}  // namespace onnx_surgeon::detail
