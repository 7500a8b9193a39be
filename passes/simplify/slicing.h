#pragma once

#include <map>

#include "rules.h"

namespace onnx_surgeon::rules {

struct Cut {
  std::int64_t start;
  std::int64_t end;
  std::int64_t step;

  bool operator==(const Cut&) const = default;
};
/// By axis, counted from the front.
using Cuts = std::map<std::int64_t, Cut>;

/// What a Slice takes, if that is constant.
std::optional<Cuts> cuts_of(const Node& slice, const Inference& facts);
Value write_slice(Builder& build, const Value& source, const Cuts& cuts);

}  // namespace onnx_surgeon::rules
