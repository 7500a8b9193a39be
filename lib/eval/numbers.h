#pragma once

// Kernels compute in double, int64 or uint64, and narrow once. A double has more than twice the
// digits of a float, so +, -, *, / and sqrt come out exactly as the narrow type would round them.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "eval/call.h"

namespace onnx_surgeon::eval {

using Reals = std::vector<double>;

/// Integers from this magnitude on are not all doubles.
inline constexpr double exact_integer_limit = 0x1p53;
/// How many elements are widened at a time where a large tensor streams through.
inline constexpr std::int64_t chunk_size = 256;

/// A float of 16 to 64 bits.
bool is_real(DataType dtype);
/// An integer of 8 to 64 bits.
bool is_whole(DataType dtype);
bool is_signed_integer(DataType dtype);

/// Reads cells. Into an integer they must be integers or booleans, and keep their bits.
void widen(DataType dtype, const std::byte* cells, std::span<double> values);
void widen(DataType dtype, const std::byte* cells, std::span<std::int64_t> values);
void widen(DataType dtype, const std::byte* cells, std::span<std::uint64_t> values);

/// Writes cells. A double is truncated to an integer type, and refused if it does not fit; an
/// integer loses its high bits.
void narrow(DataType dtype, std::span<const double> values, std::byte* cells);
void narrow(DataType dtype, std::span<const std::int64_t> values, std::byte* cells);
void narrow(DataType dtype, std::span<const std::uint64_t> values, std::byte* cells);

/// Refuses unless the integer type `dtype` holds every value.
void require_fit(DataType dtype, std::span<const std::int64_t> values);
/// Refuses a NaN, which runtimes order differently.
void require_ordered(std::span<const double> values);
/// Refuses infinity too, where a runtime may or may not multiply it by zero.
void require_finite(std::span<const double> values);
/// The nearest value of the floating-point type `dtype`.
double rounded_to(DataType dtype, double value);

/// The elements of a floating-point tensor.
Reals reals(const Tensor& tensor);
/// The elements of an integer or boolean tensor, which must all fit in int64.
Ints wholes(const Tensor& tensor);
/// The elements of a tensor of either kind, which must all be exact as doubles.
Reals as_doubles(const Tensor& tensor);
/// The elements of tensors whose products are summed, `terms` at a time. Integers are refused
/// unless doubles compute that exactly.
std::vector<Reals> exact_factors(const std::vector<Tensor>& tensors, double terms);
/// Integers that compare as the elements do, equality included. NaN is refused.
Ints order_keys(const Tensor& tensor);

/// Zeros in which to compute a result, which is checked against the budget.
Reals zeros_for(Call& call, DataType dtype, const Ints& dims);
Tensor from_reals(Call& call, DataType dtype, Ints dims, const Reals& values);
/// Refuses values that do not fit.
Tensor from_wholes(Call& call, DataType dtype, Ints dims, const Ints& values);

/// Streams `source` through `change`, into a tensor of `dtype`.
Tensor map_reals(Call& call, const Tensor& source, DataType dtype,
                 const std::function<void(std::span<double>)>& change);

}  // namespace onnx_surgeon::eval
