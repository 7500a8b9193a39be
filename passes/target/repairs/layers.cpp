// Layers that keep their operator, without the feature that a target lacks.

#include "families.h"
#include "onnx_surgeon/write_out.h"

namespace onnx_surgeon::repairs {
namespace {

Outcome put_time_first(const Node& node, Patch& patch) {
  if (node.int_attribute("layout", 0) != 1) return no_match;
  constexpr std::size_t initial_hidden = 5;
  constexpr std::size_t initial_cell = 6;
  std::vector<Value> inputs = node.inputs();
  for (const std::size_t index : {std::size_t{0}, initial_hidden, initial_cell}) {
    if (node.input(index)) inputs[index] = swap_axes(patch, inputs[index], 3, 0, 1);
  }
  const Node layer = with_inputs(patch, node, inputs);
  layer.remove_attribute("layout");
  std::vector<Value> results(node.output_count());
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (!node.output(index)) continue;
    const Ints perm = index == 0 ? Ints{2, 0, 1, 3} : Ints{1, 0, 2};
    results[index] = patch.op("Transpose", {layer.output(index)}, {{"perm", perm}});
  }
  return patch.replace(node, results);
}

Outcome compute_statistics_apart(const Node& node, Patch& patch) {
  if (node.output_count() < 2) return no_match;
  auto results = write_out_operator(node, patch.facts(), patch);
  if (!results) return no_match;
  results->front() = patch.op(node.op_type(), node.inputs(), node.attributes());
  return patch.replace(node, *results);
}

}  // namespace

void add_layers(Repairs& repairs) {
  repairs.push_back({{"time-first", {"RNN", "GRU", "LSTM"}, put_time_first},
                     "transpose around it, so that time is its first axis"});
  repairs.push_back({.rule = {"statistics-apart", {"LayerNormalization"}, compute_statistics_apart},
                     .summary = "compute its mean and deviation beside it",
                     .must_suffice = true});
}

}  // namespace onnx_surgeon::repairs
