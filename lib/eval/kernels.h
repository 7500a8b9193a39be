#pragma once

// The table of kernels. Each file of this component adds one family of operators.

#include <functional>
#include <string_view>
#include <unordered_map>

#include "eval/call.h"
#include "onnx_surgeon/version.h"

namespace onnx_surgeon::eval {

using Kernel = std::function<Results(Call&)>;

/// The opsets in which a kernel knows what its operator means.
struct Opsets {
  int first;
  int last = newest_known_opset;
};

class Kernels {
 public:
  void add(std::string_view op_type, Opsets opsets, Kernel kernel);
  void add(std::string_view op_type, Opsets opsets, Results (*kernel)(Call&));
  /// Null if there is none.
  const Kernel* find(std::string_view op_type, int opset) const;

 private:
  struct Entry {
    Opsets opsets;
    Kernel kernel;
  };
  std::unordered_map<std::string_view, Entry> entries_;
};

void add_arithmetic(Kernels& kernels);
void add_casts(Kernels& kernels);
void add_control_flow(Kernels& kernels);
void add_einsum(Kernels& kernels);
void add_fourier(Kernels& kernels);
void add_gathers(Kernels& kernels);
void add_generators(Kernels& kernels);
void add_grid_sample(Kernels& kernels);
void add_logic(Kernels& kernels);
void add_matrices(Kernels& kernels);
void add_movement(Kernels& kernels);
void add_normalizations(Kernels& kernels);
void add_ordering(Kernels& kernels);
void add_pad(Kernels& kernels);
void add_reductions(Kernels& kernels);
void add_resize(Kernels& kernels);
void add_shapes(Kernels& kernels);
void add_strings(Kernels& kernels);
void add_unary(Kernels& kernels);
void add_windows(Kernels& kernels);

}  // namespace onnx_surgeon::eval
