#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "column.h"

namespace onnx_surgeon::nms {

/// Height and width.
using Size = std::array<std::int64_t, 2>;

/// Answers questions about a detector's values from a copy of it that takes one picture of a
/// definite size, since exports leave shapes open or declare them wrongly.
class ConcreteFacts {
 public:
  explicit ConcreteFacts(const Model& model);
  ConcreteFacts(const ConcreteFacts&) = delete;
  ConcreteFacts& operator=(const ConcreteFacts&) = delete;

  /// The sizes, with -1 where one is unknown; empty if the rank is.
  Ints shape(Value value) const;
  DataType dtype(Value value) const;
  /// "'name' [1,8400,4]".
  std::string describe(Value value) const;

  /// The number of pictures, and their size as the network sees them; -1 where it is not known.
  std::int64_t batch() const;
  Size picture() const;
  /// The one element of a value that depends on no input.
  std::optional<double> number(Value value) const;

  /// How the elements with this `index` along `axis` are computed.
  Column column(Value value, std::size_t axis, std::int64_t index) const;
  /// The same for one box. Boxes lie along the longest of the other axes.
  Column column(Value value, std::size_t axis, std::int64_t index, std::int64_t box) const;
  std::int64_t box_count(Value value, std::size_t axis) const;
  /// What the first four columns along `axis` are.
  Geometry geometry(Value value, std::size_t axis) const;

  /// Why some node cannot run on inputs of this size, if one cannot.
  std::optional<std::string> fault() const;

 private:
  Value twin(Value value) const { return copy_.graph().find_value(value.name()); }

  Model copy_;
  Inference facts_;
  ValueSet from_picture_;
  mutable FixedNumbers numbers_{facts_};
};

}  // namespace onnx_surgeon::nms
