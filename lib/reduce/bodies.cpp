#include "reduce/bodies.h"

#include <algorithm>

#include "onnx_surgeon/edits.h"
#include "onnx_surgeon/walk.h"

namespace onnx_surgeon::reduction {
namespace {

/// How many inputs and outputs of a Loop or Scan are carried from one iteration to the next.
std::int64_t carried_count(const Node& owner) {
  const auto inputs = static_cast<std::int64_t>(owner.input_count());
  return inputs - (owner.is("Loop") ? 2 : owner.int_attribute("num_scan_inputs", 0));
}

std::int64_t setting_at(const Node& node, std::string_view attribute, std::size_t index) {
  const Ints list = node.ints_attribute(attribute).value_or(Ints());
  return index < list.size() ? list[index] : 0;
}

Value first_argument(const Node& owner, std::size_t index, Builder& build, const ValueMap& values) {
  const auto copied = values.find(owner.input(index));
  const Value given = copied == values.end() ? owner.input(index) : copied->second;
  if (owner.is("Loop")) {
    if (index == 0) return build.scalar(0, DataType::int64);
    return index == 1 ? build.scalar(1, DataType::boolean) : given;
  }
  const auto carried = static_cast<std::size_t>(carried_count(owner));
  if (index < carried) return given;
  const bool is_reversed = setting_at(owner, "scan_input_directions", index - carried) != 0;
  return build.op("Gather", {given, build.scalar(is_reversed ? -1 : 0, DataType::int64)},
                  {{"axis", setting_at(owner, "scan_input_axes", index - carried)}});
}

void add_controls(const Node& loop, std::unordered_set<Node>& controls) {
  for (const Graph* body : loop.subgraphs()) {
    const std::vector<Value> outputs = body->outputs();
    const std::vector<Value> inputs = body->inputs();
    if (outputs.empty()) continue;
    // Input i + 1 is output i of the iteration before.
    ValueMap earlier;
    for (std::size_t i = 0; i < outputs.size() && i + 1 < inputs.size(); ++i) {
      earlier[inputs[i + 1]] = outputs[i];
    }
    std::unordered_set<Value> seen;
    for (std::vector<Value> open{outputs.front()}; !open.empty();) {
      const Value value = open.back();
      open.pop_back();
      if (!value || &value.graph() != body || !seen.insert(value).second) continue;
      if (earlier.contains(value)) open.push_back(earlier.at(value));
      const auto node = value.producer();
      if (!node) continue;
      controls.insert(*node);
      for (const Value& read : node->inputs()) open.push_back(read);
      for (const Value& read : node->captures()) open.push_back(read);
      for (Graph* inner : node->subgraphs()) {
        for (const Node& each : nodes_under(*inner)) controls.insert(each);
      }
    }
  }
}

}  // namespace

bool can_unroll(const Graph& body) {
  const Node owner = *body.owner();
  const std::size_t inputs = body.inputs().size();
  const std::size_t outputs = body.outputs().size();
  if (owner.is("If")) return inputs == 0 && outputs == owner.output_count();
  // Before opset 9, Scan has a batch axis.
  if (!owner.is("Loop") && !(owner.is("Scan") && owner.opset() >= 9)) return false;
  const std::size_t skipped = owner.is("Loop") ? 2 : 0;
  for (std::size_t i = skipped; i < owner.input_count(); ++i) {
    if (!owner.input(i)) return false;
  }
  return carried_count(owner) >= 0 && inputs == owner.input_count() &&
         outputs == owner.output_count() + skipped / 2;
}

std::vector<Value> copy_first_iteration(const Graph& body, Builder& build, ValueMap& values) {
  const std::vector<Value> inputs = body.inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Value argument = first_argument(*body.owner(), i, build, values);
    values[inputs[i]] = argument;
  }
  return build.splice(body, values);
}

std::vector<Value> replace_owner(const Graph& body) {
  const Node owner = *body.owner();
  Builder build = Builder::before(owner);
  ValueMap values;
  std::vector<Value> results = copy_first_iteration(body, build, values);
  if (owner.is("Loop")) results.erase(results.begin());
  if (!owner.is("If")) {
    const auto carried = static_cast<std::size_t>(carried_count(owner));
    for (std::size_t i = carried; i < results.size(); ++i) {
      const Ints axes{setting_at(owner, "scan_output_axes", i - carried)};
      results[i] = build.op("Unsqueeze", {results[i]}, {{"axes", axes}});
    }
  }
  replace_node(owner, results);
  return results;
}

std::unordered_set<Node> loop_controls(const Model& model) {
  std::unordered_set<Node> controls;
  for (const Node& node : nodes_under(model.graph())) {
    if (node.is("Loop")) add_controls(node, controls);
  }
  return controls;
}

}  // namespace onnx_surgeon::reduction
