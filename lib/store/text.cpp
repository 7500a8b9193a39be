#include "onnx_surgeon/io.h"
#include "schema/libonnx.h"

namespace onnx_surgeon {

Model from_text(std::string_view text) { return from_bytes(detail::parse_text(text)); }

std::string to_text(const Model& model) { return detail::print_text(to_bytes(model)); }

}  // namespace onnx_surgeon
