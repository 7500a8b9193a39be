#pragma once

// The integer lists that ONNX has moved from an attribute to an input.

#include <cstddef>
#include <optional>
#include <string_view>

namespace onnx_surgeon::detail {

/// The input that holds the list `name` of a standard operator in `opset`; nullopt where it is an
/// attribute.
std::optional<std::size_t> input_for_list(std::string_view op_type, std::string_view name,
                                          int opset);

}  // namespace onnx_surgeon::detail
