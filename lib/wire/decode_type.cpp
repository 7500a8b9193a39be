#include <algorithm>

#include "onnx_surgeon/limits.h"
#include "wire/decode.h"
#include "wire/fields.h"

namespace onnx_surgeon::detail {
namespace {

Dim decode_dim(std::string_view message) {
  Dim dim;
  std::string extra;
  for (Fields f(message); f.next();) {
    if (f.number == field::dim::value) {
      dim = f.integer();
    } else if (f.number == field::dim::param) {
      dim = std::string(f.bytes());
    } else {
      extra += f.whole;
    }
  }
  if (!extra.empty()) {
    Access::data(dim) = std::make_shared<DimData>(DimData{dim.symbol(), std::move(extra)});
  }
  return dim;
}

Shape decode_shape(std::string_view message, std::string& extra) {
  Shape shape;
  for (Fields f(message); f.next();) {
    if (f.number == field::pair::first) {
      shape.push_back(decode_dim(f.bytes()));
    } else {
      extra += f.whole;
    }
  }
  if (shape.size() > limits::rank) {
    throw Error(ErrorCode::limit_exceeded,
                "a shape has more than " + std::to_string(limits::rank) + " dimensions");
  }
  return shape;
}

Type decode_kind(Type::Kind kind, std::string_view message, TypeData& rest, int depth) {
  using Kind = Type::Kind;
  const bool has_shape = kind == Kind::tensor || kind == Kind::sparse_tensor;
  const bool has_dtype = has_shape || kind == Kind::map;
  const std::uint64_t element_field = kind == Kind::map ? field::pair::second : field::pair::first;
  auto dtype = DataType::undefined;
  std::optional<Shape> shape;
  for (Fields f(message); f.next();) {
    if (has_dtype && f.number == field::pair::first) {
      dtype = static_cast<DataType>(static_cast<std::int32_t>(f.integer()));
    } else if (has_shape && f.number == field::pair::second) {
      shape = decode_shape(f.bytes(), rest.shape_extra);
    } else if (!has_shape && kind != Kind::opaque && f.number == element_field) {
      rest.element = decode_type(f.bytes(), depth + 1);
    } else {
      rest.kind_extra += f.whole;
    }
  }
  Type type(dtype, std::move(shape));
  Access::kind(type) = kind;
  return type;
}

}  // namespace

Type decode_type(std::string_view message, int depth) {
  if (depth > limits::nesting) {
    throw Error(ErrorCode::limit_exceeded,
                "types nest more than " + std::to_string(limits::nesting) + " deep");
  }
  Type type;
  TypeData rest;
  for (Fields f(message); f.next();) {
    const auto kind =
        std::ranges::find(field::type::by_kind, f.number) - field::type::by_kind.begin();
    if (kind < std::ssize(field::type::by_kind)) {
      type = decode_kind(static_cast<Type::Kind>(kind), f.bytes(), rest, depth);
    } else {
      rest.extra += f.whole;
    }
  }
  // A type that is present but empty stays present.
  if (message.empty() || rest.element.is_known() || Access::data(rest.element) ||
      !(rest.extra + rest.kind_extra + rest.shape_extra).empty()) {
    Access::data(type) = std::make_shared<TypeData>(std::move(rest));
  }
  return type;
}

}  // namespace onnx_surgeon::detail
