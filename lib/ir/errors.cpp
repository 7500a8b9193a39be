// Errors about nodes, values and their handles.

#include <fmt/format.h>

#include "ir/data.h"

namespace onnx_surgeon {

Error& Error::at(const Node& node) { return at(describe(node)); }
Error& Error::at(const Value& value) { return at("value " + quote(value.name())); }

void detail::throw_bad_handle(const char* what, bool is_null) {
  throw Error(ErrorCode::invalid_edit,
              fmt::format("{} {} was used", is_null ? "a null" : "an erased", what));
}

}  // namespace onnx_surgeon
