// Elements of fewer than 8 bits. Those of 6 bits may lie across two bytes.

#include "onnx_surgeon/error.h"
#include "onnx_surgeon/raw_elements.h"

namespace onnx_surgeon {
namespace {

std::byte low_bits_mask(std::size_t bits) {
  if (bits < 1 || bits > 7) {
    throw Error(ErrorCode::invalid_argument, "a packed element has 1 to 7 bits");
  }
  return static_cast<std::byte>((1U << bits) - 1);
}

}  // namespace

std::vector<std::byte> unpack_elements(std::span<const std::byte> packed, std::size_t bits,
                                       std::size_t count) {
  const std::byte mask = low_bits_mask(bits);
  if (count > packed.size() * 8 / bits) {
    throw Error(ErrorCode::invalid_argument, "the bytes hold fewer elements than that");
  }
  std::vector<std::byte> elements(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t at = i * bits / 8;
    const std::size_t shift = i * bits % 8;
    std::byte element = packed[at] >> shift;
    if (shift + bits > 8) element |= packed[at + 1] << (8 - shift);
    elements[i] = element & mask;
  }
  return elements;
}

std::vector<std::byte> pack_elements(std::span<const std::byte> elements, std::size_t bits) {
  const std::byte mask = low_bits_mask(bits);
  std::vector<std::byte> packed((elements.size() * bits + 7) / 8);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const std::size_t at = i * bits / 8;
    const std::size_t shift = i * bits % 8;
    packed[at] |= (elements[i] & mask) << shift;
    if (shift + bits > 8) packed[at + 1] |= (elements[i] & mask) >> (8 - shift);
  }
  return packed;
}

}  // namespace onnx_surgeon
