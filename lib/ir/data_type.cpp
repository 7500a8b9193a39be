#include "onnx_surgeon/data_type.h"

#include <array>

namespace onnx_surgeon {
namespace {

struct DataTypeTraits {
  std::string_view name;
  std::size_t bits;
  /// f for floating point, i for integer.
  char family;
};

constexpr auto data_types = std::to_array<DataTypeTraits>({
    {"undefined", 0, ' '},      {"float32", 32, 'f'},   {"uint8", 8, 'i'},
    {"int8", 8, 'i'},           {"uint16", 16, 'i'},    {"int16", 16, 'i'},
    {"int32", 32, 'i'},         {"int64", 64, 'i'},     {"string", 0, ' '},
    {"bool", 8, ' '},           {"float16", 16, 'f'},   {"float64", 64, 'f'},
    {"uint32", 32, 'i'},        {"uint64", 64, 'i'},    {"complex64", 64, ' '},
    {"complex128", 128, ' '},   {"bfloat16", 16, 'f'},  {"float8e4m3fn", 8, 'f'},
    {"float8e4m3fnuz", 8, 'f'}, {"float8e5m2", 8, 'f'}, {"float8e5m2fnuz", 8, 'f'},
    {"uint4", 4, 'i'},          {"int4", 4, 'i'},       {"float4e2m1", 4, 'f'},
    {"float8e8m0", 8, 'f'},     {"uint2", 2, 'i'},      {"int2", 2, 'i'},
    {"float6e2m3", 6, 'f'},     {"float6e3m2", 6, 'f'},
});

bool is_listed(DataType dtype) { return static_cast<std::uint32_t>(dtype) < data_types.size(); }

const DataTypeTraits& traits_of(DataType dtype) {
  return data_types[is_listed(dtype) ? static_cast<std::size_t>(dtype) : 0];
}

}  // namespace

std::string to_string(DataType dtype) {
  return is_listed(dtype) ? std::string(traits_of(dtype).name)
                          : "type" + std::to_string(static_cast<int>(dtype));
}

std::optional<DataType> parse_data_type(std::string_view name) {
  if (name == "float") return DataType::float32;
  if (name == "double") return DataType::float64;
  for (std::size_t i = 1; i < data_types.size(); ++i) {
    if (data_types[i].name == name) return static_cast<DataType>(i);
  }
  return std::nullopt;
}

std::size_t bit_width(DataType dtype) { return traits_of(dtype).bits; }
bool is_floating(DataType dtype) { return traits_of(dtype).family == 'f'; }
bool is_integer(DataType dtype) { return traits_of(dtype).family == 'i'; }

}  // namespace onnx_surgeon
