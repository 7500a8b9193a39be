#pragma once

// What kind of thing each operator does. Passes ask here, and keep no lists of their own.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "onnx_surgeon/graph.h"

namespace onnx_surgeon {

/// Combine them with `|`. Each speaks of the operator's first result.
enum class Trait : std::uint32_t {
  none = 0,
  /// Each element follows from that element of the first input, and from scalars.
  elementwise = 1U << 0U,
  /// Each element follows from that element of every input, once they are broadcast together.
  broadcasts = 1U << 1U,
  /// It has the element type and the shape of the first input.
  keeps_type = 1U << 2U,
  commutative = 1U << 3U,
  /// Its elements are true or false.
  boolean = 1U << 4U,
  /// The same numbers, as nearly as another element type holds them.
  casts = 1U << 5U,
  /// The same elements in the same order.
  reshapes = 1U << 6U,
  /// Each element is a copy of one in a data input.
  moves_data = 1U << 7U,
  /// Each element is a copy of one in a data input, or a filling such as zero.
  fills = 1U << 8U,
  gathers = 1U << 9U,
  scatters = 1U << 10U,
  /// One number for all those along some axes, as ReduceSum gives.
  reduces = 1U << 11U,
  /// The indices of the best elements.
  chooses = 1U << 12U,
  convolves = 1U << 13U,
  matrix_product = 1U << 14U,
  pools = 1U << 15U,
  normalizes = 1U << 16U,
  recurrent = 1U << 17U,
  /// The first input is [batch, channels, ...], and the others hold no samples.
  channels_first = 1U << 18U,
  /// It turns real numbers into quantised ones, or back.
  quantizes = 1U << 19U,
  /// It computes on quantised numbers.
  quantized = 1U << 20U,
  /// The last digit of an input may change it by a whole step.
  discontinuous = 1U << 21U,
  /// Runtimes differ in its last digits.
  inexact = 1U << 22U,
  /// It may differ from run to run.
  random = 1U << 23U,
};

constexpr Trait operator|(Trait a, Trait b) {
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): it is a set of flags.
  return static_cast<Trait>(static_cast<std::uint32_t>(a) | static_cast<std::uint32_t>(b));
}

enum class InputRole {
  data,
  /// Sizes, axes, scales and the like, which must stay exact.
  setting,
  /// Indices or a mask.
  selector,
  /// Its type and shape are read, and its elements are not.
  type_only,
};

/// An operator's traits, and the role of each input.
struct OperatorTraits {
  Trait traits = Trait::none;
  /// Inputs past the end of this list are data.
  std::vector<InputRole> inputs{};

  bool has_any(Trait wanted) const {
    return (static_cast<std::uint32_t>(traits) & static_cast<std::uint32_t>(wanted)) != 0;
  }
  InputRole role(std::size_t input) const {
    return input < inputs.size() ? inputs[input] : InputRole::data;
  }
};

/// One of ONNX's own operators.
struct OperatorRow {
  std::string_view op_type;
  /// The first opset that has it.
  int since = 0;
  OperatorTraits traits{};
  /// The first opset that lacks it again, or 0.
  int until = 0;
};

/// A row for each of ONNX's own operators.
ONNX_SURGEON_API const std::vector<OperatorRow>& operator_table();

/// Null if ONNX has no operator of that name.
ONNX_SURGEON_API const OperatorRow* find_operator_row(std::string_view op_type);

/// The standard operators that have any of these traits, for the roots of a rule or a table.
ONNX_SURGEON_API std::vector<std::string_view> operators_with(Trait any);

/// From the table, or from the plugin that defines the operator. An unknown operator has none.
ONNX_SURGEON_API const OperatorTraits& traits_of(const Node& node);

inline bool has_trait(const Node& node, Trait any) { return traits_of(node).has_any(any); }
inline InputRole input_role(const Node& node, std::size_t input) {
  return traits_of(node).role(input);
}

/// Whether each element of the results is a copy of one in the first input.
ONNX_SURGEON_API bool only_moves_first_input(const Node& node);

/// The inputs that are given and whose role is `data`.
ONNX_SURGEON_API std::vector<Value> data_inputs(const Node& node);

/// Whether the first result is the first input's elements, in order, at most under another type.
inline bool relabels(const Node& node) { return has_trait(node, Trait::reshapes | Trait::casts); }

}  // namespace onnx_surgeon
