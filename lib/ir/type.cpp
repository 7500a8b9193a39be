#include "onnx_surgeon/type.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "ir/access.h"
#include "onnx_surgeon/limits.h"

namespace onnx_surgeon {
namespace {

Type container_type(Type::Kind kind, DataType key, Type element) {
  Type type(key);
  detail::Access::kind(type) = kind;
  detail::Access::data(type) =
      std::make_shared<detail::TypeData>(detail::TypeData{.element = std::move(element)});
  return type;
}

std::string_view without_edges(std::string_view text, std::string_view characters) {
  const std::size_t first = text.find_first_not_of(characters);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(characters) - first + 1);
}

std::optional<Dim> parse_dim(std::string_view word) {
  if (word == "?" || word == "-1") return Dim();
  if (word.empty()) return std::nullopt;
  const auto is_letter = [](unsigned char c) {
    return std::isalpha(c) != 0 || c == '_' || c > 127;
  };
  if (is_letter(word.front())) {
    const bool is_word = std::ranges::all_of(
        word, [&](unsigned char c) { return is_letter(c) || std::isdigit(c) != 0 || c == '.'; });
    return is_word ? std::optional(Dim(std::string(word))) : std::nullopt;
  }
  std::int64_t size = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), size);
  if (error != std::errc() || end != word.data() + word.size() || size < 0) return std::nullopt;
  return size;
}

}  // namespace

Dim::Dim(std::string symbol) {
  if (symbol.empty()) return;
  data_ = std::make_shared<detail::DimData>(detail::DimData{.symbol = std::move(symbol)});
}

const std::string& Dim::symbol() const {
  static const std::string none;
  return data_ ? data_->symbol : none;
}

std::optional<Ints> static_sizes(const Shape& shape) {
  Ints sizes;
  sizes.reserve(shape.size());
  for (const Dim& dim : shape) {
    if (!dim.size()) return std::nullopt;
    sizes.push_back(*dim.size());
  }
  return sizes;
}

Shape parse_shape(std::string_view text) {
  std::string_view rest = without_edges(text, " []()");
  if (rest == "scalar" || text == "[]") return {};
  const bool has_commas = rest.find(',') != std::string_view::npos;
  Shape shape;
  for (bool more = true; more;) {
    std::size_t end = rest.find_first_of(has_commas ? "," : "xX");
    // A capital X separates numbers only, since it is a likely symbol.
    if (!has_commas && end != std::string_view::npos && rest[end] == 'X' &&
        (end == 0 || std::isdigit(static_cast<unsigned char>(rest[end - 1])) == 0)) {
      end = rest.find('x');
    }
    const std::string_view word = without_edges(rest.substr(0, end), " ");
    const auto dim = parse_dim(word);
    if (!dim || shape.size() == limits::rank) {
      throw Error(ErrorCode::invalid_argument,
                  quote(text.substr(0, 200)) + " is not a shape: " +
                      (dim ? "it has too many dimensions"
                           : quote(word.substr(0, 200)) + " is neither a size nor a symbol"))
          .hint("write 1x3x640x640, or with symbols batch,3,height,width");
    }
    shape.push_back(*dim);
    more = end != std::string_view::npos && !(has_commas && end + 1 == rest.size());
    if (more) rest.remove_prefix(end + 1);
  }
  return shape;
}

Type Type::sequence_of(Type element) {
  return container_type(Kind::sequence, DataType::undefined, std::move(element));
}

Type Type::optional_of(Type element) {
  return container_type(Kind::optional, DataType::undefined, std::move(element));
}

Type Type::map_of(DataType key, Type value) {
  return container_type(Kind::map, key, std::move(value));
}

const Type& Type::element() const {
  static const Type unknown;
  return data_ ? data_->element : unknown;
}

Type Type::with_dtype(DataType dtype) const {
  Type copy = *this;
  copy.dtype_ = dtype;
  if (!is_known()) copy.kind_ = Kind::tensor;
  return copy;
}

Type Type::with_shape(std::optional<Shape> shape) const {
  if (shape && rank() == shape->size()) {
    for (std::size_t axis = 0; axis < shape->size(); ++axis) {
      const auto& old = detail::Access::data((*shape_)[axis]);
      if (!old || old->extra.empty()) continue;
      Dim& dim = (*shape)[axis];
      detail::Access::data(dim) =
          std::make_shared<detail::DimData>(detail::DimData{dim.symbol(), old->extra});
    }
  }
  Type copy = with_dtype(dtype_);
  copy.shape_ = std::move(shape);
  return copy;
}

bool Type::operator==(const Type& other) const {
  return kind_ == other.kind_ && dtype_ == other.dtype_ && shape_ == other.shape_ &&
         (data_ == other.data_ || element() == other.element());
}

std::string to_string(const Dim& dim) {
  if (dim.number()) return std::to_string(*dim.number());
  return dim.is_unknown() || dim.symbol().starts_with('?') ? "?" : printable(dim.symbol());
}

std::string to_string(const Shape& shape) {
  std::string text = "[";
  for (const Dim& dim : shape) text += (text.size() > 1 ? "," : "") + to_string(dim);
  return text + "]";
}

std::string to_string(const Ints& ints) { return to_string(Shape(ints.begin(), ints.end())); }

std::string to_string(const Type& type) {
  std::string tensor =
      to_string(type.dtype()) + (type.shape() ? to_string(*type.shape()) : "[...]");
  switch (type.kind()) {
    case Type::Kind::tensor:
      return tensor;
    case Type::Kind::sparse_tensor:
      return "sparse(" + tensor + ")";
    case Type::Kind::sequence:
      return "sequence(" + to_string(type.element()) + ")";
    case Type::Kind::optional:
      return "optional(" + to_string(type.element()) + ")";
    case Type::Kind::map:
      return "map(" + to_string(type.dtype()) + "," + to_string(type.element()) + ")";
    case Type::Kind::opaque:
      return "opaque";
    case Type::Kind::unknown:
      break;
  }
  return "unknown";
}

}  // namespace onnx_surgeon
