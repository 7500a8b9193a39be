#include "onnx_surgeon/evaluate.h"

#include <exception>
#include <utility>

#include "eval/interpreter.h"
#include "eval/kernels.h"

namespace onnx_surgeon {
namespace eval {
namespace {

const Kernels& all_kernels() {
  static const Kernels table = [] {
    Kernels kernels;
    for (const auto add_family :
         {add_arithmetic, add_casts,          add_control_flow, add_einsum, add_fourier,
          add_gathers,    add_generators,     add_grid_sample,  add_logic,  add_matrices,
          add_movement,   add_normalizations, add_ordering,     add_pad,    add_reductions,
          add_resize,     add_shapes,         add_strings,      add_unary,  add_windows}) {
      add_family(kernels);
    }
    return kernels;
  }();
  return table;
}

/// Keeps the results that the node has outputs for.
Operands fit_to_outputs(Call& call, Operands results) {
  results.resize(call.output_count());
  std::size_t total = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!call.wants(i)) {
      results[i].reset();
      continue;
    }
    require(results[i].has_value(), "it has an output that cannot be computed");
    total += footprint(*results[i]);
  }
  require(total <= call.max_bytes(), "the result would exceed the size budget");
  return results;
}

}  // namespace

Evaluation evaluate_within(const Node& node, const Operands& inputs, std::size_t max_bytes,
                           Effort& effort) {
  if (inputs.size() != node.input_count()) return {.refusal = "the number of inputs is wrong"};
  if (node.has_attribute_references()) return {.refusal = "an attribute has no value yet"};
  const int opset = node.opset();
  const Kernel* kernel = node.is_standard() ? all_kernels().find(node.op_type(), opset) : nullptr;

  Call call(node, opset, inputs, max_bytes, effort);
  std::optional<Results> results = kernel ? (*kernel)(call) : fold_through_body(call);
  if (!results) return {.refusal = "there is no kernel for this operator in this opset"};
  call.require_all_read();
  return {.outputs = fit_to_outputs(call, std::move(results->tensors))};
}

}  // namespace eval

Evaluation evaluate(const Node& node, const std::vector<std::optional<Tensor>>& inputs,
                    std::size_t max_bytes) {
  try {
    eval::Effort effort;
    return eval::evaluate_within(node, inputs, max_bytes, effort);
  } catch (const Error& error) {
    return {.refusal = error.message()};
  } catch (const std::bad_alloc&) {
    return {.refusal = "there is not enough memory"};
  } catch (const std::exception& error) {
    return {.refusal = error.what()};
  }
}

}  // namespace onnx_surgeon
