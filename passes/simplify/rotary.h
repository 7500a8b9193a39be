#pragma once

// The parts of a rotary position embedding. It turns pairs of numbers along the last axis: element
// i with element i + n/2, or, if they are interleaved, each even element with the next.

#include <map>

#include "rules.h"

namespace onnx_surgeon::rules {

/// The size of the last axis, or 0 unless that is fixed.
std::int64_t last_size(const Inference& facts, const Value& value);
/// Whether the node's attribute `axis` is the last one of its first input.
bool works_on_last_axis(const Node& node, const Inference& facts);

/// Two parts of a last axis.
struct Parts {
  Value first;
  Value second;
  bool interleaved = false;
};

/// The parts that are joined to make `value`: by a Concat, or by stacking and flattening them.
std::optional<Parts> joined_parts(const Value& value, const Inference& facts);
/// Whether the parts were cut from `whole`, or from where that was cut, and make up all of it.
bool are_parts_of(const Value& whole, const Parts& parts, const Inference& facts);
/// Finds or builds the value that the parts were cut from and make up. Null if there is none.
Value whole_of(const Parts& parts, Patch& patch);
/// What `value` was cut from along its last axis alone; else `value` itself.
Value uncut(const Value& value, const Inference& facts);

/// Exporters give both numbers of a pair a cosine and a sine, and the operator takes one of each.
class TableHalver {
 public:
  /// Builds the table with one column for each pair. Null unless both columns are certainly equal.
  Value halve(const Value& table, bool interleaved, Patch& patch);

 private:
  Value half_of(const Value& table, bool interleaved, Patch& patch);
  Value half_of_result(const Node& node, bool interleaved, Patch& patch);

  /// Every layer reads the same tables, which may be large. By the id of the value.
  std::map<std::pair<std::size_t, bool>, std::optional<Tensor>> constants_;
  int steps_left_ = 0;
};

}  // namespace onnx_surgeon::rules
