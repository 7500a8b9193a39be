#pragma once

// The release, and the opsets that it knows.

#include <string_view>

#include "onnx_surgeon/export.h"

/// The release that these headers belong to. The build reads it from here.
#define ONNX_SURGEON_VERSION "2.0.0"

namespace onnx_surgeon {

/// The release of the library that is running.
ONNX_SURGEON_API std::string_view version();

/// The newest standard opset whose meaning this release knows. Newer models load and save, but
/// nothing in them is folded or rewritten.
inline constexpr int newest_known_opset = 29;

/// Before this opset, operands were broadcast only as attributes said.
inline constexpr int first_opset_that_broadcasts = 7;

}  // namespace onnx_surgeon
