#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "onnx_surgeon/inference.h"

namespace onnx_surgeon::costs {

/// These stop at the largest number.
std::uint64_t plus(std::uint64_t a, std::uint64_t b);
std::uint64_t times(std::uint64_t a, std::uint64_t b);

/// Nothing unless all are numbers.
std::optional<std::uint64_t> product_of(std::span<const Dim> dims);

/// A number, or why there is none.
struct Count {
  std::uint64_t number = 0;
  std::string_view obstacle{};
};

/// The multiply-adds of a node, without those of its subgraphs.
Count multiply_adds_of(const Node& node, const Inference& facts);

}  // namespace onnx_surgeon::costs
