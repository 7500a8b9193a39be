#pragma once

// Comparing results.

#include <cstddef>
#include <string>
#include <vector>

#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon {

/// A float agrees if |got - want| <= atol + rtol * |want|, or if both are NaN. Other elements must
/// be equal.
struct Tolerance {
  double atol = 0.002;
  double rtol = 0.007;
};

/// How one value of the candidate compares with the same value of the reference.
struct Comparison {
  std::string name;
  bool agrees = true;
  /// The largest absolute difference between two elements; infinite if only one is finite.
  double largest_error = 0;
  /// How many elements are outside the tolerance.
  std::size_t mismatches = 0;
  /// The same in printable words, or why the elements could not be compared.
  std::string summary{};
};

/// Floats of different widths are compared by value; any other difference in type is a mismatch.
ONNX_SURGEON_API Comparison compare_tensors(const Tensor& want, const Tensor& got,
                                            const Tolerance& tolerance = {});

/// One comparison for each of `want`, with the tensor of its name in `got`, which must have one.
ONNX_SURGEON_API std::vector<Comparison> compare_outputs(const NamedTensors& want,
                                                         const NamedTensors& got,
                                                         const Tolerance& tolerance = {});

}  // namespace onnx_surgeon
