#include "pictures/unrecorded.h"

#include <unordered_map>
#include <unordered_set>

#include "onnx_surgeon/operators.h"

namespace onnx_surgeon {
namespace {

/// Returns whether the node's results are still the image.
bool note_step(const Node& node, UnrecordedSteps& steps) {
  const CustomOperator* custom = find_custom_operator(node);
  const bool may_do_anything = (custom && custom->describe_input) || !node.subgraphs().empty();
  const auto note = [&](Node& first, bool applies) {
    if (!first && (applies || may_do_anything)) first = node;
  };
  const bool picks = has_trait(node, Trait::gathers) || node.is({"Slice", "Split"});
  const bool resamples = node.is({"Resize", "Upsample"});
  note(steps.reorders, picks);
  note(steps.unpacks, node.is("Reshape"));
  note(steps.crops, node.is({"Slice", "Pad", "CenterCropPad"}));
  note(steps.resizes, resamples);
  return resamples || has_trait(node, Trait::elementwise | Trait::broadcasts | Trait::casts |
                                          Trait::reshapes | Trait::moves_data | Trait::fills);
}

}  // namespace

UnrecordedSteps find_unrecorded_steps(const Value& input) {
  UnrecordedSteps steps;
  if (input.dtype() != DataType::uint8) return steps;
  const Model& model = input.graph().model();
  std::vector<Value> waiting{input};
  std::unordered_set<Value> seen;
  // From the results of the functions that have been entered to those of their calls.
  std::unordered_multimap<Value, Value> returns;
  while (!waiting.empty()) {
    const Value value = waiting.back();
    waiting.pop_back();
    if (!value || !seen.insert(value).second) continue;
    for (auto [at, end] = returns.equal_range(value); at != end; ++at)
      waiting.push_back(at->second);
    for (const auto& [node, index] : value.uses()) {
      if (const Function* function = model.find_function(node)) {
        const std::vector<Value> parameters = function->body().inputs();
        const std::vector<Value> results = function->body().outputs();
        if (index < parameters.size()) waiting.push_back(parameters[index]);
        for (std::size_t i = 0; i < results.size(); ++i) {
          returns.emplace(results[i], node.output(i));
          if (seen.contains(results[i])) waiting.push_back(node.output(i));
        }
      } else if (input_role(node, index) == InputRole::data && note_step(node, steps)) {
        for (const Value& output : node.outputs()) waiting.push_back(output);
      }
    }
  }
  return steps;
}

}  // namespace onnx_surgeon
