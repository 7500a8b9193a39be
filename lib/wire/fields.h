#pragma once

// The field numbers of onnx.proto that the IR models.

#include <array>
#include <cstdint>

namespace onnx_surgeon::detail::field {

// clang-format off
namespace model {
enum : std::uint8_t { ir_version = 1, producer_name = 2, producer_version = 3, domain = 4,
  model_version = 5, doc_string = 6, graph = 7, opset_import = 8, metadata = 14, training_info = 20,
  function = 25 };
}
namespace graph {
enum : std::uint8_t { node = 1, name = 2, initializer = 5, doc_string = 10, input = 11, output = 12,
  value_info = 13, quantization = 14, sparse_initializer = 15, metadata = 16 };
}
namespace function {
enum : std::uint8_t { name = 1, input = 4, output = 5, attribute_name = 6, node = 7, doc_string = 8,
  opset_import = 9, domain = 10, attribute_default = 11, value_info = 12, overload = 13,
  metadata = 14 };
}
namespace node {
enum : std::uint8_t { input = 1, output = 2, name = 3, op_type = 4, attribute = 5, doc_string = 6,
  domain = 7, overload = 8, metadata = 9 };
}
namespace attribute {
enum : std::uint8_t { name = 1, f = 2, i = 3, s = 4, t = 5, g = 6, floats = 7, ints = 8, strings = 9,
  tensors = 10, graphs = 11, type_proto = 14, type_protos = 15, type = 20, reference = 21,
  sparse_tensor = 22, sparse_tensors = 23, doc_string = 13 };
/// The field that holds the content, for each AttributeType.
inline constexpr std::array<std::uint8_t, 15> by_type{0, f, i, s, t, g, floats, ints, strings, tensors,
  graphs, sparse_tensor, sparse_tensors, type_proto, type_protos};
}
namespace tensor {
enum : std::uint8_t { dims = 1, data_type = 2, segment = 3, float_data = 4, int32_data = 5,
  string_data = 6, int64_data = 7, name = 8, raw_data = 9, double_data = 10, uint64_data = 11,
  doc_string = 12, external_data = 13, data_location = 14, metadata = 16 };
}
namespace sparse { enum : std::uint8_t { values = 1, indices = 2, dims = 3 }; }
namespace value_info { enum : std::uint8_t { name = 1, type = 2, doc_string = 3, metadata = 4 }; }
namespace type {
enum : std::uint8_t { tensor = 1, sequence = 4, map = 5, opaque = 7, sparse_tensor = 8, optional = 9 };
/// The field for each Type::Kind.
inline constexpr std::array<std::uint8_t, 7> by_kind{0, tensor, sparse_tensor, sequence, map, optional,
  opaque};
}
namespace dim { enum : std::uint8_t { value = 1, param = 2 }; }
/// Messages of two fields: a key and value, an opset, a tensor type, a map type, an annotation.
namespace pair { enum : std::uint8_t { first = 1, second = 2 }; }
// clang-format on

}  // namespace onnx_surgeon::detail::field
