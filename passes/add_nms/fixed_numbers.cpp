#include "fixed_numbers.h"

#include "onnx_surgeon/evaluate.h"

namespace onnx_surgeon::nms {

const std::optional<Tensor>& FixedNumbers::tensor(Value value, int depth) {
  constexpr int deepest = 64;
  constexpr std::size_t largest_bytes = std::size_t{1} << 24U;
  const auto [entry, is_new] = known_.try_emplace(value);
  std::optional<Tensor>& found = entry->second;
  if (!is_new || !value) return found;
  found = facts_.constant(value);
  const auto node = value.producer();
  if (found || !node || depth > deepest) return found;

  std::vector<std::optional<Tensor>> inputs;
  for (const Value& input : node->inputs()) {
    if (!inputs.emplace_back(tensor(input, depth + 1)) && input) return found;
  }
  const Evaluation result = evaluate(*node, inputs, largest_bytes);
  for (std::size_t i = 0; result && i < result.outputs.size(); ++i) {
    if (node->output(i)) known_[node->output(i)] = result.outputs[i];
  }
  return found;
}

std::optional<double> FixedNumbers::at(const Element& element) {
  const auto& whole = tensor(element.value);
  const auto index = static_cast<std::size_t>(element.index);
  if (!whole || !whole->is_plain() || index >= whole->size()) return std::nullopt;
  std::vector<std::byte> bytes(bit_width(whole->dtype()) / 8);
  whole->read(index * bytes.size(), bytes);
  return Tensor(whole->dtype(), {}, std::move(bytes)).to_doubles().front();
}

}  // namespace onnx_surgeon::nms
