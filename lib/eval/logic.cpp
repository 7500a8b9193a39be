// Comparisons, boolean and bitwise operators, and Where.

#include <algorithm>
#include <functional>
#include <utility>

#include "eval/binary.h"
#include "eval/elements.h"
#include "eval/layout.h"
#include "eval/numbers.h"
#include "eval/text.h"

namespace onnx_surgeon::eval {
namespace {

Kernel comparison_kernel(Binary operation) {
  return [operation](Call& call) -> Results {
    return combine(call, call.input(0), call.input(1), operation, DataType::boolean);
  };
}

const Tensor& boolean_input(Call& call) {
  require(call.input(0).dtype() == DataType::boolean, "it takes booleans");
  return call.input(0);
}

Kernel boolean_kernel(Binary operation) {
  return [operation](Call& call) -> Results {
    return combine(call, boolean_input(call), call.input(1), operation, DataType::boolean);
  };
}

Results fold_equal(Call& call) {
  const Tensor& a = call.input(0);
  const Tensor& b = call.input_like_first(1);
  if (a.dtype() == DataType::string) return equal_strings(call);
  return combine(call, a, b, binary_of(std::equal_to<>()), DataType::boolean);
}

Results fold_not(Call& call) {
  return map_reals(call, boolean_input(call), DataType::boolean, [](std::span<double> values) {
    for (double& value : values) value = 1 - value;
  });
}

Results fold_bitwise_not(Call& call) {
  const Tensor& x = call.input(0);
  require(is_whole(x.dtype()), "it takes integers");
  TensorBuilder result(call, x.dtype(), x.dims());
  const auto bytes = x.bytes();
  std::transform(bytes.begin(), bytes.end(), result.at(0), std::bit_not<>());
  return result.finish();
}

// A negative amount becomes a large one here. Either shifts every bit out.
constexpr Binary shift_left = binary_of(
    []<std::integral T>(T a, T b) {
      const auto amount = static_cast<std::uint64_t>(b);
      return static_cast<T>(amount < 64 ? static_cast<std::uint64_t>(a) << amount : 0);
    },
    true);

constexpr Binary shift_right = binary_of([]<std::integral T>(T a, T b) {
  const auto amount = static_cast<std::uint64_t>(b);
  return amount < 64 ? a >> amount : static_cast<T>(std::cmp_less(a, 0) ? -1 : 0);
});

Results fold_bit_shift(Call& call) {
  const std::string_view direction = call.text("direction", "");
  require(direction == "LEFT" || direction == "RIGHT", "the direction is unknown");
  if (call.opset() < 28) {
    const DataType dtype = call.input(0).dtype();
    require(!is_signed_integer(dtype), "it takes unsigned integers in this opset");
    for (const std::int64_t shift : wholes(call.input(1))) {
      require(std::cmp_less(shift, bit_width(dtype)),
              "a shift by the whole width or more is undefined");
    }
  }
  return numeric_kernel(direction == "LEFT" ? shift_left : shift_right)(call);
}

Results fold_where(Call& call) {
  const Tensor& condition = boolean_input(call);
  const Tensor& x = call.input(1);
  const Tensor& y = call.input(2);
  require(x.dtype() == y.dtype(), "the inputs' element types differ");
  TensorBuilder result(call, x.dtype(),
                       broadcast_dims(condition.dims(), broadcast_dims(x.dims(), y.dims())));
  const Ints choice_strides = broadcast_strides(condition.dims(), result.dims());
  const Ints x_strides = broadcast_strides(x.dims(), result.dims());
  const Ints y_strides = broadcast_strides(y.dims(), result.dims());
  const ElementView choices(condition);
  const ElementView x_cells(x);
  const ElementView y_cells(y);
  for (Walk walk(result.dims(), {&choice_strides, &x_strides, &y_strides}); walk; walk.next()) {
    for (std::int64_t i = 0; i < walk.run(); ++i) {
      const bool first = *choices.at(walk.offset(0) + i * walk.step(0)) != std::byte{0};
      result.append(first ? x_cells.at(walk.offset(1) + i * walk.step(1))
                          : y_cells.at(walk.offset(2) + i * walk.step(2)));
    }
  }
  return result.finish();
}

}  // namespace

void add_logic(Kernels& kernels) {
  constexpr Binary both = binary_of(std::bit_and<>());
  constexpr Binary either = binary_of(std::bit_or<>());
  constexpr Binary one_of = binary_of(std::bit_xor<>());
  kernels.add("Equal", {1}, fold_equal);
  kernels.add("Less", {1}, comparison_kernel(binary_of(std::less<>())));
  kernels.add("Greater", {1}, comparison_kernel(binary_of(std::greater<>())));
  kernels.add("LessOrEqual", {12}, comparison_kernel(binary_of(std::less_equal<>())));
  kernels.add("GreaterOrEqual", {12}, comparison_kernel(binary_of(std::greater_equal<>())));
  kernels.add("And", {1}, boolean_kernel(both));
  kernels.add("Or", {1}, boolean_kernel(either));
  kernels.add("Xor", {1}, boolean_kernel(one_of));
  kernels.add("Not", {1}, fold_not);
  kernels.add("BitwiseAnd", {18}, numeric_kernel(both));
  kernels.add("BitwiseOr", {18}, numeric_kernel(either));
  kernels.add("BitwiseXor", {18}, numeric_kernel(one_of));
  kernels.add("BitwiseNot", {18}, fold_bitwise_not);
  kernels.add("BitShift", {11}, fold_bit_shift);
  kernels.add("Where", {9}, fold_where);
}

}  // namespace onnx_surgeon::eval
