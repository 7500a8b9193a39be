#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "onnx_surgeon/type.h"

namespace onnx_surgeon {

namespace detail {
struct TensorData;
}

/// An immutable array. Copies share their bytes, and a loaded weight stays in its file until
/// something reads it. Elements are laid out as in ONNX's `raw_data`.
class ONNX_SURGEON_API Tensor {
 public:
  /// Takes `bytes`, which must have exactly the size that `dtype` and `dims` need.
  Tensor(DataType dtype, Ints dims, std::vector<std::byte> bytes);

  template <class T>
    requires(!std::same_as<T, bool>)
  static Tensor of(Ints dims, const std::vector<T>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    return {data_type_of<T>(), std::move(dims), {bytes.begin(), bytes.end()}};
  }
  /// A list: rank 1.
  template <class T>
  static Tensor of(const std::vector<T>& values) {
    return of<T>({static_cast<std::int64_t>(values.size())}, values);
  }
  static Tensor of_strings(Ints dims, std::vector<std::string> values);
  /// Converts `values` to `dtype`, as `cast` does.
  static Tensor of_doubles(DataType dtype, Ints dims, const std::vector<double>& values);
  static Tensor scalar(double value, DataType dtype) { return of_doubles(dtype, {}, {value}); }

  DataType dtype() const;
  const Ints& dims() const;
  Type type() const;
  std::size_t rank() const { return dims().size(); }
  /// The number of elements.
  std::size_t size() const;
  std::size_t byte_size() const;

  /// All the bytes, valid while any copy of this tensor lives. They may not be aligned.
  std::span<const std::byte> bytes() const;
  /// Copies the bytes from `offset` on into `out`, and keeps nothing else in memory.
  void read(std::size_t offset, std::span<std::byte> out) const;
  const std::vector<std::string>& strings() const;

  /// A copy of the elements. `T` must be the tensor's own type: nothing is converted.
  template <class T>
    requires(!std::same_as<T, bool>)
  std::vector<T> values() const {
    require(data_type_of<T>());
    std::vector<T> result(size());
    read(0, std::as_writable_bytes(std::span(result)));
    return result;
  }
  /// The elements of any `is_plain` tensor, converted.
  std::vector<double> to_doubles() const;
  /// The elements of an integer or boolean tensor.
  Ints to_ints() const;
  /// Whether the type is bool, an integer of 8 to 64 bits, or a float of 16 to 64 bits.
  bool is_plain() const;

  /// The same bytes under other dimensions.
  Tensor reshaped(Ints dims) const;
  /// Converts between plain types. Floats round to nearest even and overflow to infinity; towards
  /// integers they truncate and saturate. A large result is computed only as it is read or saved.
  Tensor cast(DataType dtype) const;
  /// Element i times `factors[i / run % factors.size()]`, for a floating-point tensor. A large
  /// result is computed only as it is read or saved.
  Tensor scaled(std::vector<double> factors, std::size_t run) const;
  /// The largest finite magnitude in a plain tensor, found without holding it in memory.
  double largest_magnitude() const;

  /// Type, dimensions and bits are equal; so a NaN equals itself, and 0.0 differs from -0.0.
  bool operator==(const Tensor& other) const;
  /// Equal for equal tensors. A large tensor is only sampled.
  std::size_t hash() const;

 private:
  friend struct detail::Access;
  explicit Tensor(std::shared_ptr<const detail::TensorData> data) : data_(std::move(data)) {}
  void require(DataType dtype) const;

  std::shared_ptr<const detail::TensorData> data_;
};

/// The elements of a `dims`-shaped array that are not zero.
struct SparseTensor {
  Tensor values;
  Tensor indices;
  Ints dims;
};

/// Sets how many threads work on large weights, for the whole process; 0 means one a core.
/// Results are the same bytes for any count.
ONNX_SURGEON_API void set_thread_count(unsigned count);

}  // namespace onnx_surgeon
