#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "onnx_surgeon/raw_elements.h"
#include "wire/decode.h"
#include "wire/fields.h"

namespace onnx_surgeon::detail {
namespace {

/// The fields of a TensorProto, sorted but not yet interpreted.
struct TensorFields {
  Ints dims;
  DataType dtype = DataType::undefined;
  std::string_view name;
  std::optional<std::string_view> raw;
  /// The float_data, int32_data and similar fields.
  std::vector<Field> typed;
  bool is_external = false;
  ExternalPlace place;
  std::string extra;
};

void read_tensor_fields(std::string_view message, TensorFields& found) {
  namespace id = field::tensor;
  for (Fields f(message); f.next();) {
    switch (f.number) {
      case id::dims:
        f.each_integer([&](std::int64_t dim) { found.dims.push_back(dim); });
        break;
      case id::data_type:
        found.dtype = static_cast<DataType>(static_cast<std::int32_t>(f.integer()));
        break;
      case id::name:
        found.name = f.bytes();
        break;
      case id::raw_data:
        found.raw = f.bytes();
        break;
      case id::float_data:
      case id::int32_data:
      case id::string_data:
      case id::int64_data:
      case id::double_data:
      case id::uint64_data:
        found.typed.push_back(f);
        break;
      case id::data_location:
        found.is_external = f.integer() == 1;
        break;
      case id::external_data: {
        const auto [key, value] = decode_entry(f.bytes());
        if (key == "location") found.place.location = value;
        if (key == "offset") found.place.offset = value;
        if (key == "length") found.place.length = value;
        break;
      }
      default:
        found.extra += f.whole;
    }
  }
}

std::uint64_t typed_field_for(DataType dtype) {
  using enum DataType;
  if (dtype == float32 || dtype == complex64) return field::tensor::float_data;
  if (dtype == float64 || dtype == complex128) return field::tensor::double_data;
  if (dtype == uint32 || dtype == uint64) return field::tensor::uint64_data;
  if (dtype == string) return field::tensor::string_data;
  return dtype == int64 ? field::tensor::int64_data : field::tensor::int32_data;
}

void require_byte_size(const TensorData& tensor, std::size_t found) {
  if (found == tensor.byte_size) return;
  throw Error(ErrorCode::invalid_model,
              fmt::format("it is {} than its shape: {}{} needs {} bytes, and it holds {}",
                          found < tensor.byte_size ? "shorter" : "longer", to_string(tensor.dtype),
                          to_string(tensor.dims), tensor.byte_size, found));
}

void attach_view(Source& source, TensorData& tensor, std::string_view bytes) {
  if (bit_width(tensor.dtype) == 0) tensor.byte_size = bytes.size();
  require_byte_size(tensor, bytes.size());
  if (bytes.size() <= small_tensor_bytes) {
    const auto view = std::as_bytes(std::span(bytes));
    tensor.own.assign(view.begin(), view.end());
    return;
  }
  tensor.storage = source.storage;
  tensor.offset = static_cast<std::size_t>(bytes.data() - source.bytes.data());
}

void attach_typed(Source& source, TensorData& tensor, const std::vector<Field>& fields) {
  const std::uint64_t number = typed_field_for(tensor.dtype);
  const bool is_fixed = number == field::tensor::float_data || number == field::tensor::double_data;
  const std::size_t fixed_width = number == field::tensor::float_data ? 4 : 8;
  // Packed floats are laid out just as raw_data is.
  if (is_fixed && fields.size() == 1 && fields.front().number == number) {
    return attach_view(source, tensor, fields.front().fixed(fixed_width));
  }
  // Each entry holds one packed byte of a 4-bit or 2-bit type, but one element of a 6-bit type.
  const std::size_t width = std::max<std::size_t>(1, bit_width(tensor.dtype) / 8);
  std::vector<std::byte> bytes;
  const auto add = [&](std::span<const std::byte> more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
  };
  for (const Field& each : fields) {
    if (each.number != number) continue;
    if (is_fixed) {
      add(std::as_bytes(std::span(each.fixed(fixed_width))));
    } else {
      each.each_integer([&](std::int64_t n) { add(std::as_bytes(std::span(&n, 1)).first(width)); });
    }
  }
  if (bit_width(tensor.dtype) == 6) {
    const auto overflows = [](std::byte element) { return (element >> 6U) != std::byte{0}; };
    if (bytes.size() != tensor.size || std::ranges::any_of(bytes, overflows)) {
      throw Error(ErrorCode::invalid_model,
                  fmt::format("it should hold {} numbers of 6 bits each", tensor.size));
    }
    bytes = pack_elements(bytes, 6);
  }
  require_byte_size(tensor, bytes.size());
  tensor = data_of(Tensor(tensor.dtype, tensor.dims, std::move(bytes)));
}

void attach_payload(Source& source, TensorData& tensor, TensorFields& found) {
  if (tensor.dtype == DataType::undefined) {
    throw Error(ErrorCode::invalid_model, "it has no element type");
  }
  if (tensor.dtype == DataType::string) {
    std::vector<std::string> strings;
    for (const Field& each : found.typed) {
      if (each.number == field::tensor::string_data) strings.emplace_back(each.bytes());
    }
    tensor = data_of(Tensor::of_strings(tensor.dims, std::move(strings)));
  } else if (found.is_external) {
    source.external.attach(tensor, found.place);
  } else if (found.raw && (!found.raw->empty() || found.typed.empty())) {
    attach_view(source, tensor, *found.raw);
  } else if (bit_width(tensor.dtype) > 0) {
    attach_typed(source, tensor, found.typed);
  } else {
    for (const Field& each : found.typed) found.extra += each.whole;
  }
}

}  // namespace

std::pair<std::string_view, std::string_view> decode_entry(std::string_view message) {
  std::pair<std::string_view, std::string_view> entry;
  for (Fields f(message); f.next();) {
    if (f.number == field::pair::first) entry.first = f.bytes();
    if (f.number == field::pair::second) entry.second = f.bytes();
  }
  return entry;
}

Tensor decode_tensor(Source& source, std::string_view message, std::string_view* name) {
  TensorFields found;
  read_tensor_fields(message, found);
  try {
    auto tensor = describe_tensor(found.dtype, std::move(found.dims));
    attach_payload(source, *tensor, found);
    tensor->extra = std::move(found.extra);
    if (name) {
      *name = found.name;
    } else {
      tensor->name = found.name;
    }
    return Access::handle(std::move(tensor));
  } catch (Error& error) {
    error.at(found.name.empty() ? "a tensor" : "tensor " + quote(found.name));
    throw;
  }
}

SparseTensor decode_sparse_tensor(Source& source, std::string_view message,
                                  std::string_view* name) {
  std::optional<Tensor> values;
  std::optional<Tensor> indices;
  Ints dims;
  for (Fields f(message); f.next();) {
    if (f.number == field::sparse::values) values = decode_tensor(source, f.bytes(), name);
    if (f.number == field::sparse::indices) indices = decode_tensor(source, f.bytes(), nullptr);
    if (f.number == field::sparse::dims) f.each_integer([&](std::int64_t n) { dims.push_back(n); });
  }
  if (!values) throw Error(ErrorCode::invalid_model, "a sparse tensor has no values");
  describe_tensor(values->dtype(), dims);
  return {*values, indices.value_or(Tensor::of(Ints{})), std::move(dims)};
}

}  // namespace onnx_surgeon::detail
