#pragma once

#include "ir/limits.h"
#include "onnx_surgeon/graph.h"

namespace onnx_surgeon::detail {

/// Some of libonnx's inference narrows `axis` to 32 bits and indexes with it unchecked.
inline void require_plausible_axis(const Node& node) {
  constexpr auto most = static_cast<std::int64_t>(limits::rank);
  const Attribute* attribute = node.is_standard() ? node.attribute("axis") : nullptr;
  const auto* axis = attribute ? attribute->get_if<std::int64_t>() : nullptr;
  if (axis && (*axis < -most || *axis > most)) {
    throw Error(ErrorCode::invalid_model, "axis " + std::to_string(*axis) + " is out of range")
        .at(node);
  }
}

}  // namespace onnx_surgeon::detail
