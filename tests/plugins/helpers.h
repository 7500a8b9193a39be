#pragma once

// What the tests of the plugins share.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "onnx_surgeon/check.h"
#include "onnx_surgeon/io.h"
#include "onnx_surgeon/runtime.h"
#include "support/support.h"

namespace onnx_surgeon::test {

using Catch::Matchers::ContainsSubstring;
using Numbers = std::vector<double>;

inline Tensor random_tensor(const Ints& dims, double low, double high, unsigned seed = 1,
                            DataType dtype = DataType::float32) {
  std::mt19937 bits(seed);
  Numbers values(std::accumulate(dims.begin(), dims.end(), std::size_t{1}, std::multiplies()));
  for (double& value : values) value = low + (high - low) * std::ldexp(bits(), -32);
  return Tensor::of_doubles(dtype, dims, values);
}

inline void check_close(const Numbers& got, const Numbers& want, double tolerance = 1e-4) {
  REQUIRE(got.size() == want.size());
  std::size_t i = 0;
  while (i < got.size() && std::abs(got[i] - want[i]) <= tolerance * (1 + std::abs(want[i]))) ++i;
  INFO((i < got.size() ? fmt::format("element {} is {}, not {}", i, got[i], want[i]) : ""));
  CHECK(i == got.size());
}

inline std::string joined(const std::vector<std::string>& lines) {
  return fmt::format("{}", fmt::join(lines, "\n"));
}

/// `pass` throws an error that holds `words`, and leaves the model as it was.
inline void check_refused(Model& model, const Pass& pass, const std::string& words) {
  const std::string before = to_bytes(model);
  CHECK_THAT(error_of([&] { pass(model); }).what(), ContainsSubstring(words));
  CHECK((to_bytes(model) == before));
}

}  // namespace onnx_surgeon::test
