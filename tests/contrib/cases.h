#pragma once

// A graph with ONNX Runtime's operators, to be compared with what its own kernels give.

#include <catch2/catch_test_macros.hpp>
#include <map>
#include <string>

#include "onnx_surgeon/runtime.h"
#include "support/support.h"

namespace onnx_surgeon::test {

struct Case {
  /// In ONNX text, where "ms." is the domain. The outputs need no types.
  std::string inputs;
  std::string outputs;
  std::string nodes;
  /// Of the symbols in `inputs`. B is the batch.
  std::map<std::string, std::int64_t> sizes{{"B", 2}, {"S", 3}};
  /// The elements of the integer inputs. The others are random.
  std::map<std::string, Ints> integers{};
  NamedTensors weights{};

  /// With its outputs declared as they are inferred, and `fixed` symbols as numbers.
  Model model(int opset = 17, const std::map<std::string, std::int64_t>& fixed = {}) const;
  NamedTensors feeds() const;
};

/// Seeded numbers between -1 and 1, or over all bytes.
Tensor random_tensor(DataType dtype, const Ints& dims, unsigned seed);

void check_close(const NamedTensors& actual, const NamedTensors& expected, double tolerance = 1e-4);

/// With open and with fixed sizes, and in an old and a new opset: the inferred types are those of
/// the kernel's results, and `lower` gives these results in standard ONNX of the same opset.
void check_lowered(const Case& given, std::initializer_list<int> opsets = {11, 21});

/// `set-shapes` takes the model from a batch of 1 to that of the case.
void check_rebatched(const Case& given);

/// `fp16` converts the private nodes, which can then still be lowered.
void check_halved(const Case& given);

/// `lower` fails with this reason, and leaves the model as it was.
void check_refused(const Case& given, const std::string& reason);

}  // namespace onnx_surgeon::test
