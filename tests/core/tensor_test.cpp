#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <set>

#include "helpers.h"

namespace onnx_surgeon::test {
namespace {

using enum DataType;
using Doubles = std::vector<double>;
constexpr double infinite = std::numeric_limits<double>::infinity();

template <class Bits>
Tensor from_bits(DataType dtype, const std::vector<Bits>& bits) {
  const auto bytes = std::as_bytes(std::span(bits));
  return {dtype, {std::ssize(bits)}, {bytes.begin(), bytes.end()}};
}

Tensor every_16_bit_pattern(DataType dtype) {
  std::vector<std::uint16_t> bits(1U << 16U);
  for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = static_cast<std::uint16_t>(i);
  return from_bits(dtype, bits);
}

/// IEEE 754's definition, for a number with its sign bit clear.
double defined_value(int bits, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int exponent = bits >> fraction_bits;
  const int fraction = bits % (1 << fraction_bits);
  return std::ldexp(fraction + (exponent > 0 ? 1 << fraction_bits : 0),
                    std::max(exponent, 1) - bias - fraction_bits);
}

/// Elements that are read one at a time never fill a vector.
Tensor read_singly(const Tensor& tensor) {
  const std::size_t width = bit_width(tensor.dtype()) / 8;
  std::vector<std::byte> bytes(tensor.byte_size());
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    tensor.read(at, std::span(bytes).subspan(at, width));
  }
  return {tensor.dtype(), tensor.dims(), std::move(bytes)};
}

TEST_CASE("every 16-bit float widens exactly, and rounds to nearest even") {
  for (const auto& [dtype, fraction_bits] : {std::pair(float16, 10), std::pair(bfloat16, 7)}) {
    INFO(to_string(dtype));
    const int infinity_bits = 0x8000 - (1 << fraction_bits);
    const Doubles widened = every_16_bit_pattern(dtype).cast(float32).to_doubles();
    CHECK(widened[infinity_bits] == infinite);
    CHECK(std::isnan(widened[infinity_bits + 1]));

    // Either side of each tie, by one step of a float and by one step of a double.
    Doubles floats;
    Doubles doubles;
    std::vector<std::uint16_t> expected;
    int inexact = 0;
    for (int bits = 0; bits < infinity_bits; ++bits) {
      const double value = defined_value(bits, fraction_bits);
      const double tie = (value + defined_value(bits + 1, fraction_bits)) / 2;
      const auto float_tie = static_cast<float>(tie);
      if (widened[bits] != value || widened[bits + 0x8000] != -value) ++inexact;
      floats.insert(floats.end(), {-value, std::nextafter(float_tie, 0.0F), tie,
                                   std::nextafter(float_tie, HUGE_VALF)});
      doubles.insert(doubles.end(),
                     {-value, std::nextafter(tie, 0.0), tie, std::nextafter(tie, infinite)});
      for (const int each : {bits + 0x8000, bits, bits + bits % 2, bits + 1}) {
        expected.push_back(static_cast<std::uint16_t>(each));
      }
    }
    CHECK(inexact == 0);
    CHECK(Tensor::of(floats).cast(float32).cast(dtype) == from_bits(dtype, expected));
    CHECK(Tensor::of(doubles).cast(dtype) == from_bits(dtype, expected));
  }
}

TEST_CASE("vector and scalar conversions give the same bits, NaNs included") {
  const Tensor widened = every_16_bit_pattern(float16).cast(float32);
  CHECK(read_singly(widened) == widened);
  std::mt19937 random(1);
  std::vector<std::uint32_t> bits(50'001);
  for (auto& each : bits) each = static_cast<std::uint32_t>(random());
  const Tensor narrowed = from_bits(float32, bits).cast(float16);
  CHECK(read_singly(narrowed) == narrowed);
}

TEST_CASE("casts to integers truncate and saturate") {
  const Tensor values = Tensor::of(Doubles{-1.9, 1.9, 300, -1e30, infinite, std::nan("")});
  using Limits = std::numeric_limits<std::int64_t>;
  CHECK(values.cast(int8).to_ints() == Ints{-1, 1, 127, -128, 127, 0});
  CHECK(values.cast(uint8).to_ints() == Ints{0, 1, 255, 0, 255, 0});
  CHECK(values.cast(int64).to_ints() == Ints{-1, 1, 300, Limits::min(), Limits::max(), 0});
  CHECK(Tensor::of(Doubles{-0.0, 0.1}).cast(boolean).to_ints() == Ints{0, 1});
  CHECK(Tensor::of(Ints{Limits::max()}).cast(uint64).cast(int64).to_ints() == Ints{Limits::max()});
  CHECK_FAILS(values.cast(int4), unsupported, "int4");
}

TEST_CASE("a 64-bit integer is rounded once") {
  // Just above a tie of the narrow type, by less than a double can hold.
  const auto above_tie = [](int bits) {
    return Tensor::of(Ints{(1LL << 62) + (1LL << (62 - bits)) + 1});
  };
  CHECK(above_tie(24).cast(float32).to_doubles() == Doubles{0x1p62 + 0x1p39});
  CHECK(above_tie(8).cast(bfloat16).to_doubles() == Doubles{0x1p62 + 0x1p55});
  const std::int64_t tie = (1LL << 62) + (1LL << 54);
  CHECK(Tensor::of(Ints{-tie - 1, -tie, -tie + 1}).cast(bfloat16).to_doubles() ==
        Doubles{-0x1p62 - 0x1p55, -0x1p62, -0x1p62});
}

TEST_CASE("scaled follows its runs across chunks, from any offset") {
  const Doubles factors{2, -0.5, 3};
  constexpr std::size_t count = 70'001;
  for (const DataType dtype : {float32, float64}) {
    for (const std::size_t run : {1, 7, 31, 33, 40'001}) {
      INFO(to_string(dtype) << " in runs of " << run);
      Doubles products(count);
      for (std::size_t i = 0; i < count; ++i) {
        products[i] = static_cast<double>(i) * factors[i / run % factors.size()];
      }
      const Tensor expected = Tensor::of(products).cast(dtype);
      const Tensor scaled = ramp(count).cast(dtype).scaled(factors, run);
      std::vector<std::byte> part(140'002);
      scaled.read(131'069, part);
      CHECK(std::ranges::equal(part, expected.bytes().subspan(131'069, part.size())));
      CHECK(scaled == expected);
    }
  }
  CHECK(ramp(3).cast(float16).scaled(factors, 1).to_doubles() == Doubles{0, -0.5, 6});
  CHECK_FAILS(ramp(3).scaled(factors, 0), invalid_argument, "run");
  CHECK_FAILS(ramp(3).cast(int32).scaled(factors, 1), invalid_argument, "floating");
}

TEST_CASE("a long chain of deferred steps gives the right values") {
  Tensor tensor = ramp(10'000);
  for (int step = 0; step < 40; ++step) tensor = tensor.scaled({step % 2 == 0 ? 4 : 0.25}, 100);
  CHECK(tensor == ramp(10'000));
}

TEST_CASE("results are the same bytes for any thread count") {
  const Tensor source = ramp(3'200'003);
  const TempDir dir;
  std::set<std::string> files;
  std::set<std::size_t> hashes;
  for (const unsigned threads : {1, 2, 7, 0}) {
    set_thread_count(threads);
    const Tensor result = source.scaled({0.001, -0.01, 0.003}, 1001).cast(float16);
    const Model model;
    model.graph().add_output(model.graph().add_initializer("w", result));
    const auto path = dir / std::to_string(threads);
    save(model, path);
    files.insert(read_file(path));
    const auto bytes = result.bytes();
    hashes.insert(
        std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
    CHECK(load(path).graph().value("w").constant() == result);
    CHECK(source.largest_magnitude() == 3'200'002);
  }
  CHECK(files.size() == 1);
  CHECK(hashes.size() == 1);
}

TEST_CASE("tensors compare by bits, and check their sizes") {
  const Tensor odd = Tensor::of(Doubles{std::nan(""), -infinite, -3, 0});
  CHECK(odd == Tensor::of(odd.to_doubles()));
  CHECK(odd.largest_magnitude() == 3);
  CHECK(odd.cast(float16).largest_magnitude() == 3);
  CHECK(Tensor::scalar(0.0, float32) != Tensor::scalar(-0.0, float32));
  CHECK(ramp(6) != ramp(6).reshaped({2, 3}));
  CHECK(ramp(50'000).hash() == ramp(50'000).cast(float64).cast(float32).hash());
  CHECK(Tensor(int4, {3}, std::vector<std::byte>(2)).size() == 3);
  CHECK_THROWS_AS(Tensor(float32, {3}, std::vector<std::byte>(8)), Error);
  CHECK_THROWS_AS(ramp(6).reshaped({4}), Error);
  CHECK_THROWS_AS(ramp(6).values<std::int32_t>(), Error);
}

}  // namespace
}  // namespace onnx_surgeon::test
