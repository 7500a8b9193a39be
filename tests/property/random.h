#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <numeric>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

namespace onnx_surgeon::test {

/// SplitMix64, so that neighbouring seeds give unrelated cases.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31U;
  }
  /// Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(next() % static_cast<std::uint64_t>(high - low + 1));
  }
  double real(double low, double high) {
    return low + (high - low) * static_cast<double>(next() >> 11U) * 0x1p-53;
  }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <class T>
  T pick(const std::vector<T>& list) {
    return list[next() % list.size()];
  }
  template <class T>
  T pick(std::initializer_list<T> list) {
    return list.begin()[next() % list.size()];
  }
  std::vector<std::int64_t> permutation(std::int64_t count) {
    std::vector<std::int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (std::int64_t i = count - 1; i > 0; --i) std::swap(order[i], order[between(0, i)]);
    return order;
  }

 private:
  std::uint64_t state_;
};

/// $PROPERTY_CASES seeds, or `usual` of them, from $PROPERTY_SEED on.
inline auto seeds(std::uint64_t usual) {
  const auto setting = [](const char* name, std::uint64_t fallback) -> std::uint64_t {
    const char* text = std::getenv(name);
    return text ? std::stoull(text) : fallback;
  };
  const std::uint64_t first = setting("PROPERTY_SEED", 0);
  return std::views::iota(first, first + setting("PROPERTY_CASES", usual));
}

}  // namespace onnx_surgeon::test
