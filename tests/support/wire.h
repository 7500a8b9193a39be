#pragma once

// A protobuf writer, so that tests can say exactly what a file holds. Numbers are onnx.proto's.

#include <cstdint>
#include <string>

#include "onnx_surgeon/type.h"

namespace onnx_surgeon::test::wire {

inline std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 128; value >>= 7U) bytes += static_cast<char>(value | 128U);
  return bytes + static_cast<char>(value);
}

inline std::string number(std::uint64_t field, std::int64_t value) {
  return varint(field << 3U) + varint(static_cast<std::uint64_t>(value));
}

/// A string, a packed list or a message.
inline std::string field(std::uint64_t field, const std::string& bytes) {
  return varint((field << 3U) | 2U) + varint(bytes.size()) + bytes;
}

inline std::string entry(const std::string& key, const std::string& value) {
  return field(1, key) + field(2, value);
}

inline std::string opset(const std::string& domain, int version) {
  return field(1, domain) + number(2, version);
}

/// A TensorProto of rank 1, without its payload.
inline std::string tensor(const std::string& name, DataType dtype, std::int64_t size) {
  return number(1, size) + number(2, static_cast<int>(dtype)) + field(8, name);
}

/// A ValueInfoProto, of two floats unless `type` says otherwise.
inline std::string declaration(
    const std::string& name,
    const std::string& type = field(1, number(1, 1) + field(2, field(1, number(1, 2))))) {
  return field(1, name) + field(2, type);
}

inline std::string node(const std::string& output, const std::string& op,
                        const std::string& input) {
  return field(1, input) + field(2, output) + field(4, op);
}

inline std::string model(const std::string& graph) {
  return number(1, 10) + field(7, graph) + field(8, opset("", 21));
}

}  // namespace onnx_surgeon::test::wire
