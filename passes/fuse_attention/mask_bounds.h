#pragma once

// What numbers a mask can hold, at any size.

#include <array>
#include <optional>
#include <unordered_map>

#include "sizes.h"

namespace onnx_surgeon::attention {

/// Added to a score, this or less leaves its key no weight in any floating-point type.
constexpr double masking_bias = -1e4;

/// Finite numbers from `low` to `high`, none if `low` is the greater, and perhaps minus infinity.
struct Bounds {
  double low = 0;
  double high = 0;
  bool minus_infinity = false;

  /// The one value that it allows.
  std::optional<double> only() const;
};

/// The largest finite number of a floating-point type.
double largest_of(DataType dtype);

/// Interval arithmetic over the nodes that make a mask.
class MaskBounds {
 public:
  /// What the result of a layer is taken to hold: any number, or none that is huge.
  enum class Layers { unbounded, ordinary };

  MaskBounds(const Sizes& sizes, Layers layers) : sizes_(&sizes), layers_(layers) {}

  Bounds of(Value value) { return find(value, Part::all, 0); }
  /// Bounds that hold one element of every row: its greatest, or else its first, which a causal
  /// mask leaves open.
  Bounds of_each_row(Value mask);

 private:
  /// All elements, or those that come first along the last axis.
  enum class Part { all, first };

  Bounds find(Value value, Part part, int depth);
  std::optional<Bounds> computed(const Node& node, Part part, int depth);
  std::optional<Bounds> moved(const Node& node, Part part, int depth);
  bool keeps_first(const Node& node) const;

  const Sizes* sizes_;
  Layers layers_;
  std::array<std::unordered_map<Value, Bounds>, 2> known_;
};

}  // namespace onnx_surgeon::attention
