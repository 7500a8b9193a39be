#pragma once

// What the four numbers of a box mean. The graph says it where it can, and the options say the
// rest.

#include "head.h"

namespace onnx_surgeon::nms {

/// Boxes whose four numbers are the first along `axis`.
struct BoxColumns {
  Value tensor;
  std::size_t axis = 2;
};

/// What the kind of model says, for where the graph cannot be followed.
struct Convention {
  std::optional<bool> centres{};
  std::optional<bool> y_first = false;
};

/// Sets the head's coding and units. Throws if the boxes are not decoded or not one list for each
/// picture, if their coding is neither shown nor given, or if --box-coding contradicts the graph.
void read_boxes(const HeadContext& context, const BoxColumns& boxes, const Convention& usual,
                Head& head);

/// For boxes whose coding is certain: throws if --box-coding says otherwise.
void require_coding(const HeadContext& context, bool centres);

Error not_decoded(Value tensor);
Error oriented(Value tensor);

}  // namespace onnx_surgeon::nms
