#pragma once

// The operands of a matrix product, seen through what exporters put before it.

#include <optional>
#include <vector>

#include "sizes.h"

namespace onnx_surgeon::attention {

/// `factor` times Transpose(`value`, `perm`): a stack of matrices in its last two axes.
struct View {
  Value value;
  Ints perm;
  double factor = 1;

  std::size_t rank() const { return perm.size(); }
  bool is_in_order() const;
  Shape shape(const Sizes& sizes) const;
  /// With each matrix transposed.
  View flipped() const;
  /// The same tensor as a view of the input of `value`'s producer, a Transpose.
  std::optional<View> before_transpose() const;
};

/// A MatMul, an Einsum, or a Gemm but for its bias, as Transpose(MatMul(`left`, `right`), `perm`).
struct Product {
  Node node;
  View left;
  View right;
  Ints perm;

  /// The same, from the product of the transposed operands in the other order.
  Product flipped() const;
};

std::optional<Product> as_product(const Node& node, const Sizes& sizes);

/// Whether the result is the first input: an Identity, or a Cast or Dropout that does nothing.
bool passes_through(const Node& node, const Inference& facts);

/// The one finite number that `value` holds.
std::optional<double> number_in(Value value, const Inference& facts);

/// `view` and then ever earlier views that hold the same matrices in the same order, perhaps
/// stacked along other axes. It looks through scales, Transposes and Reshapes.
std::vector<View> spellings_of(const View& view, const Sizes& sizes);

/// Keys or values before each head was repeated for its group of query heads.
struct SharedHeads {
  View view;
  std::int64_t count = 0;
  /// The axis of size 1 that `view.value` has for the group, which `view.perm` does not count.
  std::optional<std::int64_t> group_axis{};
};

/// Finds the repetition to `heads` heads among the spellings of keys or values.
std::optional<SharedHeads> shared_heads(const std::vector<View>& spellings, std::int64_t heads,
                                        const Sizes& sizes);

}  // namespace onnx_surgeon::attention
