#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_surgeon/data_type.h"

namespace onnx_surgeon {

namespace detail {
struct Access;
struct DimData;
struct TypeData;
}  // namespace detail

/// A list of integers: sizes, axes, a permutation.
using Ints = std::vector<std::int64_t>;

/// One dimension: a number, a symbol, or (by default) unknown.
class ONNX_SURGEON_API Dim {
 public:
  Dim() = default;
  template <std::integral T>
  Dim(T number) : number_(static_cast<std::int64_t>(number)) {}
  Dim(std::string symbol);
  Dim(const char* symbol) : Dim(std::string(symbol)) {}

  /// The number as written. Exporters write -1 for unknown, so prefer `size`.
  std::optional<std::int64_t> number() const { return number_; }
  /// The number, unless it is negative.
  std::optional<std::int64_t> size() const { return number_ >= 0 ? number_ : std::nullopt; }
  /// Empty unless this is a symbol.
  const std::string& symbol() const;
  bool is_unknown() const { return !number_ && symbol().empty(); }

  /// Compares spelling, so two unknowns are equal. `Inference` gives no unknown dimensions: there,
  /// equal means equal at run time.
  bool operator==(const Dim& other) const {
    return number_ == other.number_ && (data_ == other.data_ || symbol() == other.symbol());
  }

 private:
  friend struct detail::Access;
  std::optional<std::int64_t> number_;
  std::shared_ptr<const detail::DimData> data_;
};

using Shape = std::vector<Dim>;

/// The sizes of a shape that has no symbol and nothing unknown.
ONNX_SURGEON_API std::optional<Ints> static_sizes(const Shape& shape);

/// Reads "1x3x640x640" or "batch,3,height,width". Words are symbols, "?" and -1 are unknown, and
/// "scalar" has rank 0. Commas allow symbols that contain an x.
ONNX_SURGEON_API Shape parse_shape(std::string_view text);

/// The type of a value, as far as it is known.
class ONNX_SURGEON_API Type {
 public:
  enum class Kind { unknown, tensor, sparse_tensor, sequence, map, optional, opaque };

  Type() = default;
  /// A tensor; without a shape, of unknown rank.
  Type(DataType dtype, std::optional<Shape> shape = std::nullopt)
      : kind_(Kind::tensor), dtype_(dtype), shape_(std::move(shape)) {}
  Type(DataType dtype, std::initializer_list<Dim> shape) : Type(dtype, Shape(shape)) {}

  static Type sequence_of(Type element);
  static Type optional_of(Type element);
  static Type map_of(DataType key, Type value);

  Kind kind() const { return kind_; }
  bool is_known() const { return kind_ != Kind::unknown; }
  bool is_tensor() const { return kind_ == Kind::tensor; }
  /// A tensor's element type, or a map's key type.
  DataType dtype() const { return dtype_; }
  const std::optional<Shape>& shape() const { return shape_; }
  std::optional<std::size_t> rank() const {
    return shape_ ? std::optional(shape_->size()) : std::nullopt;
  }
  /// The sizes, if all are numbers.
  std::optional<Ints> sizes() const { return shape_ ? static_sizes(*shape_) : std::nullopt; }
  /// What a sequence, optional or map holds; unknown for other kinds.
  const Type& element() const;

  /// Copies that keep everything else, denotations included.
  Type with_dtype(DataType dtype) const;
  Type with_shape(std::optional<Shape> shape) const;

  bool operator==(const Type& other) const;

 private:
  friend struct detail::Access;
  Kind kind_ = Kind::unknown;
  DataType dtype_ = DataType::undefined;
  std::optional<Shape> shape_;
  std::shared_ptr<const detail::TypeData> data_;
};

/// "batch", "[batch,3,?]" and "float32[batch,3,?]". Symbols are made printable.
ONNX_SURGEON_API std::string to_string(const Dim& dim);
ONNX_SURGEON_API std::string to_string(const Shape& shape);
ONNX_SURGEON_API std::string to_string(const Ints& ints);
ONNX_SURGEON_API std::string to_string(const Type& type);

}  // namespace onnx_surgeon
