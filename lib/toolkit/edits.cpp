#include "onnx_surgeon/edits.h"

#include <algorithm>
#include <unordered_set>

namespace onnx_surgeon {

ValueInfo::ValueInfo(Value value)
    : name(value.name()), type(value.type()), metadata(value.metadata()) {}

void ValueInfo::give_to(Value heir) const {
  if (heir.name() != name) heir.rename(heir.graph().unique_name(name));
  if (type.is_known()) heir.set_type(type);
  if (metadata != Metadata{}) heir.set_metadata(metadata);
}

void erase_unused(std::vector<Value> values) {
  const auto is_unused = [](Value value) { return !value || value.use_count() == 0; };
  while (!values.empty()) {
    const Value value = values.back();
    values.pop_back();
    if (!value || value.is_erased() || !is_unused(value)) continue;
    if (const auto producer = value.producer()) {
      if (!std::ranges::all_of(producer->outputs(), is_unused)) continue;
      for (const Value input : producer->inputs()) values.push_back(input);
      producer->erase();
    } else if (value.constant()) {
      value.graph().remove_initializer(value);
    }
  }
}

void move_readers(Value from, Value to) {
  for (const auto& [reader, index] : from.uses()) reader.set_input(index, to);
  if (from.is_output()) from.replace_uses_with(to);
}

void replace_node(const Node& node, const std::vector<Value>& results) {
  const std::vector<Value> inputs = node.inputs();
  std::unordered_set<Value> named(inputs.begin(), inputs.end());
  std::vector<std::pair<Value, ValueInfo>> heirs;
  for (std::size_t index = 0; index < node.output_count() && index < results.size(); ++index) {
    const Value old = node.output(index);
    if (!old || !results[index]) continue;
    const ValueInfo info(old);
    const bool was_output = results[index].is_output();
    move_readers(old, results[index]);
    if (named.insert(results[index]).second && !was_output) {
      heirs.emplace_back(results[index], info);
    }
  }
  node.erase();
  for (const auto& [heir, info] : heirs) info.give_to(heir);
}

void declare_outputs(const Model& model, const Inference& facts) {
  for (const Value output : model.graph().outputs()) {
    const Type type = facts.declarable_type(output);
    if (type.is_known() && !output.is_input()) output.set_type(type);
  }
}

}  // namespace onnx_surgeon
