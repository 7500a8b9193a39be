#pragma once

// Protobuf's wire format, read in place. Protobuf's own parser would copy every weight, stops at
// 2 GiB, and takes several times as long as a whole edit may.

#include <cstdint>
#include <string>
#include <string_view>

namespace onnx_surgeon::detail {

enum class WireType : std::uint8_t { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

[[noreturn]] void throw_truncated();
[[noreturn]] void throw_malformed();

/// Takes one varint off the front of `bytes`.
inline std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 70; shift += 7) {
    if (bytes.empty()) throw_truncated();
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw_malformed();
}

struct Field {
  std::uint64_t number = 0;
  WireType type = WireType::varint;
  std::uint64_t varint = 0;
  /// The payload of any other type.
  std::string_view payload;
  /// The field as it stands in the file, with its tag.
  std::string_view whole;

  std::string_view bytes() const {
    if (type != WireType::bytes) throw_malformed();
    return payload;
  }
  std::int64_t integer() const {
    if (type != WireType::varint) throw_malformed();
    return static_cast<std::int64_t>(varint);
  }
  /// The elements of a repeated float or double, packed or not.
  std::string_view fixed(std::size_t width) const {
    if (type == WireType::varint || payload.size() % width != 0) throw_malformed();
    return payload;
  }
  /// Calls `visit` with each element of a repeated integer, packed or not.
  template <class Visit>
  void each_integer(const Visit& visit) const {
    if (type == WireType::varint) return visit(integer());
    for (std::string_view rest = bytes(); !rest.empty();) {
      visit(static_cast<std::int64_t>(take_varint(rest)));
    }
  }
};

/// The fields of one message: `for (Fields f(bytes); f.next();) ...`
class Fields : public Field {
 public:
  explicit Fields(std::string_view message) : rest_(message) {}

  bool next() {
    if (rest_.empty()) return false;
    const char* start = rest_.data();
    const std::uint64_t tag = take_varint(rest_);
    number = tag >> 3U;
    type = static_cast<WireType>(tag & 7U);
    if (number == 0 || tag > UINT32_MAX) throw_malformed();
    if (type == WireType::varint) {
      varint = take_varint(rest_);
    } else {
      const std::uint64_t size = payload_size();
      if (size > rest_.size()) throw_truncated();
      payload = rest_.substr(0, size);
      rest_.remove_prefix(size);
    }
    whole = {start, rest_.data()};
    return true;
  }

 private:
  std::uint64_t payload_size() {
    if (type == WireType::bytes) return take_varint(rest_);
    if (type != WireType::fixed32 && type != WireType::fixed64) throw_malformed();
    return type == WireType::fixed32 ? 4 : 8;
  }

  std::string_view rest_;
};

}  // namespace onnx_surgeon::detail
