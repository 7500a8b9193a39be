#pragma once

// Which IR version a model needs. A runtime refuses one that is newer than it knows.

#include <optional>
#include <string>
#include <string_view>

#include "onnx_surgeon/model.h"

namespace onnx_surgeon {

/// The newest IR version whose fields and element types this release knows.
inline constexpr int newest_known_ir_version = 14;

/// The IR version that was current when the opset came out; nullopt if that is not known.
ONNX_SURGEON_API std::optional<int> ir_version_for_opset(int opset, std::string_view domain = "");

/// Lowers the IR version to that of the standard opset, or as near to it as the model allows.
/// Returns what needs a newer one, such as "element type int4", or else an empty string.
ONNX_SURGEON_API std::string lower_ir_version(Model& model);

/// Lowers it to `version`, for a reader that knows no newer one. Metadata, which such a reader
/// skips, is no obstacle. Returns what is, as above.
ONNX_SURGEON_API std::string lower_ir_version(Model& model, int version);

}  // namespace onnx_surgeon
