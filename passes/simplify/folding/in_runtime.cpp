#include "folding.h"
#include "onnx_surgeon/runtime.h"

namespace onnx_surgeon::folding {

std::vector<std::optional<Tensor>> evaluate_in_runtime(const Node& node, const Inference& facts) {
  const Model& source = node.graph().model();
  Model model(node.graph().opset());
  model.require_ir_version(std::max(4, source.ir_version()));
  Builder build = Builder::at_end(model.graph());
  ValueMap values;
  for (const auto& read : {node.inputs(), node.captures()}) {
    for (const Value& value : read) {
      if (!value || values.contains(value)) continue;
      const auto tensor = facts.constant(value);
      if (!tensor) return {};
      values[value] = build.constant(*tensor);
    }
  }
  const Node copy = build.copy(node, values);
  for (const Value& output : copy.outputs()) {
    if (!output) continue;
    output.set_type({});
    model.graph().add_output(output);
  }
  NamedTensors results;
  try {
    results = run(model, {});
  } catch (const Error& error) {
    if (error.code() == ErrorCode::runtime_unavailable) throw;
    return {};
  }
  std::vector<std::optional<Tensor>> outputs(copy.output_count());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!copy.output(i)) continue;
    for (const auto& [name, tensor] : results) {
      if (name == copy.output(i).name()) outputs[i] = tensor;
    }
    const DataType expected = facts.dtype(node.output(i));
    if (!outputs[i] || (expected != DataType::undefined && outputs[i]->dtype() != expected))
      return {};
  }
  return outputs;
}

}  // namespace onnx_surgeon::folding
