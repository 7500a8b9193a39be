// Types and tensors.

#include "ir/storage.h"
#include "wire/encode.h"
#include "wire/fields.h"

namespace onnx_surgeon::detail {
namespace {

void write_shape(Layout& out, const Shape& shape) {
  for (const Dim& dim : shape) {
    out.message(field::pair::first, [&] {
      if (dim.number()) out.integer(field::dim::value, *dim.number());
      out.text(field::dim::param, dim.symbol());
      if (Access::data(dim)) out.raw(Access::data(dim)->extra);
    });
  }
}

}  // namespace

void write_type(Layout& out, const Type& type) {
  static const TypeData nothing;
  const TypeData& rest = Access::data(type) ? *Access::data(type) : nothing;
  const auto write_kind = [&] {
    if (type.dtype() != DataType::undefined) {
      out.integer(field::pair::first, static_cast<std::int64_t>(type.dtype()));
    }
    if (type.shape()) {
      out.message(field::pair::second, [&] {
        write_shape(out, *type.shape());
        out.raw(rest.shape_extra);
      });
    }
    if (rest.element.is_known() || Access::data(rest.element)) {
      out.message(type.kind() == Type::Kind::map ? field::pair::second : field::pair::first,
                  [&] { write_type(out, rest.element); });
    }
    out.raw(rest.kind_extra);
  };
  if (type.is_known()) {
    out.message(field::type::by_kind.at(static_cast<std::size_t>(type.kind())), write_kind);
  }
  out.raw(rest.extra);
}

void write_tensor(Layout& out, const Tensor& tensor, std::string_view name,
                  const std::optional<ExternalReference>& external) {
  namespace id = field::tensor;
  const bool is_text = tensor.dtype() == DataType::string;
  for (const std::int64_t dim : tensor.dims()) out.integer(id::dims, dim);
  out.integer(id::data_type, static_cast<std::int64_t>(tensor.dtype()));
  if (is_text) {
    for (const std::string& text : tensor.strings()) out.bytes(id::string_data, text);
  }
  out.text(id::name, name);
  if (external) {
    const auto entry = [&](std::string_view key, std::string_view value) {
      out.message(id::external_data, [&] {
        out.bytes(field::pair::first, key);
        out.bytes(field::pair::second, value);
      });
    };
    entry("location", external->location);
    entry("offset", std::to_string(external->offset));
    entry("length", std::to_string(tensor.byte_size()));
    out.integer(id::data_location, 1);
  } else if (!is_text && (tensor.byte_size() > 0 || bit_width(tensor.dtype()) > 0)) {
    out.bytes(id::raw_data, tensor);
  }
  out.raw(data_of(tensor).extra);
}

std::string encode_type(const Type& type) {
  Layout out;
  write_type(out, type);
  return out.to_string();
}

std::string encode_tensor(const Tensor& tensor) {
  Layout out;
  write_tensor(out, tensor, "", std::nullopt);
  return out.to_string();
}

}  // namespace onnx_surgeon::detail
