#pragma once

// Help on passes, made from their declarations. No text here ends in a newline.

#include <cstddef>
#include <string>
#include <string_view>

namespace onnx_surgeon::cli {

/// Where explanations start.
inline constexpr std::size_t help_column = 34;

/// The first sentence of a help text.
std::string_view summary_of(std::string_view help);

/// A term and its wrapped explanation, in two columns.
std::string help_row(std::string_view term, std::string_view text);

std::string pass_list();
std::string pass_help(const std::string& name);

}  // namespace onnx_surgeon::cli
